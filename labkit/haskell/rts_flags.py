"""RTS flags as the runtime reads them: their sizes, and which of several wins."""

import math
import re
from collections.abc import Iterable, Sequence

_SIZE = re.compile(r"(\d{1,15}(?:\.\d{1,9})?) ?(?:([kmg])(?:i?b)?)?", re.I)
_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30}
_KNOB = re.compile(r"-(N|qg|qn|qb|A|n|O|F|H|I)(?![a-zA-Z])")
_COLLECTORS = ("-c", "-xn", "--nonmoving-gc", "--copying-gc")
_ORDER = ("N", "qg", "qn", "qb", "A", "n", "O", "F", "H", "I", "collector")

Flags = tuple[str, ...]


def size_bytes(text: str) -> int | None:
    """A size such as `64m`. As in the runtime, every unit is binary."""
    found = _SIZE.fullmatch(text.strip())
    return round(float(found[1]) * _UNITS[(found[2] or "").lower()]) if found else None


def size_text(count: float) -> str:
    """The power of two at or above `count`, as the runtime takes it."""
    rounded = 2 ** math.ceil(math.log2(max(count, _UNITS["k"])))
    unit = max((name for name in _UNITS if _UNITS[name] <= rounded), key=_UNITS.__getitem__)
    return f"{rounded // _UNITS[unit]}{unit}"


def knob_of(flag: str) -> str | None:
    """What a flag of the collector sets, such as "A" for `-A8m`. None for any other flag."""
    if flag in _COLLECTORS:
        return "collector"
    return found[1] if (found := _KNOB.match(flag)) else None


def by_knob(flags: Iterable[str]) -> dict[str, str]:
    """The flag in force for each knob: the last."""
    return {knob: flag for flag in flags if (knob := knob_of(flag))}


def in_force(flags: Iterable[str]) -> Flags:
    """The collector's flags that no later one overrides, in one fixed order."""
    knobs = by_knob(flags)
    return tuple(knobs[knob] for knob in _ORDER if knob in knobs)


def rts_words(argv: Sequence[str]) -> list[str]:
    """The words of a command line that the runtime takes for itself."""
    words, is_ours = [], False
    for word in argv:
        if word == "--RTS":
            break
        if word in ("+RTS", "-RTS"):
            is_ours = word == "+RTS"
        elif is_ours:
            words.append(word)
    return words


def nursery_bytes(flags: Iterable[str], version: tuple[int, ...]) -> int:
    """For each capability."""
    default = 2**22 if version >= (9, 2) else 2**20 if version >= (8, 2) else 2**19
    return size_bytes(by_knob(flags).get("A", "").removeprefix("-A")) or default
