import json

import pytest

from labkit.formats.any_format import read_any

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
    assert (reading.figures["rows"], reading.damage) == (1, "is cut or damaged at line 3")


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
        ("sum,290,30", ["a", "b", "sum"]),
        ("c,300,30", ["a", "b", "c"]),
    ],
)
def test_a_spreadsheets_row_of_totals_is_no_benchmark(last_row, names):
    text = f"Name,Mean (ps),2*Stdev (ps)\na,100,10\nb,200,20\n{last_row}\n"
    assert [row["name"] for row in rows_of(text)] == names
