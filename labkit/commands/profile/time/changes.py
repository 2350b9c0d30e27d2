"""What time and allocation did between two profiles."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import pandas as pd

from labkit.commands.profile.changes import largest_changes, place_of
from labkit.commands.profile.time.facts import SECONDS, Cost, TimeProfile
from labkit.formats.views import Listing
from labkit.haskell.sampler.chance import standard_error

_MILLISECONDS = 1000
_LEAST_ERRORS = 2


def are_comparable(before: TimeProfile, after: TimeProfile) -> bool:
    return bool(before.work and after.work) and before.work_unit == after.work_unit


def change_listings(before: TimeProfile, after: TimeProfile) -> list[Listing]:
    """Not in shares, since one place's share also moves when another's cost does."""
    if not are_comparable(before, after):
        return []
    sides = (before, after)
    old, new = (_amounts(side, _work(side), lambda each: each.charged_share) for side in sides)
    size = max(_sample_size(_work(side), side.stacked.samples) for side in sides)
    listings = [_beyond_chance(old, new, size, "count", _unit(after))]
    old, new = (_amounts(side, _work(side), _share_below) for side in sides)
    listings.append(_beyond_chance(old, new, size, "count", f"{_unit(after)} in its callees"))
    if all(side.stacked.allocated_bytes for side in sides):
        old, new = (
            _amounts(side, side.stacked.allocated_bytes, lambda each: each.allocation_share or 0)
            for side in sides
        )
        stacked = (before.stacked, after.stacked)
        size = max(_sample_size(each.allocated_bytes, each.allocation_samples) for each in stacked)
        listings.append(_beyond_chance(old, new, size, "bytes", "allocation"))
    return [each for each in listings if each.rows]


def flame_changes(before: TimeProfile, after: TimeProfile) -> pd.DataFrame:
    """The later flame graph, with the amount of each stack `before` and `after`."""
    if not (are_comparable(before, after) and before.stacked.flame and after.stacked.flame):
        return pd.DataFrame()
    earlier = dict(_by_path(before))
    paths, amounts = zip(*_by_path(after), strict=True)
    frames = pd.DataFrame([each.model_dump() for each in after.stacked.flame])
    frames.attrs["unit"] = _unit(after)
    return frames.assign(before=[earlier.get(path, 0) for path in paths], after=amounts)


def _share_below(cost: Cost) -> float:
    """Of the user's functions that one of theirs calls."""
    if cost.total_share is None or cost.share_with_libraries is None:
        return 0
    return max(cost.total_share - cost.share_with_libraries, 0)


def _by_path(profile: TimeProfile) -> Iterator[tuple[tuple[str, ...], float]]:
    path: list[str] = []
    for frame in profile.stacked.flame:
        path[frame.depth :] = [frame.name]
        yield tuple(path), (frame.end - frame.start) * _work(profile)


def _work(profile: TimeProfile) -> float:
    return (profile.work or 0) * (_MILLISECONDS if profile.work_unit == SECONDS else 1)


def _unit(profile: TimeProfile) -> str:
    return "milliseconds" if profile.work_unit == SECONDS else profile.work_unit


def _sample_size(whole: float, samples: float) -> float:
    """0 for an exact count."""
    return whole / samples if samples else 0


def _amounts(
    profile: TimeProfile, whole: float, share_of: Callable[[Cost], float]
) -> defaultdict[str, float]:
    amounts = defaultdict[str, float](float)
    for each in profile.time:
        amounts[place_of(each.name, each.source)] += share_of(each) * whole
    return amounts


def _beyond_chance(
    old: defaultdict[str, float], new: defaultdict[str, float], size: float, unit: str, what: str
) -> Listing:
    for place in old | new:
        error = standard_error(old[place], new[place], size)
        if abs(new[place] - old[place]) <= _LEAST_ERRORS * error:
            old[place] = new[place]
    return largest_changes(old.items(), new.items(), unit, what)
