"""The terminal, JSON, Python, the notebook and the report say the same, for every format."""

import json
import math
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

import labkit
from labkit.commands.read import charts
from labkit.commands.read.digest import MOST_DRAWN
from labkit.commands.read.result import logs_of
from labkit.commands.read.sources import read_files
from labkit.commands.read.tables import figure_names, unit_of
from labkit.files import bundled
from labkit.formats.any_format import format_of, formats
from labkit.formats.views import Listing
from labkit.units import format_quantity

LOGS = Path(__file__).parent / "logs"
SAMPLES = Path(__file__).parents[2] / "formats/samples"

# A report draws only so many runs. Each comes with the comparisons that it must state.
BATCHES = {
    "the runtime's": (
        [
            bundled("data") / "examples/default.log",
            *(LOGS / name for name in ("idle-server.txt", "addresses.hp", "info-tables.eventlog")),
            *(SAMPLES / name for name in ("oneline.txt", "pairs.txt")),
            *(SAMPLES / name for name in ("empty-name.prof", "json.prof")),
        ],
        [],
    ),
    "other tools'": (
        [
            LOGS / "built-four-times.log",
            *(SAMPLES / name for name in ("passes.dump-timings", "hls.csv", "hyperfine.json")),
            *(SAMPLES / name for name in ("cachegrind.out", "callgrind.out", "dhat.json")),
            bundled("data") / "examples/old.csv",
            bundled("data") / "examples/new.csv",
        ],
        ["new.csv is worse in 1 and better in 0. That is of 3 benchmarks."],
    ),
    "nanoseconds": (
        [SAMPLES / f"{name}.csv" for name in ("nanoseconds-old", "nanoseconds-new")]
        + [SAMPLES / "criterion-one-row.csv"],
        [
            "nanoseconds-new.csv is worse in 3 and better in 0. That is of 3 benchmarks.",
            "member 12.0 ns 40.0 ns 3.33 times as slow (3.00 to 3.73) worse",
        ],
    ),
}


def strictly(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def words(text):
    return " ".join(text.split())


def figures_of(page):
    """By the figure's name and the run's label."""
    found = {}
    for table in page.find_all("table"):
        head, *rows = ([cell.text for cell in row(["th", "td"])] for row in table("tr"))
        if head[0] == "figure":
            found |= {(row[0], label): row[n] for row in rows for n, label in enumerate(head)}
    return found


def words_of(page):
    for cell in page.find_all(["td", "th", "p"]):
        cell.append(" ")
    return words(page.get_text())


def with_nulls(value):
    if isinstance(value, dict):
        return {key: with_nulls(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(with_nulls, value))
    return None if isinstance(value, float) and math.isnan(value) else value


def test_every_format_has_a_sample():
    drawn = [log for files, _ in BATCHES.values() for log in read_files(files)[:MOST_DRAWN]]
    assert {log.reading.format for log in drawn} == set(formats())


@pytest.mark.parametrize("batch", BATCHES)
@pytest.mark.slow
def test_every_way_of_reading_gives_the_same_figures(cli, tmp_path, batch):
    files, comparisons = BATCHES[batch]
    logs = read_files(files)
    terminal = words(cli("read", *files, "--out", tmp_path).stdout)
    printed = strictly(cli("read", *files, "--json").stdout)
    stored = {path.name: strictly(path.read_text()) for path in tmp_path.rglob("*.json")}
    cells = strictly((tmp_path / "notebook.ipynb").read_text())["cells"]
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    notebook = "".join("".join(each.get("text/html", "")) for each in outputs)
    report = (tmp_path / "report.html").read_text()
    pages = [BeautifulSoup(html, "html.parser") for html in (notebook, report)]
    tabled = list(map(figures_of, pages))

    table = labkit.read(files).to_dict("records")
    for record, row, kept in zip(printed, table, stored["logs.json"], strict=True):
        assert {key: with_nulls(row[key]) for key in record} == record
        assert all(kept[key] == record[key] for key in kept if key != "file")

    for log, kept in zip(logs, logs_of(labkit.Run(tmp_path)), strict=True):
        assert kept.reading.figures == log.reading.figures
        for name, most in format_of(log.reading).kept.items():
            ours, theirs = (each.reading.tables.records(name, most) for each in (log, kept))
            assert with_nulls(ours) == with_nulls(theirs)

    said = list(comparisons)
    for log, record in zip(logs, printed, strict=True):
        for key, name in figure_names([log]).items():
            figure = format_quantity(record[key], unit_of(key))
            assert f"{name} {figure}" in terminal
            assert all(each[name, log.label].startswith(figure) for each in tabled)
        said += [finding["evidence"] for finding in record["findings"]]
    for log in logs[:MOST_DRAWN]:
        views = format_of(log.reading).show(log.reading)
        said += [" ".join(row) for view in views if isinstance(view, Listing) for row in view.rows]
    for shown in (terminal, *map(words_of, pages)):
        assert [text for text in said if words(text) not in shown] == []


def test_a_report_compares_as_many_benchmarks_as_the_terminal(tmp_path):
    for name, last in (("old", 100), ("new", 300)):
        rows = [f"b{number},100,1\n" for number in range(999)]
        (tmp_path / name).write_text(f"Name,Mean (ps),2*Stdev (ps)\n{''.join(rows)}z,{last},1\n")
    table = labkit.read([tmp_path / "old", tmp_path / "new"], out=tmp_path / "run", report=False)
    lead, _ = charts.verdict(logs_of(labkit.Run(table.attrs["folder"])))
    assert "worse in 1 and better in 0. That is of 1,000 benchmarks" in repr(lead)
