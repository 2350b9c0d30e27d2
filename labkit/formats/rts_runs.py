"""Split a text into the runs whose `+RTS -s` summaries and `+RTS -S` logs it holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from labkit.formats.gc_log import ROW_MARK, GcRow, collections_table, gc_row, row_elapsed_s
from labkit.formats.reading import Reading, filled
from labkit.formats.rts_summary import (
    SummaryLine,
    generations_table,
    lacking_lines,
    summary_figures,
    summary_line,
)

# Idris's runtime begins its own summary with two of GHC's lines.
IDRIS_LINE = re.compile(r"\d (?:maximum heap size|chunks allocated in the heap)$")

_LOG_HEADER = re.compile(r"Alloc\s++Copied\s++Live\s")
_SYNC = re.compile(r"# sync +(\d{1,12}\.\d{1,9})$")
_FLAGS_THEN_NO_PROSE = re.compile(r" \+RTS(?: '?-[^\s`]+)+(?:$| [2&]?[<>|]|(?<=-RTS) )")
_LONGEST_COMMAND = 2000


@dataclass
class _Run:
    first_line: int
    command: str
    last_line: int = 0
    rows: list[GcRow] = field(default_factory=list)
    syncs: list[tuple[float, float]] = field(default_factory=list)
    summary: list[SummaryLine] = field(default_factory=list)
    damaged_line: int = 0
    is_foreign: bool = False


def command_in(line: str) -> str:
    """The line, if it is the command that a statistics file starts with or that a user typed."""
    is_command = " +RTS " in line and _FLAGS_THEN_NO_PROSE.search(line[-_LONGEST_COMMAND:])
    return line.removeprefix("$ ")[:_LONGEST_COMMAND] if is_command else ""


def read_rts_runs(lines: Sequence[str]) -> list[Reading]:
    runs: list[_Run] = []
    command = ""

    def current(*, is_new: bool) -> _Run:
        nonlocal command
        if is_new or not runs:
            runs.append(_Run(number, command))
        command = ""
        runs[-1].last_line = number
        return runs[-1]

    for number, line in enumerate(lines, start=1):
        last = runs[-1] if runs else _Run(0, "")
        if ROW_MARK in line:
            if row := gc_row(line):
                goes_back = bool(last.rows) and row_elapsed_s(row) < row_elapsed_s(last.rows[-1])
                current(is_new=goes_back or bool(last.summary)).rows.append(row)
            elif not last.summary:
                last.damaged_line = last.damaged_line or number
        elif found := summary_line(line):
            is_new = bool(last.summary) and found <= last.summary[-1]
            current(is_new=is_new).summary.append(found)
        elif _LOG_HEADER.search(line):
            current(is_new=True)
        elif last.rows and (sync := _SYNC.search(line)):
            last.syncs.append((row_elapsed_s(last.rows[-1]), float(sync[1])))
        elif number - last.last_line <= 2 and IDRIS_LINE.search(line):
            last.is_foreign = True
        else:
            command = command_in(line) or command
    return [_reading(run) for run in runs if (run.rows or run.summary) and not run.is_foreign]


def _reading(run: _Run) -> Reading:
    figures = summary_figures(run.summary)
    tables = filled(generations=generations_table(run.summary))
    damage = ""
    if lacking := lacking_lines(figures):
        what = f"the summary lacks {', '.join(lacking)}" if run.summary else "there is no summary"
        damage = f"ends at line {run.last_line}, and {what}"
    if run.rows:
        figures["gc_rows"] = len(run.rows)
        syncs = pd.DataFrame(run.syncs, columns=["total_elapsed_s", "pause_s"])
        tables |= filled(collections=collections_table(run.rows), syncs=syncs)
        if run.damaged_line:
            damage = f"the row at line {run.damaged_line} is damaged"
        elif (absent := figures.get("collections", 0) - len(run.rows)) > 0:
            damage = f"lines {run.first_line} to {run.last_line} lack {absent} of the collections"
    name = "rts-gclog" if run.rows else "rts-summary"
    return Reading(name, figures, tables, damage, run.first_line, run.command)
