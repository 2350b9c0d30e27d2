"""What the results of criterion and tasty-bench have in common."""

import csv
import math
from array import array
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from labkit.formats.columns import Tables, Texts
from labkit.formats.reading import Reading
from labkit.formats.text import Text
from labkit.formats.views import Bars, Listing, View, only_the_first, shortened
from labkit.units import MISSING, format_bytes, format_seconds

KEPT_ROWS = {"benchmarks": 400}
SECONDS = {"ps": 1e-12, "ns": 1e-9, "us": 1e-6, "μs": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1.0}

_COLUMNS = ("mean_s", "low_s", "high_s", "deviation_s", "allocated_bytes")
_LISTED, _DRAWN = 60, 20
_SEPARATORS, _LONGEST_HEADING = "\t;,", 1000
_NAMES_OF_A_TOTAL = {"total", "totals", "grand total", "sum"}


class Rows:
    def __init__(self, line: int) -> None:
        self.line, self.damage = line, ""
        self.names = Texts()
        self._total_s = 0.0
        self.figures = {name: array("d") for name in _COLUMNS}

    def add(self, name: str, **figures: float) -> None:
        """Raises ValueError for what cannot be a time or a size."""
        if not all(0 <= value < math.inf for value in figures.values()):
            raise ValueError(name)
        self.names.append(name.replace("\n", " "))
        for column, values in self.figures.items():
            values.append(figures.get(column, math.nan))
        self._total_s += figures["mean_s"]

    def are_summed_by(self, name: str, mean_s: float) -> bool:
        """As by a spreadsheet's last row. The figure must fit, as a benchmark may be `sum`."""
        is_sum = len(self.names) > 1 and math.isclose(mean_s, self._total_s, rel_tol=1e-4)
        return is_sum and name.lower() in _NAMES_OF_A_TOTAL

    def reading(self, format_name: str) -> Reading:
        tables = Tables(benchmarks={"name": self.names, **self.figures})
        return Reading(format_name, {"rows": len(self.names)}, tables, self.damage, self.line)


class _Header(NamedTuple):
    separator: str
    names: list[str]


def csv_rows(text: Text, columns: Mapping[str, tuple[str, float]], needed: int) -> Iterator[Rows]:
    """`columns` gives each heading's figure and its factor, and the first `needed` must be there.

    Appending to a file repeats its heading, and its rows are then still one table.
    """
    rows: Rows | None = None
    header: _Header | None = None
    required = ["name", *list(columns)[:needed]]
    for number, line in text.lines():
        if found := _header(line, required):
            rows, header = rows or Rows(number), found
        elif line.startswith("```"):
            header = None
        elif rows and header and line.strip(f'{_SEPARATORS} "') and not rows.damage:
            try:
                _add_line(rows, line, header, columns)
            except (ValueError, csv.Error):
                rows.damage = f"is cut or damaged at line {number}"
    if rows:
        if not len(rows.names) and not rows.damage:
            rows.damage = f"has no row after the heading at line {rows.line}"
        yield rows


def _cells(line: str, separator: str) -> list[str]:
    reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in next(reader, [])]


def _header(line: str, required: Sequence[str]) -> _Header | None:
    if len(line) > _LONGEST_HEADING or required[-1] not in line.lower():
        return None
    separator = next((mark for mark in _SEPARATORS if mark in line), ",")
    names = _cells(line.lower(), separator)
    return _Header(separator, names) if set(required) <= set(names) else None


def _add_line(
    rows: Rows, line: str, header: _Header, columns: Mapping[str, tuple[str, float]]
) -> None:
    cells = dict(zip(header.names, _cells(line, header.separator), strict=True))
    # A spreadsheet that separates with semicolons writes decimal commas.
    point = "," if header.separator == ";" else "."
    figures = {
        figure: float(cells[heading].replace(point, ".")) * factor
        for heading, (figure, factor) in columns.items()
        if heading in cells
    }
    if not rows.are_summed_by(cells["name"], figures["mean_s"]):
        rows.add(cells["name"], **figures)


def show_benchmarks(reading: Reading) -> list[View]:
    if not (found := reading.tables.records("benchmarks", _LISTED)):
        return []
    rows = [
        [
            shortened(row["name"]),
            format_seconds(row["mean_s"]),
            _interval(row["low_s"], row["high_s"]),
            format_seconds(row["deviation_s"]),
            format_bytes(row["allocated_bytes"]),
        ]
        for row in found
    ]
    columns = ["benchmark", "mean", "its interval", "standard deviation", "allocated"]
    stated = [place for place in range(len(columns)) if any(row[place] != MISSING for row in rows)]
    notes = only_the_first(len(rows), reading.figures["rows"], "benchmarks")
    slowest = sorted(((row["name"], row["mean_s"]) for row in found), key=lambda bar: -bar[1])
    return [
        Bars("Mean time of the slowest listed", "s", slowest[:_DRAWN]),
        Listing(
            [columns[n] for n in stated], [[row[n] for n in stated] for row in rows], notes=notes
        ),
    ]


def _interval(low_s: float, high_s: float) -> str:
    return MISSING if math.isnan(low_s) else f"{format_seconds(low_s)} to {format_seconds(high_s)}"
