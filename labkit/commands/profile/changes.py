"""What grew and what shrank between two profiles."""

from collections.abc import Iterable
from dataclasses import dataclass

from labkit.commands.profile.facts import Cost, Holding, Profiles
from labkit.commands.profile.source import file_and_line

_MOST_CHANGES, _SMALLEST_SHARE = 10, 0.005


@dataclass(frozen=True)
class Change:
    place: str
    before: float
    after: float


def heap_changes(before: Profiles, after: Profiles) -> list[Change]:
    if before.peak_bytes is None or after.peak_bytes is None:
        return []
    old, new = (_summed((each, each.peak_bytes) for each in side.heap) for side in (before, after))
    return _largest(old, new)


def time_changes(before: Profiles, after: Profiles) -> list[Change]:
    """In ticks or instructions, since one place's share also moves when another's cost does."""
    if not before.work or not after.work or before.work_unit != after.work_unit:
        return []
    old, new = (
        _summed((each, each.share * (side.work or 0)) for each in side.time)
        for side in (before, after)
    )
    return _largest(old, new)


def _summed(amounts: Iterable[tuple[Holding | Cost, float]]) -> dict[str, float]:
    """By definition and not by line, since a fix moves lines and changes their text."""
    sums: dict[str, float] = {}
    for each, amount in amounts:
        if place := file_and_line(each.source):
            name = f"{each.name} in {place[0]}"
        else:
            name = f"{each.holds} from {each.name}" if isinstance(each, Holding) else each.name
        sums[name] = sums.get(name, 0) + amount
    return sums


def _largest(old: dict[str, float], new: dict[str, float]) -> list[Change]:
    least = _SMALLEST_SHARE * max(sum(old.values()), sum(new.values()))
    changes = [Change(place, old.get(place, 0), new.get(place, 0)) for place in old | new]
    moved = [each for each in changes if abs(each.after - each.before) > least]
    return sorted(moved, key=lambda each: -abs(each.after - each.before))[:_MOST_CHANGES]
