"""The table of HLS's benchmarks: `results.csv`, or that aligned, or in Markdown."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from labkit.formats.reading import Reading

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
_LONGEST_LINE = 10_000


@dataclass
class _Table:
    line: int
    separator: str
    header: list[str]
    rows: list[dict[str, object]] = field(default_factory=list)
    damage: str = ""


def read_hls_tables(lines: Sequence[str]) -> list[Reading]:
    tables: list[_Table] = []
    table = None
    for number, line in enumerate(lines, start=1):
        if len(line) > _LONGEST_LINE:
            table = None
        elif "samples" in line.lower() and (started := _header(line, number)):
            tables.append(table := started)
        elif table and line.strip("|-:,;\t "):
            cells = _cells(line, table.separator)
            # With no end to its line, the last figure may be cut.
            if (row := _row(table.header, cells)) and (number < len(lines) or _ends(table, line)):
                table.rows.append(row)
            else:
                if len(cells) > 1 or (number == len(lines) and line[0].isalnum()):
                    table.damage = f"is cut or damaged at line {number}"
                table = None
    return [
        Reading(
            "hls-bench",
            {"rows": len(each.rows)},
            {"benchmarks": pd.DataFrame(each.rows)},
            each.damage,
            each.line,
        )
        for each in tables
        if each.rows
    ]


def _header(line: str, number: int) -> _Table | None:
    separator = next((mark for mark in "|\t;," if mark in line), " ")
    header = [re.sub("[ _]", "", cell.lower()) for cell in _cells(line, separator)]
    is_ours = {"name", "samples", "startup"} <= set(header)
    return _Table(number, separator, header) if is_ours else None


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return re.split(r"\s{2,}", line)  # names hold single spaces
    line = line.strip("|") if separator == "|" else line.rstrip(separator)
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip().strip("*`") for cell in cells]


def _ends(table: _Table, line: str) -> bool:
    """Whether an unended line is whole. Only a figure with no unit gives no sign."""
    return (
        line.endswith(("B", "%", "|", "NA", '"'))
        or not any(
            row.get("max_residency_bytes", 1) % 2**20 == 0  # type: ignore[operator]
            for row in table.rows[-1:]
        )
    )


def _row(header: Sequence[str], cells: Sequence[str]) -> dict[str, object] | None:
    if len(cells) != len(header):
        return None
    is_difference = any(_NUMBER.fullmatch(cell) and cell.endswith("%") for cell in cells)
    row: dict[str, object] = {}
    for name, cell in zip(header, cells, strict=True):
        if name in _LABELS:
            row[name] = cell
        elif name == "success":
            if cell.lower() not in ("true", "false"):
                return None
            row[name] = cell.lower() == "true"
        elif column := _FIGURES.get(name):
            column = f"{column.rpartition('_')[0]}_change_pct" if is_difference else column
            if cell in _NO_FIGURE:
                row[column] = math.nan
            elif figure := _NUMBER.fullmatch(cell):
                scale = 2**20 if figure[2] == "MB" else 1
                row[column] = float(figure[1].replace(",", ".")) * scale
            else:
                return None
    return row
