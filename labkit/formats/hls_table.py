"""The table of HLS's benchmarks: `results.csv`, or that aligned, or in Markdown."""

from __future__ import annotations

import csv
import math
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from labkit.formats.columns import Columns, Tables, Texts
from labkit.formats.format import TextFormat
from labkit.formats.reading import Reading
from labkit.formats.text import Text
from labkit.formats.views import Listing, Ratios, View, shortened
from labkit.lazy import np
from labkit.units import MISSING, format_quantity

_LABELS = ("example", "version", "configuration", "name")
# Every name that the benchmark has used, in lower case.
_FIGURES = {
    "samples": "samples_count",
    "startup": "startup_s",
    "setup": "setup_s",
    **dict.fromkeys(("usert", "usertime"), "waiting_s"),
    **dict.fromkeys(("delayedt", "delayedtime"), "after_responding_s"),
    **dict.fromkeys(("totalt", "totaltime", "experiment"), "total_s"),
    **dict.fromkeys(("1stbuildt", "firstbuildtime"), "initial_load_s"),
    **dict.fromkeys(("avgperrespt", "averagetimeperresponse"), "per_response_s"),
    "rulesbuilt": "rules_built_count",
    "ruleschanged": "rules_changed_count",
    "rulesvisited": "rules_visited_count",
    "rulestotal": "rules_count",
    "ruleedges": "rule_edges_count",
    "ghcrebuilds": "ghc_rebuilds_count",
    "maxresidency": "max_residency_bytes",
    "allocatedbytes": "allocated_bytes",
}
_NUMBER = re.compile(r"(-?\d{1,18}(?:[.,]\d{1,30})?(?:[eE][-+]?\d{1,2})?)(MB|%)?")
_NO_FIGURE = ("", "NA", "NaN", "Infinity", "-1MB")
_PLAIN_NUMBERS = re.compile(r"(?: *+-?[0-9]{1,18}+(?:\.[0-9]{1,30}+)?+(?:e-[0-9]{1,2}+)?+ *+\n)*+")
_LONGEST_LINE = 10_000
_BATCH_ROWS = 500

_METRICS = {
    "waiting": ("time waiting for responses", "s"),
    "after_responding": ("time after responding", "s"),
    "total": ("total time", "s"),
    "initial_load": ("initial load time", "s"),
    "per_response": ("average time per response", "s"),
    "ghc_rebuilds": ("GHC rebuilds", "count"),
    "max_residency": ("max residency", "bytes"),
    "allocated": ("bytes allocated", "bytes"),
}
_ONE_RUN = "Each figure is a single run, so none has an interval. A failed run is never the lowest."
_MOST_ROWS, _MOST_BENCHMARKS, _MOST_VARIANTS = 1000, 60, 12

_Row = dict[str, Any]


