"""Ratios between variants, with 95% intervals, from values paired by round."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from labkit.units import format_ratio

CONFIDENCE = 0.95
FEWEST_ROUNDS = 3


@dataclass(frozen=True)
class Comparison:
    """A variant over its baseline. What the data cannot give is NaN.

    `caveat` says why it must feed no verdict, if it must not.
    """

    ratio: float
    low: float
    high: float
    rounds: int
    exact: bool = False
    caveat: str = ""

    def __str__(self) -> str:
        return format_ratio(self.ratio, self.low, self.high)

    @property
    def has_interval(self) -> bool:
        return not math.isnan(self.low) and (self.exact or self.rounds >= FEWEST_ROUNDS)

    @property
    def direction(self) -> int:
        """-1 or 1 where the interval is clear of 1 on that side; 0 for "cannot tell"."""
        if not self.has_interval:
            return 0
        return -1 if self.high < 1 else 1 if self.low > 1 else 0

    def in_words(self, lower: str, undecided: str, higher: str) -> str:
        return (lower, undecided, higher)[self.direction + 1]

    @property
    def speed(self) -> str:
        """For a ratio of times, in a sentence."""
        return self.in_words("faster", "not clearly faster or slower", "slower")


def paired_ratio(
    values: Sequence[float], baseline: Sequence[float], *, exact: bool = False
) -> Comparison:
    """The geometric mean of the per-round ratios, with Student's t interval on their logarithms.

    Drift cancels within a pair. Equal variants in a random order give log ratios that are
    symmetric about 0 however skewed the noise, which is what keeps the t interval honest.
    """
    rounds = len(values)
    if exact and len(set(values)) == len(set(baseline)) == 1:
        ratio = 1.0 if values[0] == baseline[0] else _divide(values[0], baseline[0])
        return Comparison(ratio, ratio, ratio, rounds, exact=True)
    if rounds == 0 or min(*values, *baseline) <= 0:
        return Comparison(math.nan, math.nan, math.nan, rounds)
    logs = np.log(values) - np.log(baseline)
    centre, margin = float(logs.mean()), math.nan
    if rounds > 1:
        quantile = stdtrit(rounds - 1, (1 + CONFIDENCE) / 2)
        margin = float(quantile * logs.std(ddof=1) / math.sqrt(rounds))
    return Comparison(
        math.exp(centre), math.exp(centre - margin), math.exp(centre + margin), rounds
    )


def _divide(value: float, baseline: float) -> float:
    return value / baseline if baseline else math.inf
