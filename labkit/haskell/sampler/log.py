"""Read what the sampler wrote. `recorder/sampler.h` has the format."""

import os
import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

_MAGIC = b"labkit samples 1"
_HEADER = struct.Struct("<HHIQQQ")
_WORD_BYTES = 8


class Kind(IntEnum):
    OBJECT = 0
    PROGRAM = 1
    RUNTIME = 2
    COLLECTOR = 3
    WAITING = 4
    ALLOCATION = 5


class Loaded(NamedTuple):
    """A program or library, with code from `start` to `end`. Its own addresses lack `base`.

    `file_offset` is that of `start`.
    """

    path: Path
    base: int
    start: int
    end: int
    file_offset: int


class Sample(NamedTuple):
    """`running` is an instruction, and `caller` is where C code will return to. Either may be 0.

    `frames` are info pointers, innermost first. A collector's has just that of what it copied.
    """

    kind: Kind
    is_whole: bool
    running: int
    caller: int
    frames: tuple[int, ...]


@dataclass
class Log:
    """Of one process, whose program is the first of `objects`. `weights` are in ns or bytes."""

    objects: list[Loaded] = field(default_factory=list)
    counts: Counter[Sample] = field(default_factory=Counter)
    weights: Counter[Sample] = field(default_factory=Counter)


def read_logs(folder: Path) -> list[Log]:
    logs = (_read(path.read_bytes()) for path in sorted(folder.glob("*.samples")))
    return [log for log in logs if log.objects]


def _read(content: bytes) -> Log:
    log = Log()
    for (kind, is_whole, count, weight, running, caller), words in _records(content):
        if kind == Kind.OBJECT:
            offset = int.from_bytes(words[:_WORD_BYTES], "little")
            path = Path(os.fsdecode(words[_WORD_BYTES:].rstrip(b"\0")))
            log.objects.append(Loaded(path, weight, running, caller, offset))
        else:
            frames = struct.unpack(f"<{count}Q", words)
            sample = Sample(Kind(kind), bool(is_whole), running, caller, frames)
            log.counts[sample] += 1
            log.weights[sample] += weight
    return log


def _records(content: bytes) -> Iterator[tuple[tuple[int, ...], bytes]]:
    """A full disk may have cut the last one short."""
    start = len(_MAGIC) if content.startswith(_MAGIC) else len(content)
    while start + _HEADER.size <= len(content):
        header = _HEADER.unpack_from(content, start)
        kind, _, count = header[:3]
        start += _HEADER.size + count * _WORD_BYTES
        if start > len(content) or kind > Kind.ALLOCATION:
            return
        yield header, content[start - count * _WORD_BYTES : start]
