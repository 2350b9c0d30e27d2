"""The file that `valgrind --tool=cachegrind` writes, and the totals that it prints."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from labkit.formats.reading import Reading, UnreadableError, filled

_COLUMNS = {"function": "str", "instructions": "int64"}
_COUNTS = re.compile(r"(?:\d{1,18}|\.)(?:\s+(?:\d{1,18}|\.))*+")
_PRINTED = re.compile(r"(==\d{1,10}==) +(?:I +refs: +(\d{1,3}(?:,\d{3}){0,5})$|Command: (.*))")


@dataclass
class _Profile:
    line: int
    command: str
    column: int
    totals: Counter[str] = field(default_factory=Counter)
    last_line: int = 0
    stated: int | None = None
    is_open: bool = True


def read_cachegrind_files(lines: Sequence[str]) -> list[Reading]:
    profiles: list[_Profile] = []
    command = function = ""
    for number, line in enumerate(lines, start=1):
        if line.startswith(("creator: callgrind", "# callgrind format")):
            raise UnreadableError("is Callgrind's. Profile with --tool=cachegrind instead.")
        if line.startswith("cmd: "):
            command = line.removeprefix("cmd: ")
        elif line.startswith("events:") and "Ir" in line.split():
            profiles.append(_Profile(number, command, line.split().index("Ir"), last_line=number))
        elif line and profiles and (profile := profiles[-1]).is_open:
            counts = line.removeprefix("summary:").strip()
            if line.startswith("fn="):
                function = line.removeprefix("fn=")
            elif line.startswith(("fl=", "fi=", "fe=", "#")):
                pass
            elif not _COUNTS.fullmatch(counts):
                profile.is_open = False
                continue
            elif counts != line:
                profile.stated, profile.is_open = _count(counts, profile.column - 1), False
            elif number < len(lines):  # with no end to its line, the last count may be cut
                profile.totals[function] += _count(counts, profile.column)
            profile.last_line = number
    return list(map(_reading, profiles))


def _count(counts: str, column: int) -> int:
    # Trailing zeros may be left out, and any zero written as a dot.
    return sum(int(count) for count in counts.split()[column : column + 1] if count != ".")


def _reading(profile: _Profile) -> Reading:
    functions = pd.DataFrame(profile.totals.most_common(), columns=list(_COLUMNS))
    figures: dict[str, float] = {}
    damage = ""
    if profile.stated is None or profile.stated < profile.totals.total():
        damage = f"is cut or damaged after line {profile.last_line}"
    else:
        figures["instructions"] = profile.stated
        if profile.stated > profile.totals.total():
            damage = f"the counts before line {profile.last_line} fall short of its summary"
    tables = filled(functions=functions)
    return Reading("cachegrind", figures, tables, damage, profile.line, profile.command)


def read_cachegrind_totals(lines: Sequence[str]) -> list[Reading]:
    readings = []
    commands: dict[str, str] = {}
    for number, line in enumerate(lines, start=1):
        if "==" in line and (found := _PRINTED.search(line)):
            process, count, command = found.groups()
            if count:
                figures: dict[str, float] = {"instructions": int(count.replace(",", ""))}
                command = commands.get(process, "")
                readings.append(Reading("cachegrind", figures, line=number, command=command))
            commands[process] = command
    return readings


def read_cachegrind(text: str) -> pd.DataFrame:
    """A row per function, largest first: `function, instructions`, summed over files and lines."""
    empty = pd.DataFrame(columns=list(_COLUMNS)).astype(_COLUMNS)
    found = read_cachegrind_files(text.split("\n"))
    return found[0].tables.get("functions", empty) if found else empty
