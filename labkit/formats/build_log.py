"""The lines in which `ghc --make`, and so Cabal and Stack, say what they compile and why."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from labkit.formats.reading import Reading

_START = re.compile(r"\[ *(\d{1,6}) of \d{1,6}\] (Compiling|Skipping) +([\w.']+(?:\[boot\])?)")
# The files are left out under -fhide-source-paths, and a reason may hold brackets of its own.
_REST = re.compile(r"(?:\[[^\] ]+\])? *(?:\( (.+?), .+? \))? *(?:\[(.+)\])?")
_COMPONENT = re.compile(
    r"\bBuilding (?:\w+ )?((?:library|executable|suite|benchmark)\b.*?)\.{2,3}$"
)
_LONGEST_LINE = 5000


class Progress(NamedTuple):
    """`reason` is empty where GHC gives none: in a first build, and before 9.4 for an edit."""

    number: int
    is_compiled: bool
    module: str
    file: str
    reason: str
    is_whole: bool


def progress_of(line: str) -> Progress | None:
    if " of " not in line or not (start := _START.search(line[:_LONGEST_LINE])):
        return None
    rest = _REST.fullmatch(line[start.end() : _LONGEST_LINE].rstrip())
    is_whole = bool(rest) and line.count("[", start.end()) == line.count("]", start.end())
    file, reason = rest.groups("") if rest and is_whole else ("", "")
    return Progress(int(start[1]), start[2] == "Compiling", start[3], file, reason, is_whole)


def is_for_splices(reason: str) -> bool:
    return reason == "TH" or "[TH]" in reason


def read_build_log(lines: Sequence[str]) -> list[Reading]:
    """One reading for the whole text. It has no times, since GHC prints none."""
    rows, component, damage, first_line = [], "", "", 0
    for number, line in enumerate(lines, start=1):
        if "Building " in line and (started := _COMPONENT.search(line[:_LONGEST_LINE])):
            component = started[1]
        elif (found := progress_of(line)) and found.is_compiled:
            first_line = first_line or number
            # With no end to its line, a name may be cut, or have lost its reason.
            if found.is_whole and (number < len(lines) or line.endswith(("]", ")"))):
                rows.append((found.module, found.reason, found.file, component))
            else:
                damage = damage or f"is cut or damaged at line {number}"
    if not rows:
        return []
    table = pd.DataFrame(rows, columns=["module", "reason", "file", "component"])
    return [Reading("build-log", {"rows": len(rows)}, {"rebuilt": table}, damage, first_line)]
