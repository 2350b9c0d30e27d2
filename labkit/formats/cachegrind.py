"""The file that `valgrind --tool=cachegrind` writes, and the totals that it prints."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from labkit.formats.columns import Tables, Totals
from labkit.formats.format import TextFormat
from labkit.formats.reading import Reading
from labkit.formats.text import Text
from labkit.formats.views import Bars, Listing, View, shortened
from labkit.lazy import pd

# Callgrind's format extends Cachegrind's, and has one of these lines before `events:`.
CALLGRIND_HEADERS = ("# callgrind format", "creator: callgrind", "positions:")
KEPT_FUNCTIONS = {"functions": 300}

_COLUMNS = {"function": "str", "instructions": "int64"}
_PRINTED = re.compile(r"(==\d{1,10}==) +(?:I +refs: +(\d{1,3}(?:,\d{3}){0,5})$|Command: (.*))")
_LISTED = 10


@dataclass
class Profile:
    """`event` is the place of `Ir` among the events. `stated` is the total that ends the file."""

    line: int
    command: str
    event: int
    functions: Totals = field(default_factory=Totals)
    last_line: int = 0
    stated: int | None = None

    def reading(self, format_name: str) -> Reading:
        figures: dict[str, float] = {}
        damage = ""
        if self.stated is None or not self.functions.total <= self.stated < 2**63:
            damage = f"is cut or damaged at line {self.last_line}"
        else:
            figures["instructions"] = self.stated
            if self.stated > self.functions.total:
                damage = f"the counts before line {self.last_line} fall short of its summary"
        tables = Tables(functions=self.functions.largest_first(*_COLUMNS))
        return Reading(format_name, figures, tables, damage, self.line, self.command)


def count_at(line: str, column: int) -> int:
    """Trailing zeros may be left out, and any zero written as a dot."""
    counts = line.split()
    return int(counts[column]) if column < len(counts) and counts[column] != "." else 0


def read_cachegrind_files(text: Text) -> Iterator[Reading]:
    command, is_callgrind, lines = "", False, text.lines()
    for number, line in lines:
        if line.startswith("cmd: "):
            command = line.removeprefix("cmd: ")
        elif line.startswith(CALLGRIND_HEADERS):
            is_callgrind = True
        elif line.startswith("events:"):
            if not is_callgrind and "Ir" in (events := line.split()[1:]):
                profile = Profile(number, command, events.index("Ir"), last_line=number)
                _read_costs(profile, lines, text.unended_line)
                yield profile.reading("cachegrind")
            is_callgrind = False


def _read_costs(profile: Profile, lines: Iterator[tuple[int, str]], unended_line: int) -> None:
    function, cost, column, number = "", 0, profile.event + 1, profile.line
    try:
        for number, line in lines:
            if line[:1].isdigit():
                if number != unended_line:  # where the last count may be cut
                    cost += count_at(line, column)
            elif line.startswith("fn="):
                profile.functions.add(function, cost)
                function, cost = line.removeprefix("fn="), 0
            elif line.startswith("summary:"):
                profile.stated = count_at(line.removeprefix("summary:"), profile.event)
                break
            elif line and not line.startswith(("fl=", "fi=", "fe=", "#")):
                break
        profile.functions.add(function, cost)
    except (ValueError, OverflowError):
        profile.stated = None
    profile.last_line = number


def _printed_totals(text: Text) -> Iterator[Reading]:
    commands: dict[str, str] = {}
    for number, line in text.lines():
        if "==" in line and (found := _PRINTED.search(line)):
            process, count, command = found.groups()
            if count:
                figures: dict[str, float] = {"instructions": int(count.replace(",", ""))}
                damage = ""
                if number == text.unended_line:
                    damage = f"line {number} has no end, so its count may be cut short"
                    figures = figures if "," in count else {}  # no real program is that short
                command = commands.pop(process, "")
                yield Reading("cachegrind", figures, damage=damage, line=number, command=command)
            else:
                commands[process] = command


def _read(text: Text) -> Iterator[Reading]:
    if text.has("summary:", "fn=", "cmd: ") and text.has("events:"):
        yield from read_cachegrind_files(text)
    if text.has(" refs:"):
        yield from _printed_totals(text)


def read_cachegrind(text: str) -> pd.DataFrame:
    """A row per function, largest first: `function, instructions`, summed over files and lines."""
    empty = pd.DataFrame(columns=list(_COLUMNS)).astype(_COLUMNS)
    found = next(read_cachegrind_files(Text([text])), None)
    return found.tables.get("functions", empty) if found else empty


def show_functions(reading: Reading) -> list[View]:
    rows = reading.tables.records("functions", _LISTED)
    if not (top := [(row["function"], row["instructions"]) for row in rows]):
        return []
    cells = [[f"{count:,}", shortened(name)] for name, count in top]
    note = "Each function's own instructions, without those of the functions that it calls."
    return [
        Bars("Instructions by function", "count", top),
        Listing(["instructions", "function"], cells, notes=[note]),
    ]


FORMATS = [
    TextFormat(
        "cachegrind",
        "Cachegrind output",
        marks=["events:", " refs:"],
        read=_read,
        show=show_functions,
        kept=KEPT_FUNCTIONS,
    )
]
