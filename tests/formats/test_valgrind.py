import json
import subprocess
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.formats.any_format import read_any
from labkit.formats.cachegrind import read_cachegrind
from labkit.formats.dhat import read_dhat
from labkit.toolchains.install import install
from labkit.toolchains.pins import load_pin

FUNCTIONS = st.sampled_from(["main", "???", "<T as a::B>::c", "f(int, char)", "fn=odd"])


@given(st.lists(st.tuples(FUNCTIONS, st.lists(st.integers(0, 2**50), min_size=1))))
def test_a_functions_lines_add_up_over_its_files(blocks):
    text, expected = "desc: x\ncmd: 1 2\nevents: Dr Ir\n", Counter()
    for number, (function, counts) in enumerate(blocks):
        text += f"fl={number}.c\nfn={function}\n" + "".join(f"12 5 {count}\n" for count in counts)
        expected[function] += sum(counts)
    table = read_cachegrind(f"{text}summary: 0 {expected.total()}\n")
    assert dict(table.itertuples(index=False)) == +expected  # those that cost nothing go
    assert table["instructions"].is_monotonic_decreasing


def test_an_allocation_site_has_its_stack_by_name():
    site = {"tb": 96, "tbk": 3, "gb": 32, "fs": [2, 1]}
    table = read_dhat(json.dumps({"pps": [site], "ftbl": ["[root]", "main", "malloc"]}))
    assert table.to_numpy().tolist() == [["malloc\nmain", 3, 96, 32]]


def valgrind(tool, folder, *arguments):
    """The readings of the tool's file, and what it printed."""
    program = install(load_pin("valgrind-3.27.1")) / "bin/valgrind"
    argv = [program, f"--tool={tool}", f"--{tool}-out-file=out", *arguments]
    done = subprocess.run(argv, cwd=folder, capture_output=True, text=True, check=True)
    return read_any((folder / "out").read_bytes()), done.stderr


def test_a_call_line_is_not_the_callers_cost():
    text = (
        "# callgrind format\npositions: instr line\nevents: Dr Ir\n"
        "fn=(1) main\n0x10 3 0 5\ncfn=(2) f(int)\ncalls=2 0x20 9\n+1 * 0 90\n* +1 0 2\n"
        "fn=(2)\n0x20 9 0 60\ncfn=(3) f(int)'2\ncalls=1 * *\n* * 0 30\n"
        "fn=(3)\n-4 -1 0 30\ntotals: 0 97\n"
    )
    (reading,) = read_any(text.encode())
    assert reading.tables["functions"].to_numpy().tolist() == [["f(int)", 90], ["main", 7]]
    assert (reading.figures, reading.damage) == ({"instructions": 97}, "")


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--compress-strings=no --compress-pos=no",
        "--dump-instr=yes --collect-jumps=yes --cache-sim=yes",
        "--combine-dumps=yes --dump-every-bb=10000",
    ],
)
@pytest.mark.slow
def test_callgrinds_functions_add_up_to_what_it_prints(tmp_path, flags):
    readings, printed = valgrind("callgrind", tmp_path, *flags.split(), "/bin/true")
    assert {(each.format, each.damage) for each in readings} == {("callgrind", "")}
    assert (len(readings) > 1) == ("--combine" in flags)
    tables = [each.tables["functions"] for each in readings]
    total = read_any(printed.encode())[0].figures["instructions"]
    # With the cache simulated, Callgrind's own two totals differ by a few instructions.
    slack = 10 if "--cache-sim" in flags else 0
    assert sum(table["instructions"].sum() for table in tables) == pytest.approx(total, abs=slack)
    assert not any(table["function"].str.match(r"\(\d").any() for table in tables)


@pytest.mark.slow
def test_dhats_totals_are_those_that_it_prints(tmp_path):
    (reading,), printed = valgrind("dhat", tmp_path, "/bin/ls", "-d")
    figures = reading.figures
    assert f"{figures['allocated_bytes']:,} bytes in {figures['blocks']:,} blocks" in printed
    assert f"At t-gmax: {figures['peak_bytes']:,} bytes" in printed
