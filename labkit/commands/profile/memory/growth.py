"""Whether an amount grows over a run."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

SMALLEST_GROWTH_BYTES = 4 * 2**20

_STAGES = 4
_SMALLEST_STEP, _REFILLED, _NEAR_TOP = 0.05, 0.75, 0.95
# The rise takes at least this share of the time until the fall, or of a third of the run.
_SHORTEST_RISE, _EARLIEST_FALL = 0.25, 1 / 3


def grown_until(amounts: Sequence[float], times: Sequence[float]) -> float | None:
    """The time of its peak, if what stays until then rises in every quarter of the way there.

    `times` are shares of the run. The peak may come early, since a leak often ends
    in a long evaluation of what it has built up. A heap that is filled and emptied over and over,
    or filled at the start and then used, does not grow.
    """
    sizes, progress = np.append(0, amounts), np.append(0, times)
    # The first moment near the top, since noise decides which one of a plateau is highest.
    peak = int((sizes >= _NEAR_TOP * sizes.max()).argmax())
    stays = np.minimum.accumulate(sizes[peak::-1])[::-1]
    start = int(np.flatnonzero(stays == 0)[-1])
    fallen = progress[peak:][sizes[peak:] < _NEAR_TOP * sizes.max()]
    held_until = max(fallen[0], _EARLIEST_FALL) if len(fallen) else 1
    if peak - start < _STAGES or progress[peak] - progress[start] < _SHORTEST_RISE * (
        held_until - progress[start]
    ):
        return None
    emptied = np.maximum.accumulate(sizes[peak:] < sizes.max() / 2)
    was_full = np.maximum.accumulate(sizes[:peak] >= _REFILLED * sizes.max())
    if (sizes[peak:][emptied] >= _REFILLED * sizes.max()).any():
        return None
    if (sizes[:peak][was_full] < sizes.max() / 2).any():
        return None
    moments = np.linspace(progress[start], progress[peak], _STAGES + 1)
    steps = [b - a for a, b in pairwise(np.interp(moments, progress[: peak + 1], stays))]
    if min(steps) < _SMALLEST_STEP * sizes[peak] or sum(steps[1:]) < SMALLEST_GROWTH_BYTES:
        return None
    return float(progress[peak])
