import json
import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.formats.any_format import read_any
from labkit.formats.reading import UnreadableError

SAMPLES = Path(__file__).parent / "samples"
CRITERION_HEADING = "Name,Mean,MeanLB,MeanUB,Stddev,StddevLB,StddevUB\n"
CRITERION_ROW = '"sort/a, b",2.0e-3,1.5e-3,2.5e-3,1.0e-4,5.0e-5,2.0e-4\n'
CRITERION_TEXT = """benchmarking sort/a, b
time                 1.900 ms   (1.800 ms .. 2.100 ms)
                     0.990 R²   (0.980 R² .. 0.999 R²)
mean                 2.000 ms   (1.500 ms .. 2.500 ms)
std dev              100.0 μs   (50.00 μs .. 200.0 μs)
"""
ESTIMATE = {"estPoint": 2e-3, "estError": {"confIntLDX": 5e-4, "confIntUDX": 5e-4}}
REPORT = {
    "reportName": "sort/a, b",
    "reportAnalysis": {"anMean": ESTIMATE, "anStdDev": ESTIMATE | {"estPoint": 1e-4}},
}
TASTY_CSV = """Name,Mean (ps),2*Stdev (ps),Allocated,Copied,Peak Memory
"All.sort.a, b",2000000000,200000000,2048,1,1
"""
TASTY_TEXT = """Benchmark speed: RUNNING...
All
  other
  sort
    a, b: OK (0.31s)
      2.00 ms ± 200 μs, 2.0 KB allocated,   1 B  copied, 6.0 MB peak memory

All 1 tests passed (0.31s)
"""


def rows_of(text):
    (reading,) = read_any(text.encode())
    assert not reading.damage
    return reading.tables.records("benchmarks", 10)


@pytest.mark.parametrize(
    "text",
    [CRITERION_HEADING + CRITERION_ROW, CRITERION_TEXT, json.dumps(["criterion", "1.6", [REPORT]])],
)
def test_criterions_three_forms_agree(text):
    (row,) = rows_of(text)
    assert row["name"] == "sort/a, b"
    figures = [row[name] for name in ("mean_s", "low_s", "high_s", "deviation_s")]
    assert figures == pytest.approx([2e-3, 1.5e-3, 2.5e-3, 1e-4])


@pytest.mark.parametrize("text", [TASTY_CSV, TASTY_TEXT])
def test_tasty_bench_counts_picoseconds_and_states_twice_the_deviation(text):
    (row,) = rows_of(text)
    assert row["name"] == "All.sort.a, b"
    figures = [row[name] for name in ("mean_s", "deviation_s", "allocated_bytes")]
    assert figures == pytest.approx([2e-3, 1e-4, 2048])


def test_a_file_that_was_appended_to_is_one_table():
    assert len(rows_of((CRITERION_HEADING + CRITERION_ROW) * 2)) == 2


def test_a_cut_row_is_left_out_and_named():
    (reading,) = read_any((CRITERION_HEADING + CRITERION_ROW + CRITERION_ROW[:30]).encode())
    assert reading.figures["rows"] == 1
    assert reading.damage.startswith("is cut or damaged at line 3")


@pytest.mark.parametrize(
    "text",
    [
        "Name;Mean;MeanLB;MeanUB;Stddev\nsort/a, b;0,002;0,0015;2,5E-03;0,0001\n",
        "NAME\tMEAN\tMEANLB\tMEANUB\tSTDDEV\nsort/a, b\t0.002\t0.0015\t0.0025\t0.0001\n",
        'Stddev,MeanUB,MeanLB,Mean,Name,Note\n1e-4,2.5e-3,1.5e-3,2e-3,"sort/a, b",mine\n',
        CRITERION_HEADING.replace("\n", ",\n") + CRITERION_ROW.replace("\n", ",\n") + ",,,,,,,\n",
    ],
    ids=["semicolons", "tabs and capitals", "columns moved and added", "empty cells around"],
)
def test_a_table_that_a_spreadsheet_saved_reads_the_same(text):
    (ours,), (clean,) = rows_of(text), rows_of(CRITERION_HEADING + CRITERION_ROW)
    assert ours == pytest.approx(clean, nan_ok=True)


def test_a_heading_alone_says_that_no_row_follows():
    (reading,) = read_any(CRITERION_HEADING.encode())
    assert reading.damage == "has no row after the heading at line 1"


@pytest.mark.parametrize(
    ("last_row", "names"),
    [
        ("Total,300,30", ["a", "b"]),
        ("Total,300,", ["a", "b"]),
        ("TOTAL:,301", ["a", "b"]),
        ("Total,,", ["a", "b"]),
        (",300,30", ["a", "b"]),
        ("sum,290,30", ["a", "b", "sum"]),
        ("c,300,30", ["a", "b", "c"]),
    ],
)
def test_a_spreadsheets_row_of_totals_is_no_benchmark(last_row, names):
    text = f"Name,Mean (ps),2*Stdev (ps)\na,100,10\nb,200,20\n{last_row}\n"
    assert [row["name"] for row in rows_of(text)] == names


def test_thousands_separators_are_read():
    rows = rows_of((SAMPLES / "tasty-thousands.csv").read_text())
    assert [row["mean_s"] for row in rows] == pytest.approx([41.2503e-6, 612.0049e-6], rel=1e-12)


