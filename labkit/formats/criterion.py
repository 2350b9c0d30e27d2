"""criterion's results: as it prints them, and from `--csv` and `--json`."""

import math
import re
from collections.abc import Iterator
from typing import Any

from labkit.formats.benchmark_csv import Layout, csv_rows
from labkit.formats.benchmark_rows import KEPT_ROWS, SECONDS, Rows, show_benchmarks
from labkit.formats.format import TextFormat
from labkit.formats.json_cursor import JSON_ERRORS, Cursor, printable_name
from labkit.formats.reading import Reading
from labkit.formats.text import Text

_CSV_MARKS = ("MeanLB", "meanlb", "MEANLB")
_CSV_COLUMNS = {
    "mean": ("mean_s", 1),
    "meanlb": ("low_s", 1),
    "meanub": ("high_s", 1),
    "stddev": ("deviation_s", 1),
}
_CSV = Layout(_CSV_COLUMNS, needed=3, has_whole_numbers=False)
PRINTED_MARK = "std dev"
_JSON_MARK, _JSON_START = '"reportAnalysis"', re.compile(r'\[\s*+"criterion"')
_START = re.compile(r"benchmark(?:ing|ed) (.+?)(?: \.\.\. took .*)?")
_TIME = r"(-?\d{1,9}(?:\.\d+)?(?:e-?\d{1,2})?|NaN) ([afpnuμµm]?s)"
_LEVEL = r"(?:, ci [\d.]+)?"  # stated unless it is 95%
_ESTIMATE = re.compile(rf"(mean|std dev)\s+{_TIME}\s+\({_TIME} \.\. {_TIME}{_LEVEL}\)")
_ANY_ESTIMATE = re.compile(r"(?:time|mean|std dev)\s+[-\dNI]")


def _add(rows: Rows, name: str, figures: list[float]) -> None:
    mean_s, low_s, high_s, deviation_s = figures
    rows.add(name, mean_s=mean_s, low_s=low_s, high_s=high_s, deviation_s=deviation_s)


def _printed(text: Text) -> Iterator[Rows]:
    rows: Rows | None = None
    name: str | None = None
    has_begun = False  # whether the open benchmark has printed any figure
    mean: list[float] = []
    for number, line in text.lines():
        if start := _START.fullmatch(line):
            rows = rows or Rows(number)
            if has_begun:
                rows.damage = f"is cut or damaged before line {number}"
            name, has_begun, mean = start[1], False, []
        elif rows and name is not None and _ANY_ESTIMATE.match(line):
            has_begun = True
            if not (found := _ESTIMATE.fullmatch(line)):
                continue
            if found[1] == "mean":
                mean = _times_s(found)
            elif mean and not math.isnan(mean[0]):
                _add(rows, name, [*mean, _times_s(found)[0]])
                name, has_begun, mean = None, False, []
    if rows and len(rows.names):
        if name is not None:
            rows.damage = "is cut in its last benchmark"
        yield rows


def _times_s(estimate: re.Match[str]) -> list[float]:
    """An estimate and its bounds. One that falls below zero is zero."""
    parts = estimate.groups()[1:]
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return [max(float(number) * SECONDS[unit], 0.0) for number, unit in pairs]


def _from_json(text: Text) -> Iterator[Rows]:
    whole = text.whole(_JSON_MARK)
    if not (start := _JSON_START.search(whole)):
        return
    cursor, rows = Cursor(whole, start.start(), 1), Rows(1)
    try:
        for place, _ in enumerate(cursor.items()):
            if place < 2:  # its name and version
                cursor.value()
                continue
            for _ in cursor.items():
                _add_report(rows, cursor.value())
    except (*JSON_ERRORS, LookupError, TypeError, OverflowError):
        rows.damage = f"is cut or damaged at line {cursor.line}"
    yield rows


def _add_report(rows: Rows, report: dict[str, Any]) -> None:
    mean, deviation = (report["reportAnalysis"][name] for name in ("anMean", "anStdDev"))
    mean_s, error = mean["estPoint"], mean["estError"]
    below_s, above_s, deviation_s = (
        math.nan if figure is None else figure  # as aeson writes NaN
        for figure in (error["confIntLDX"], error["confIntUDX"], deviation["estPoint"])
    )
    bounds = [max(mean_s - below_s, 0), mean_s + above_s]
    name = printable_name(str(report["reportName"]))
    _add(rows, name, [mean_s, *bounds, deviation_s])


def _read(text: Text) -> Iterator[Reading]:
    found: list[Rows] = []
    if text.has(*_CSV_MARKS):
        found += csv_rows(text, _CSV)
    if text.has(_JSON_MARK):
        found += _from_json(text)
    if text.has(PRINTED_MARK):
        found += _printed(text)
    return (rows.reading("criterion") for rows in found)


FORMATS = [
    TextFormat(
        "criterion",
        "criterion's results",
        marks=[*_CSV_MARKS, _JSON_MARK, PRINTED_MARK],
        read=_read,
        show=show_benchmarks,
        kept=KEPT_ROWS,
        listed=["benchmarks"],
    )
]
