"""The runtime's own list of the flags that it got, which starts its file of statistics."""

import os
import re
from dataclasses import dataclass

# Each word is quoted as for a shell, except by old runtimes.
_WORD = re.compile(r"'((?:[^']|'\\'')*+)'|(\S+)")


@dataclass(frozen=True)
class ReceivedFlags:
    """Flags that the program `name` read `earlier` than labkit's, and `later`. The last wins."""

    name: str
    earlier: list[str]
    later: list[str]


def read_received_flags(statistics: str, ours: list[str]) -> ReceivedFlags | None:
    """None unless the runtime lists `ours`, together and in order."""
    command, _, rest = statistics.rpartition(" +RTS ")
    program = _WORD.match(command)
    listed = [_unquoted(word) for word in _WORD.finditer(rest.partition("\n")[0])]
    for start in reversed(range(len(listed))):
        end = start + len(ours)
        if program and listed[start:end] == ours:
            return ReceivedFlags(os.path.basename(_unquoted(program)), listed[:start], listed[end:])
    return None


def _unquoted(word: re.Match[str]) -> str:
    return word[2] or word[1].replace("'\\''", "'")
