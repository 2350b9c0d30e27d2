"""Ratios between variants, with 95% intervals, from values paired by round."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from labkit.changes import format_change
from labkit.units import format_ratio

CONFIDENCE = 0.95
FEWEST_ROUNDS = 3
# A benchmark that may be given more rounds is looked at this often at most.
MOST_LOOKS = 7

_FEWEST_PLANNED = 6  # a pilot of three can understate the noise by far
_FIRST_LOOKS_SHARE = 0.8
_HALVINGS = 52  # the bits of a float


@dataclass(frozen=True)
class Comparison:
    """A variant over its baseline. What the data cannot give is NaN.

    `caveat` says why it must feed no verdict, if it must not. One that `is_biased` has no
    direction, wherever its interval lies. `kind` says in which words it is told, if in any.
    """

    ratio: float
    low: float
    high: float
    rounds: int
    exact: bool = False
    caveat: str = ""
    is_biased: bool = False
    kind: str = ""

    def __str__(self) -> str:
        bounds = (self.low, self.high) if self.has_interval else (math.nan, math.nan)
        if not self.kind:
            return format_ratio(self.ratio, *bounds)
        return format_change(self.ratio, self.kind, *bounds)

    @property
    def estimate(self) -> str:
        """Without the interval."""
        return str(replace(self, low=math.nan, high=math.nan))

    def of(self, kind: str) -> "Comparison":
        return replace(self, kind=kind)

    @property
    def has_interval(self) -> bool:
        return not math.isnan(self.low) and (self.exact or self.rounds >= FEWEST_ROUNDS)

    @property
    def direction(self) -> int:
        """-1 or 1 where the interval is clear of 1 on that side; 0 for "cannot tell"."""
        if not self.has_interval or self.is_biased:
            return 0
        return -1 if self.high < 1 else 1 if self.low > 1 else 0

    def in_words(self, lower: str, undecided: str, higher: str) -> str:
        return (lower, undecided, higher)[self.direction + 1]


def paired_ratio(
    values: Sequence[float],
    baseline: Sequence[float],
    *,
    exact: bool = False,
    confidence: float = CONFIDENCE,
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
    pairs = zip(values, baseline, strict=True)
    logs = [math.log(ours) - math.log(theirs) for ours, theirs in pairs]
    centre, margin = statistics.fmean(logs), math.nan
    if rounds > 1:
        variance = math.fsum((each - centre) ** 2 for each in logs) / (rounds - 1)
        margin = t_quantile(rounds - 1, confidence) * math.sqrt(variance / rounds)
    return Comparison(
        math.exp(centre), math.exp(centre - margin), math.exp(centre + margin), rounds
    )


def ratio_by_round(
    values: Mapping[int, float],
    baseline: Mapping[int, float],
    *,
    exact: bool = False,
    confidence: float = CONFIDENCE,
) -> Comparison:
    """`paired_ratio` of the rounds that both have."""
    rounds = sorted(values.keys() & baseline.keys())
    ours, theirs = [values[r] for r in rounds], [baseline[r] for r in rounds]
    return paired_ratio(ours, theirs, exact=exact, confidence=confidence)


def mean_by_round(
    pairs: Sequence[tuple[Mapping[int, float], Mapping[int, float]]],
) -> Comparison:
    """Of several benchmarks' values and baselines: the geometric mean of their ratios."""
    ratios = [quotients(*pair) for pair in pairs]
    rounds = sorted(set.intersection(*map(set, ratios))) if ratios else []
    means = [math.prod(each[n] for each in ratios) ** (1 / len(ratios)) for n in rounds]
    return paired_ratio(means, [1.0] * len(means))


def rounds_to_decide(pilot: Comparison, smallest_change: float, *, most: int) -> int:
    """For fresh rounds whose interval should reach half way from the pilot's ratio to 1.

    No change under `smallest_change` is chased. Since the number is fixed before those rounds, and
    the pilot's own are not used again, their interval needs no correction.
    """
    if not pilot.has_interval:
        return min(FEWEST_ROUNDS, most)
    margin = math.log(pilot.high / pilot.ratio)
    spread = margin * math.sqrt(pilot.rounds) / t_quantile(pilot.rounds - 1)
    wanted = max(abs(math.log(pilot.ratio)), math.log1p(smallest_change)) / 2
    counts = range(_FEWEST_PLANNED, most)
    return next((n for n in counts if t_quantile(n - 1) * spread / math.sqrt(n) <= wanted), most)


def share_of_error(looks: int) -> float:
    """The part of an error rate that the latest of `looks` may spend; all of it where none is made.

    The shares of all possible looks add up to 1, so an interval holds wherever a run stops.
    """
    if looks == 0:
        return 1
    return _FIRST_LOOKS_SHARE if looks == 1 else (1 - _FIRST_LOOKS_SHARE) / (MOST_LOOKS - 1)


def confidence_at(looks: int) -> float:
    """What one look's interval needs, for `CONFIDENCE` over all of them."""
    return 1 - (1 - CONFIDENCE) * share_of_error(looks)


def allowing_for_failures(
    found: Comparison, variant: str, baseline: str, *, worse: int = 1
) -> Comparison:
    """The rounds that a side survived flatter it, so they can only show that it is the worse.

    `variant` and `baseline` say how each failed, if it did. `worse` is that direction of a ratio.
    """
    for failure, safe_direction in ((variant, worse), (baseline, -worse)):
        if failure and found.has_interval and found.direction != safe_direction:
            return replace(found, caveat=found.caveat or failure, is_biased=True)
    return found


def quotients(values: Mapping[int, float], divisors: Mapping[int, float]) -> dict[int, float]:
    """Round by round, for a figure that is derived from two metrics."""
    return {
        round_: value / divisors[round_] for round_, value in values.items() if divisors.get(round_)
    }


@cache
def t_quantile(freedom: int, confidence: float = CONFIDENCE) -> float:
    """The t within which Student's distribution has `confidence` of its weight.

    SciPy has this, but takes longer to load than a short comparison takes to run.
    """
    low, high = 0.0, math.pi / 2
    for _ in range(_HALVINGS):
        angle = (low + high) / 2
        low, high = (angle, high) if _t_weight(angle, freedom) < confidence else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _t_weight(angle: float, freedom: int) -> float:
    """The weight within t = sqrt(freedom) tan(angle): Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    sine, cosine = math.sin(angle), math.cos(angle)
    is_odd = freedom % 2 == 1
    total, term = 0.0, cosine if is_odd else 1.0
    for power in range(freedom % 2, freedom - 1, 2):
        total += term
        term *= cosine**2 * (power + 1) / (power + 2)
    return (angle + sine * total) * 2 / math.pi if is_odd else sine * total


def _divide(value: float, baseline: float) -> float:
    return value / baseline if baseline else math.inf
