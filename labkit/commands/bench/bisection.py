"""Which commit of a range to build next. Commits are numbered from 0, oldest first."""

from collections.abc import Callable, Collection
from itertools import pairwise

# A range this short is built whole, which also shows a change that was later undone.
SHORT_RANGE = 8
# Between two commits that work. After that many, the rest of them are taken to fail too.
MOST_BROKEN = 8

FEW_BROKEN = 3


def next_commit(
    count: int,
    working: Collection[int],
    broken: Collection[int],
    differ: Callable[[int, int], bool],
) -> int | None:
    """None once every pair of neighbours that `differ` has nothing left to try between them."""
    tried = {*working, *broken}
    for commit in range(count) if count <= SHORT_RANGE else (0, count - 1):
        if commit not in tried:
            return commit
    # -1 and `count` stand beyond the ends, for when the commit at an end does not work.
    gaps = pairwise([-1, *sorted(working), count])
    for older, newer in sorted(gaps, key=lambda gap: gap[0] - gap[1]):
        untried = [commit for commit in range(older + 1, newer) if commit not in tried]
        failed = sorted(commit for commit in broken if older < commit < newer)
        if not untried or len(failed) >= MOST_BROKEN:
            continue
        if older >= 0 and newer < count and not differ(older, newer):
            continue
        if len(failed) >= FEW_BROKEN:  # they come in runs, so look far from the known ones
            return sum(max(pairwise([older, *failed, newer]), key=lambda g: g[1] - g[0])) // 2
        if newer == count:
            return untried[-1]
        return untried[0] if older < 0 else untried[len(untried) // 2]
    return None