class _Table:
    """Rows wait, and are converted a column at a time, which is several times faster."""

    def __init__(self, line: int, separator: str, header: list[str]) -> None:
        self.line, self.separator, self.header = line, separator, header
        self.columns: dict[str, Any] = {}
        self.is_difference = bytearray()
        self.damage = ""
        self._waiting: list[tuple[int, list[str]]] = []

    def add(self, number: int, cells: list[str]) -> None:
        self._waiting.append((number, cells))
        if len(self._waiting) == _BATCH_ROWS:
            self.convert()

    def convert(self) -> None:
        waiting, self._waiting = self._waiting, []
        if waiting and not self._store([cells for _, cells in waiting]):
            damaged = next(number for number, cells in waiting if not self._store([cells]))
            self.damage = f"is cut or damaged at line {damaged}"

    def _store(self, rows: list[list[str]]) -> bool:
        converted: dict[str, Sequence[object]] = {}
        is_difference = bytearray(len(rows))
        try:
            for name, cells in zip(self.header, zip(*rows, strict=True), strict=True):
                if name in _LABELS:
                    converted[name] = list(map(_bare, cells))
                elif name == "success":
                    converted[name] = [("false", "true").index(_bare(c).lower()) for c in cells]
                elif name in _FIGURES and _PLAIN_NUMBERS.fullmatch("\n".join([*cells, ""])):
                    converted[_FIGURES[name]] = list(map(float, cells))
                elif name in _FIGURES:
                    converted[_FIGURES[name]] = list(map(_figure, cells))
                    for row in (row for row, cell in enumerate(cells) if "%" in cell):
                        is_difference[row] = True
        except ValueError:
            return False
        for name, values in converted.items():
            empty = Texts() if name in _LABELS else array("b" if name == "success" else "d")
            self.columns.setdefault(name, empty).extend(values)
        self.is_difference += is_difference
        return True

    def may_be_cut(self, line: str) -> bool:
        """Of a line with no end. Only a figure with no unit gives no sign."""
        self.convert()
        sizes = self.columns.get("max_residency_bytes", ())
        has_units = bool(sizes) and sizes[-1] % 2**20 == 0
        return has_units and not line.endswith(("B", "%", "|", "NA", '"'))

    def readings(self) -> Iterator[Reading]:
        self.convert()
        if rows := len(self.is_difference):
            tables = Tables(benchmarks=self._benchmarks())
            yield Reading("hls-bench", {"rows": rows}, tables, self.damage, self.line)
        else:
            damage = self.damage or f"no row follows the header at line {self.line}"
            yield Reading("hls-bench", {"rows": 0}, damage=damage, line=self.line)

    def _benchmarks(self) -> Columns:
        """`resultDiff.csv` has the same header over percentages."""
        is_difference, columns = np.frombuffer(self.is_difference, bool), {}
        for name, values in self.columns.items():
            if name == "success":
                columns[name] = np.frombuffer(values, bool)
            elif name in _LABELS or not is_difference.any():
                columns[name] = values
            else:
                change = f"{name.rpartition('_')[0]}_change_pct"
                if not np.isnan(plain := np.where(is_difference, np.nan, values)).all():
                    columns[name] = plain
                columns[change] = np.where(is_difference, values, np.nan)
        return columns


def read_hls_tables(text: Text) -> Iterator[Reading]:
    table = None
    for number, line in text.lines():
        is_short = len(line) <= _LONGEST_LINE
        if is_short and "samples" in line.lower() and (started := _header(line, number)):
            yield from table.readings() if table else ()
            table = started
        elif table and line.strip("|-:,;\t "):
            cells = _cells(line, table.separator) if is_short else []
            is_unended = number == text.unended_line
            is_row = len(cells) == len(table.header) and not (is_unended and table.may_be_cut(line))
            if is_row and not table.damage:
                table.add(number, cells)
                continue
            table.convert()
            if len(cells) > 1 or (is_unended and line[0].isalnum()):
                table.damage = table.damage or f"is cut or damaged at line {number}"
            yield from table.readings()
            table = None
    yield from table.readings() if table else ()


def _header(line: str, number: int) -> _Table | None:
    separator = next((mark for mark in "|\t;," if mark in line), " ")
    header = [re.sub("[ _]", "", _bare(cell).lower()) for cell in _cells(line, separator)]
    is_ours = {"name", "samples", "startup"} <= set(header)
    return _Table(number, separator, header) if is_ours else None


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return re.split(r"\s{2,}", line)  # names hold single spaces
    line = line.strip("|") if separator == "|" else line.rstrip(separator)
    if '"' not in line:
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _bare(cell: str) -> str:
    return cell.strip().strip("*`")


@lru_cache(maxsize=4096)
def _figure(cell: str) -> float:
    if (cell := _bare(cell)) in _NO_FIGURE:
        return math.nan
    if not (figure := _NUMBER.fullmatch(cell)):
        raise ValueError(f"{cell} is no figure")
    return float(figure[1].replace(",", ".")) * (2**20 if figure[2] == "MB" else 1)


