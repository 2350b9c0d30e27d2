"""Ratios of counts that barely move, with ranges taken from how far they do move."""

import math
import statistics
from collections.abc import Collection

from labkit.measure.stats import FEWEST_ROUNDS, Comparison

# Odd, so that successive rounds also start the stack at different alignments.
_PADDING_STEP_BYTES = 331
_PADDINGS = 10
# A larger change is not "unchanged", however wide the spread that hides it.
_MOST_UNCHANGED = 1.05


def padding(round_: int) -> dict[str, str]:
    """A variable whose size differs by round: a count may depend on the environment's size."""
    return {"LABKIT_PADDING": "x" * (_PADDING_STEP_BYTES * (round_ % _PADDINGS))}


def spread(values: Collection[float]) -> float:
    """The largest over the smallest."""
    if min(values) == max(values):
        return 1.0
    return max(values) / min(values) if min(values) > 0 else math.inf


def is_unchanged(found: Comparison) -> bool:
    """Whether a count is the same within its spread."""
    is_close = 1 / _MOST_UNCHANGED <= found.ratio <= _MOST_UNCHANGED
    return is_close and found.has_interval and found.low <= 1 <= found.high and not found.caveat


def count_ratio(values: Collection[float], baseline: Collection[float]) -> Comparison:
    """The ratio of medians, give or take the whole spread of both sides.

    Counts jump between a few values, or do not move at all, so Student's t does not suit them.
    """
    rounds = min(len(values), len(baseline))
    if rounds == 0:
        return Comparison(math.nan, math.nan, math.nan, rounds)
    ours, theirs = statistics.median(values), statistics.median(baseline)
    ratio = spread([ours, theirs]) if theirs == 0 else ours / theirs
    margin = spread(values) * spread(baseline)
    if rounds < FEWEST_ROUNDS or math.isinf(margin):
        return Comparison(ratio, math.nan, math.nan, rounds)
    return Comparison(ratio, ratio / margin, ratio * margin, rounds)