@given(
    st.lists(st.integers(0, 10**14) | st.integers(0, 10**6), min_size=2, max_size=2),
    st.sampled_from(["", ",", ".", " ", "'", "\N{NO-BREAK SPACE}", "\N{NARROW NO-BREAK SPACE}"]),
    st.sampled_from(",;\t"),
)
def test_picoseconds_are_read_however_they_are_grouped(numbers, mark, separator):
    cells = [f'"{number:,}"'.replace(",", mark) for number in numbers]
    lines = [["Name", "Mean (ps)", "2*Stdev (ps)"], ["a", *cells]]
    (row,) = rows_of("".join(separator.join(line) + "\n" for line in lines))
    assert [row["mean_s"], row["deviation_s"]] == [numbers[0] * 1e-12, numbers[1] * 0.5e-12]


@given(
    st.floats(1e-12, 1e5),
    st.sampled_from(["{!r}", "{:.3e}", "{:,.4f}", "{:.12f}"]),
    st.sampled_from([",", ";"]),
    st.booleans(),
)
def test_seconds_are_read_with_either_decimal_mark(mean_s, form, separator, has_commas):
    written = form.format(mean_s)
    marks = str.maketrans(".,", ",.") if has_commas else {}
    cells = [f'"{cell.translate(marks)}"' for cell in (written, "0.0", "9.5", "0.25")]
    text = f"Name,Mean,MeanLB,MeanUB,Stddev\n{separator.join(['a', *cells])}\n"
    (row,) = rows_of(text.replace(",", separator, 4))
    assert row["mean_s"] == float(written.replace(",", ""))


@pytest.mark.parametrize("line", ['a,"1,234","1,200","1,300",1', "a;1.234;1.200;1.300;1"])
def test_seconds_that_can_be_read_in_two_ways_are_refused(line):
    heading = "Name,Mean,MeanLB,MeanUB,Stddev".replace(",", line[1])
    with pytest.raises(UnreadableError, match=r"has 1.234 at line 2, whose mark may be"):
        read_any(f"{heading}\n{line}\n".encode())


def test_criterion_at_another_level_of_confidence_reads_the_same():
    (ours,), (usual,) = rows_of(CRITERION_TEXT.replace(")", ", ci 0.990)")), rows_of(CRITERION_TEXT)
    assert ours == pytest.approx(usual, nan_ok=True)


@pytest.mark.parametrize(
    ("bound", "low_s"),
    [
        ("812.5 fs", 812.5e-15),
        ("3.000 as", 3e-18),
        ("1.0000e-19 s", 1e-19),
        ("0.0000 s", 0),
        ("-20.00 ps", 0),
        ("NaN s", math.nan),
    ],
)
def test_every_bound_that_criterion_prints_keeps_its_row(bound, low_s):
    (row,) = rows_of(CRITERION_TEXT.replace("1.500 ms", bound))
    assert row["low_s"] == pytest.approx(low_s, abs=0, rel=1e-9, nan_ok=True)


def test_a_benchmark_that_cannot_be_read_is_not_passed_over_in_silence():
    (reading,) = read_any(
        (CRITERION_TEXT.replace("2.000 ms", "2.000 ?s") + CRITERION_TEXT).encode()
    )
    assert (reading.figures["rows"], reading.damage) == (1, "is cut or damaged before line 6")


@pytest.mark.parametrize(
    ("result", "deviation_s"),
    [
        ("2.00 ms         ", 0),
        ("2.00 ms", 0),
        ("2.00 ms,          2.0 KB allocated,   1 B  copied, 6.0 MB peak memory", 0),
        ("2.00 ms         , 12% more than baseline", 0),
        ("2.00 ms +-200 us", 1e-4),
        ("2.00 ms +- 20 us, 0.50x", 1e-5),
    ],
)
def test_every_result_that_tasty_bench_prints_is_read(result, deviation_s):
    (row,) = rows_of(f"All\n  sort: OK\n    {result}\n")
    assert (row["mean_s"], row["deviation_s"]) == pytest.approx((2e-3, deviation_s))


def test_a_result_cut_before_its_deviation_is_not_taken_for_an_exact_one():
    (reading,) = read_any(b"All\n  a: OK\n    1.00 ms +- 20 us\n  b: OK\n    2.00 ms")
    assert (reading.figures["rows"], reading.damage) == (1, "is cut in its last benchmark")


def test_the_output_of_ordinary_tests_is_no_benchmark():
    with pytest.raises(UnreadableError, match="holds nothing"):
        read_any(b"All\n  waits: OK\n    5 s passed before the reply\n")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (CRITERION_HEADING + "x > 0,1,1,1,0,0,0\n", "x > 0"),
        ("All\n  x > 0: OK\n    2.00 ms +- 20 us\n", "All.x > 0"),
        ("> All\n>   x: OK\n>     2.00 ms +- 20 us\n", "All.x"),
    ],
)
def test_a_name_is_not_taken_for_a_quotation(text, name):
    assert [row["name"] for row in rows_of(text)] == [name]


@pytest.mark.parametrize("row", ["a,41,250,300,2,000", "a,n/a,1", ",ps,ps"])
def test_a_table_of_which_no_row_can_be_read_is_refused(row):
    with pytest.raises(UnreadableError, match="line 2 lacks one number under each heading"):
        read_any(f"Name,Mean (ps),2*Stdev (ps)\n{row}\nb,1,1\n".encode())
