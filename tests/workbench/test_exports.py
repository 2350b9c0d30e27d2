import csv
import io
import math

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from labkit.charts.text import Group, Table
from labkit.measure.claims import Claim, Verdict, as_check
from labkit.measure.results import Result
from labkit.units import format_quantity
from labkit.workbench.site import table_files
from labkit.workbench.site.exports import export
from labkit.workbench.verdict_tables import main_first


def exported(cell):
    text = table_files.csv(Table(pd.DataFrame({"name": ["a"], "x": [cell]})))
    (row,) = csv.DictReader(io.StringIO(text))
    del row["name"]
    return row


@pytest.mark.parametrize(
    ("cell", "columns"),
    [
        ("-21.0 M", {"x": "-21000000"}),
        ("+1,935", {"x": "1935"}),
        ("-0.02%", {"x": "-0.02", "x: unit": "%"}),
        ("47.7 ms", {"x": "0.0477", "x: unit": "s"}),
        ("0.561 (0.468 to 0.671)", {"x": "0.561", "x: low": "0.468", "x: high": "0.671"}),
        ("51 of 52", {"x": "51", "x: note": "of 52"}),
        ("2 KiB (unreliable)", {"x": "2048", "x: unit": "bytes", "x: note": "(unreliable)"}),
        ("1 =A1", {"x": "1", "x: note": "'=A1"}),
        ("9.12.1", {"x": "9.12.1"}),
        ("-1+A1", {"x": "'-1+A1"}),
        ("\N{EN DASH}", {"x": ""}),
    ],
)
def test_numbers_are_numbers_and_only_text_is_guarded(cell, columns):
    assert exported(cell) == columns


@given(st.floats(1, 1e12), st.sampled_from([1, -1]), st.sampled_from(["s", "bytes", "bytes/s"]))
def test_a_quantity_comes_back_as_it_was_rounded(size, sign, unit):
    value = sign * (size / 1e6 if unit == "s" else size * 100)
    row = exported(format_quantity(value, unit))
    assert (float(row["x"]), row["x: unit"]) == (pytest.approx(value, rel=0.011), unit)


def test_tables_keep_their_captions_and_notes_and_are_named_after_them(tmp_path):
    frame = pd.DataFrame({"variant": ["10 ms"], "GC": ["29.4 s \N{DAGGER}"]})
    note = "\N{DAGGER} Unreliable."
    tables = [Table(frame, "../GC's time", [note], folded=True), Table(frame), Table(frame)]
    output = nbformat.v4.new_output("display_data", {"text/html": Group(tables)._repr_html_()})
    cells = [nbformat.v4.new_markdown_cell("## Costs"), nbformat.v4.new_code_cell(outputs=[output])]
    document = nbformat.v4.new_notebook(cells=cells)
    export(document, tmp_path)
    assert {path.stem for path in tmp_path.glob("tables/*")} == {"gcs-time", "costs", "costs-2"}
    row = pd.read_csv(tmp_path / "tables/gcs-time.csv").iloc[0]
    shown = ["variant", "GC", "table caption", "table notes"]
    assert row[shown].tolist() == ["10 ms", 29.4, "../GC's time", note]
    assert row["GC: note"].startswith("\N{DAGGER}")
    markdown = (tmp_path / "tables/gcs-time.md").read_text()
    assert markdown.startswith("**../GC's time**")
    assert note in markdown
    assert note not in (tmp_path / "tables/costs.md").read_text()


def test_main_claims_come_first_and_checks_stand_apart():
    tail, main, ours = (Claim(name, math.nan, None, Verdict.REPRODUCED) for name in "abc")
    result = Result(answer=[], claims=[as_check(ours), tail, main], headlines=[main])
    page = BeautifulSoup(main_first(result, "measured")._repr_html_(), "html.parser")
    tables = [(t.th.text, t.td.text, bool(t.find_parent("details"))) for t in page("table")]
    assert tables == [("claim", "b", False), ("claim", "a", True), ("check", "c", False)]


@pytest.mark.parametrize(
    ("cell", "fields"),
    [
        ("12.7 times as fast (10.6 to 15.1)", ["12.7", "10.6", "15.1", "times as fast"]),
        ("8% less (4% to 12%)", ["8", "4", "12", "% less"]),
        ("8% fewer (20% fewer to 5% more)", ["8", "-5", "20", "% fewer"]),
        ("3% more (1% less to 7% more)", ["3", "-1", "7", "% more"]),
    ],
)
def test_a_change_in_words_becomes_numbers_and_their_unit(cell, fields):
    text = table_files.csv(Table(pd.DataFrame([["a", cell]], columns=["name", "change"])))
    assert list(csv.reader(io.StringIO(text)))[1][1:] == fields


def test_every_column_of_a_csv_file_has_a_name_of_its_own():
    text = table_files.csv(Table(pd.DataFrame([["a", "b", "c"]], columns=["", "x", "x"])))
    assert next(csv.reader(io.StringIO(text))) == ["row", "x", "x (2)"]
