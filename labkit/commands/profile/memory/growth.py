"""Whether a series of censuses grows."""

from itertools import pairwise

import numpy as np

from labkit.formats.columns import Array

FEWEST_CENSUSES = 6
SMALLEST_GROWTH_BYTES = 4 * 2**20

_STAGES = 4
_SMALLEST_STEP, _REFILLED, _NEAR_TOP = 0.05, 0.75, 0.98
# The rise takes at least this share of the time until the fall, or of a third of the run.
_SHORTEST_RISE, _EARLIEST_FALL = 0.25, 1 / 3


def grows(sizes: Array, progress: Array) -> bool:
    """Whether what stays until the peak rises in every quarter of the way there.

    `progress` is the share of the program's own time that has passed at each census. The peak may
    come early, since a leak often ends in a long evaluation of what it has built up. A heap that is
    filled and emptied over and over, or filled at the start and then used, does not grow.
    """
    if len(sizes) < FEWEST_CENSUSES:
        return False
    # The first census near the top, since noise decides which one of a plateau is highest.
    peak = int((sizes >= _NEAR_TOP * sizes.max()).argmax())
    fallen = progress[peak:][sizes[peak:] < _NEAR_TOP * sizes.max()]
    held_until = max(fallen[0], _EARLIEST_FALL) if len(fallen) else 1
    if peak + 1 < _STAGES or progress[peak] < _SHORTEST_RISE * held_until:
        return False
    emptied = np.maximum.accumulate(sizes[peak:] < sizes.max() / 2)
    if (sizes[peak:][emptied] >= _REFILLED * sizes.max()).any():
        return False
    stays = np.append(0, np.minimum.accumulate(sizes[peak::-1])[::-1])
    stages = [stays[round((peak + 1) * stage / _STAGES)] for stage in range(_STAGES + 1)]
    steps = [after - before for before, after in pairwise(stages)]
    return bool(
        min(steps) >= _SMALLEST_STEP * sizes[peak] and sum(steps[1:]) >= SMALLEST_GROWTH_BYTES
    )
