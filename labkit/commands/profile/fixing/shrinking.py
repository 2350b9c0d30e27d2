"""Which edits of a cure to try by themselves, so that few builds show which are needed."""

import math
from collections.abc import Collection, Sequence
from itertools import combinations, takewhile

from labkit.commands.profile.fixing.edits import Edit

_MOST_SETS_OF_A_SIZE = 2000
# A cure with one more edit is so much less likely.
_ONE_MORE = 0.4
# Even odds tell most, and a success also makes the patch smaller.
_BEST_CHANCE = 0.55


def next_to_try(
    edits: Sequence[Edit], failed: Collection[frozenset[Edit]], *, is_last: bool
) -> list[Edit]:
    """Some of `edits`, in their order. None if each is needed, given the sets that `failed`."""
    failures = [{at for at, edit in enumerate(edits) if edit in each} for each in failed]
    cures = _possible_cures(edits, failures)
    places = range(len(edits))
    likeliest = sorted(places, key=lambda at: -sum(w for cure, w in cures.items() if at in cure))
    choices = [set(places) - {at} for at in reversed(likeliest)]
    choices += [set(likeliest[:count]) for count in range(1, len(edits))]
    choices = [each for each in choices if each and not any(each <= other for other in failures)]
    total = sum(cures.values()) or 1

    def worth(kept: set[int]) -> float:
        chance = sum(weight for cure, weight in cures.items() if cure <= kept) / total
        return chance * (len(edits) - len(kept)) if is_last else -abs(chance - _BEST_CHANCE)

    return [edits[at] for at in sorted(max(choices, key=worth, default=set()))]


def _possible_cures(
    edits: Sequence[Edit], failures: Collection[set[int]]
) -> dict[frozenset[int], float]:
    """The small sets of places that may be all that is needed, each with its odds."""
    total = sum(each.promise for each in edits)
    odds = [_ONE_MORE * each.promise / total for each in edits]
    count = len(edits)
    sizes = takewhile(
        lambda size: math.comb(count, size) <= _MOST_SETS_OF_A_SIZE, range(1, count + 1)
    )
    sets = (frozenset(each) for size in sizes for each in combinations(range(count), size))
    return {
        each: math.factorial(len(each)) * math.prod(odds[at] for at in each)
        for each in sets
        if not any(each <= failure for failure in failures)
    }