def _labels(rows: Sequence[_Row], *columns: str) -> list[str]:
    """The labels that tell rows apart. With none, the last that is there."""
    there = [column for column in columns if column in rows[0]]
    telling = [column for column in there if len({row[column] for row in rows}) > 1] or there[-1:]
    return [shortened(", ".join(row[name] for name in telling)) or "result" for row in rows]


def _by_benchmark(rows: Sequence[_Row]) -> dict[str, dict[str, _Row]]:
    """Each benchmark's rows, by a name for the variant that is unique within it."""
    benchmarks: dict[str, dict[str, _Row]] = {}
    seen: Counter[tuple[str, str]] = Counter()
    names, variants = _labels(rows, "example", "name"), _labels(rows, "configuration", "version")
    for name, variant, row in zip(names, variants, rows, strict=True):
        seen[name, variant] += 1
        label = variant if seen[name, variant] == 1 else f"{variant} #{seen[name, variant]}"
        if len(benchmarks) < _MOST_BENCHMARKS:
            benchmarks.setdefault(name, {})
        if name in benchmarks and len(benchmarks[name]) < _MOST_VARIANTS:
            benchmarks[name][label] = {"success": True} | row
    return benchmarks


def _side_by_side(name: str, variants: dict[str, _Row], notes: Sequence[str]) -> Listing:
    """Laid out as the recompilation study's tables are."""
    lines, columns = [], next(iter(variants.values()))
    for stem, (metric, unit) in _METRICS.items():
        for column in (
            each for each in (f"{stem}_{unit}", f"{stem}_change_pct") if each in columns
        ):
            values = {label: row[column] for label, row in variants.items() if row["success"]}
            is_change = column.endswith("_pct")
            cells = [
                _cell(values[label], unit, is_change) if label in values else "failed"
                for label in variants
            ]
            lines.append([metric, *cells, MISSING if is_change else _lowest(values)])
    header = ["metric", *(f"{label} " for label in variants), "lowest"]
    if all(line[-1] == MISSING for line in lines):
        header, lines = header[:-1], [line[:-1] for line in lines]
    return Listing(header, lines, name, notes)


def _cell(value: float, unit: str, is_change: bool) -> str:
    return f"{value:+.1f}%" if is_change and not math.isnan(value) else format_quantity(value, unit)


def _lowest(values: dict[str, float]) -> str:
    ranked = sorted((value, label) for label, value in values.items() if not math.isnan(value))
    return ranked[0][1] if len(ranked) > 1 and ranked[0][0] < ranked[1][0] else MISSING


def _total_time_ratios(benchmarks: dict[str, dict[str, _Row]]) -> Ratios:
    ratios = []
    for name, variants in benchmarks.items():
        times_s = {
            label: row["total_s"]
            for label, row in variants.items()
            if row["success"] and row.get("total_s", 0) > 0
        }
        if len(times_s) > 1:
            first_s = next(iter(times_s.values()))
            ratios += [(name, label, time_s / first_s) for label, time_s in times_s.items()]
    axis_title = "against the first that succeeded"
    return Ratios("Total time", axis_title, ratios, ["Failed runs are left out."])


def _show(reading: Reading) -> list[View]:
    if not (rows := reading.tables.records("benchmarks", _MOST_ROWS)):
        return []
    benchmarks = _by_benchmark(rows)
    notes = [_ONE_RUN]
    if (shown := sum(map(len, benchmarks.values()))) < (total := reading.figures["rows"]):
        notes.append(f"Only {shown:,} of {total:,} rows are shown.")
    ratios = _total_time_ratios(benchmarks)
    views: list[View] = [ratios] if ratios.ratios else []
    for place, (name, variants) in enumerate(benchmarks.items(), start=1):
        views.append(_side_by_side(name, variants, notes if place == len(benchmarks) else ()))
    return views


FORMATS = [
    TextFormat(
        "hls-bench",
        "HLS benchmark table",
        marks=["amples", "SAMPLES"],
        read=read_hls_tables,
        is_incidental=lambda reading: not reading.figures["rows"],
        show=_show,
        kept={"benchmarks": _MOST_ROWS},
    )
]
