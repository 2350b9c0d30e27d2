"""Progress on standard error: a bar in a terminal, and now and then a plain line anywhere else."""

import sys
from typing import Any, NoReturn

from tqdm import tqdm

_LINE = "{desc}: {percentage:.0f}%, {n_fmt}/{total_fmt} [{elapsed}<{remaining}, {rate_fmt}]"
_SECONDS_BETWEEN_LINES = 5


class _Lines:
    """Takes what tqdm would draw over the last bar, and prints it below."""

    def __init__(self) -> None:
        self._last = ""

    def write(self, text: str) -> None:
        if (line := text.strip()) and line != self._last:
            self._last = line
            print(line, file=sys.stderr, flush=True)

    def flush(self) -> None:
        pass


def progress(subject: str, total: int, **options: Any) -> "tqdm[NoReturn]":
    """`options` are tqdm's."""
    if not sys.stderr.isatty():
        options |= {
            "file": _Lines(),
            "bar_format": _LINE,
            "mininterval": _SECONDS_BETWEEN_LINES,
            "position": 0,
        }
    return tqdm(desc=subject, total=total, **options)
