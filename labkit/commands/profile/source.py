"""The user's own source, at the positions that a profile names."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from labkit.commands.profile.target import Target
from labkit.files import start_of

_POSITION = re.compile(r"(.+?):\(?(\d+)(?:[:,].*)?")
_CONTEXT_LINES, _MOST_PLACES, _LONGEST_LINE = 3, 40, 200


def file_and_line(source: str) -> tuple[str, int] | None:
    """Of `Main.hs:12:7-19` or `Main.hs:(12,7)-(14,3)`."""
    found = _POSITION.fullmatch(source)
    return (found[1].removeprefix("./"), int(found[2])) if found else None


class Sources:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._lines: dict[str, list[str]] = {}

    def lines(self, file: str) -> list[str]:
        """Empty for a file that is not the user's."""
        if file not in self._lines:
            path = self._find(file)
            self._lines[file] = start_of(path).removesuffix("\n").split("\n") if path else []
        return self._lines[file]

    def text_at(self, source: str) -> str:
        file, line = file_and_line(source) or ("", 0)
        return "".join(self.lines(file)[line - 1 : line]).strip()[:_LONGEST_LINE] if line else ""

    def is_own(self, source: str) -> bool:
        place = file_and_line(source)
        return bool(place and self.lines(place[0]))

    def annotated(self, amounts: Mapping[tuple[str, int], float]) -> pd.DataFrame:
        """`file, line, text, amount` around the lines that have most."""
        largest = sorted(amounts, key=lambda place: -amounts[place])[:_MOST_PLACES]
        around = range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)
        shown = sorted({(file, line + step) for file, line in largest for step in around})
        rows = [
            (
                file,
                line,
                self.lines(file)[line - 1].rstrip()[:_LONGEST_LINE],
                amounts.get((file, line), 0),
            )
            for file, line in shown
            if 1 <= line <= len(self.lines(file))
        ]
        return pd.DataFrame(rows, columns=["file", "line", "text", "amount"])

    def _find(self, file: str) -> Path | None:
        """A package's paths start from its own folder, which may be below the project's."""
        if not file.endswith((".hs", ".lhs", ".hsc")):
            return None
        if not self._target.project:
            return Path(file) if os.path.isfile(file) else None
        snapshot = self._target.project.snapshot
        if file in snapshot.files:
            return snapshot.files[file].source
        below = [name for name in snapshot.files if name.endswith(f"/{file}")]
        return snapshot.files[below[0]].source if len(below) == 1 else None
