"""What a format shows of a run, as plain data. A terminal prints listings; a report draws all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Listing:
    """A report has every row. A terminal has only the first `printed`, if that is given."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    notes: Sequence[str] = ()
    folded: bool = False
    printed: int | None = None


@dataclass(frozen=True)
class Bars:
    """A label and its value for each bar, largest first."""

    title: str
    unit: str
    bars: Sequence[tuple[str, float]]


@dataclass(frozen=True)
class Timings:
    """A label and its repeated times, in seconds, for each thing timed."""

    title: str
    times_s: Sequence[tuple[str, Sequence[float]]]
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Ratios:
    """A benchmark, a variant and its ratio of times for each point. None has an interval."""

    title: str
    axis_title: str
    ratios: Sequence[tuple[str, str, float]]
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Flame:
    """Each frame has its `depth`, `start`, `end`, `name` and `source`."""

    title: str
    frames: Sequence[Mapping[str, object]]


View = Listing | Bars | Timings | Ratios | Flame


def shortened(name: str, longest: int = 90) -> str:
    half = longest // 2
    if len(name) <= longest:
        return name
    return f"{name[:half]}\N{HORIZONTAL ELLIPSIS}{name[1 - half :]}"


def only_the_first(shown: int, total: float, things: str) -> list[str]:
    """A note, if some are left out."""
    return (
        [f"Only the first {shown:,} of {total:,.0f} {things} are shown."] if total > shown else []
    )
