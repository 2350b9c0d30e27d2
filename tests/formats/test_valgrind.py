import json
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from labkit.formats.cachegrind import read_cachegrind
from labkit.formats.dhat import read_dhat

FUNCTIONS = st.sampled_from(["main", "???", "<T as a::B>::c", "f(int, char)", "fn=odd"])


@given(st.lists(st.tuples(FUNCTIONS, st.lists(st.integers(0, 2**50), min_size=1))))
def test_a_functions_lines_add_up_over_its_files(blocks):
    text, expected = "desc: x\ncmd: 1 2\nevents: Dr Ir\n", Counter()
    for number, (function, counts) in enumerate(blocks):
        text += f"fl={number}.c\nfn={function}\n" + "".join(f"12 5 {count}\n" for count in counts)
        expected[function] += sum(counts)
    table = read_cachegrind(f"{text}summary: 0 {expected.total()}\n")
    assert dict(table.itertuples(index=False)) == dict(expected)
    assert table["instructions"].is_monotonic_decreasing


def test_an_allocation_site_has_its_stack_by_name():
    site = {"tb": 96, "tbk": 3, "gb": 32, "fs": [2, 1]}
    table = read_dhat(json.dumps({"pps": [site], "ftbl": ["[root]", "main", "malloc"]}))
    assert table.to_numpy().tolist() == [["malloc\nmain", 3, 96, 32]]
