import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.formats.any_format import read_any
from labkit.formats.build_log import progress_of

REASONS = st.sampled_from(
    ["", "TH", "Helper[TH] changed", "A.B changed (interface)", "a (b).h changed"]
)


@given(
    st.sampled_from(["A", "Data.Map'", "Odd[boot]"]),
    st.sampled_from(["", "[my-pkg-1.0-inplace]"]),
    st.sampled_from(["", "A.hs", "my src (old)/[a].hs"]),
    st.sampled_from(["A.o, A.dyn_o", "interpreted", "nothing"]),
    REASONS,
)
def test_a_line_gives_its_module_file_and_reason(module, unit, file, outputs, reason):
    line = f"[ 7 of 11] Compiling {module + unit:17}" + f" ( {file}, {outputs} )" * bool(file)
    found = progress_of(line + f" [{reason}]" * bool(reason))
    assert (found.module, found.file, found.reason) == (module, file, reason)


@pytest.mark.parametrize(
    "end", ["Splic", "Spliced ( Spliced.hs, Sp", "B ( B.hs, B.o ) [Helper[TH]"]
)
def test_a_cut_line_is_left_out_and_placed(end):
    text = "Building library for toy-1..\n[1 of 2] Compiling A ( A.hs, A.o )\n"
    text += f"[2 of 2] Compiling {end}"
    (reading,) = read_any(text.encode())
    assert reading.tables["rebuilt"].to_numpy().tolist() == [["A", "", "A.hs", "library for toy-1"]]
    assert "line 3" in reading.damage
