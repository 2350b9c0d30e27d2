"""`--fail-over`: limits on how much worse a variant may be than the first."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from labkit.charts.text import printable
from labkit.errors import InputError, LimitError, MeasurementError, UndecidedError
from labkit.measure.parameters import option
from labkit.measure.stats import CONFIDENCE, Comparison, paired_ratio, share_of_error
from labkit.units import counted

METRIC_NAMES = ("time", "cpu", "rss", "allocated", "residency", "instructions", "build")

# The chance that any figure of a gate is called over a limit that it is not over.
FALSE_ALARMS = 0.01

_LIMIT = re.compile(r"\s*(\w+)\s*=\s*\+?(\d{1,9}(?:\.\d*)?|\.\d+)\s*%?\s*")


def fail_over_option() -> Any:
    meaning = "fail if a metric is that much worse than the first's, as in time=5"
    return option([], meaning, metavar="METRIC=PERCENT")


def parse_limits(given: Sequence[str], measurable: Collection[str]) -> dict[str, float]:
    """Percentages by metric. Of two limits on one metric, the stricter holds."""
    limits: dict[str, float] = {}
    for text in given:
        if not (found := _LIMIT.fullmatch(text)):
            raise InputError(f"{text!r} is not a limit. Give METRIC=PERCENT, such as time=5.")
        metric = found[1].lower()
        if metric not in measurable:
            raise InputError(
                f"{found[1]!r} is not measured here. Put the limit on: {', '.join(measurable)}."
            )
        limits[metric] = min(float(found[2]), limits.get(metric, math.inf))
    return limits


@dataclass(frozen=True)
class Gated:
    """One figure of one variant over the first's. `found` is None if it was not measured.

    A figure that is taken in rounds has its `ratios` by round, and the `looks` of its `benchmark`.
    With a `fault`, such as a failed trial, it cannot pass.
    """

    subject: str
    metric: str
    found: Comparison | None
    ratios: Mapping[int, float] = field(default_factory=dict)
    benchmark: str = ""
    looks: Sequence[int] = ()
    fault: str = ""

    def over_rounds(self, last: float = math.inf, confidence: float = CONFIDENCE) -> Comparison:
        ratios = [ratio for round_, ratio in self.ratios.items() if round_ <= last]
        return paired_ratio(ratios, [1.0] * len(ratios), confidence=confidence)

    def among(self, rows: int) -> Comparison:
        """With the interval that it needs as one of `rows` figures, looked at many times."""
        error = FALSE_ALARMS * share_of_error(len(self.looks)) / rows
        return self.over_rounds(confidence=1 - 2 * error)  # only one side can raise an alarm


@dataclass(frozen=True)
class Gate:
    """Sentences on the figures that are surely `over` their limits, `undecided` with an estimate
    that is over, `unmeasured`, or `unclear` with an estimate that is within."""

    limits: Mapping[str, float]
    over: Sequence[str] = ()
    undecided: Sequence[str] = ()
    unmeasured: Sequence[str] = ()
    unclear: Sequence[str] = ()

    def sentences(self) -> list[str]:
        said = [*self.over, *self.unmeasured, *self.undecided, *self.unclear]
        if said or not self.limits:
            return said
        limits = ", ".join(f"{metric} {percent:g}%" for metric, percent in self.limits.items())
        return [f"Within every limit: {limits}."]

    def require_within(self) -> None:
        if self.over:
            raise LimitError("\n".join(map(printable, self.over)))
        if self.unmeasured:
            raise MeasurementError("\n".join(map(printable, self.unmeasured)))
        if self.undecided:
            raise UndecidedError("\n".join(map(printable, self.undecided)))


def most_ratio(percent: float) -> float:
    return 1 + percent / 100


def judge(limits: Mapping[str, float], figures: Iterable[Gated]) -> Gate:
    """A figure passes only if its estimate is within the limit."""
    rows = [each for each in figures if each.metric in limits]
    over, undecided, unmeasured, unclear = [], [], [], []
    for row in rows:
        subject, found, percent = row.subject, row.found, limits[row.metric]
        limit, most = f"the limit of {percent:g}% on {row.metric}", most_ratio(percent)
        if found is None or not found.has_interval or found.caveat:
            why = row.fault or (found and found.caveat) or "it was not measured, or too seldom"
            unmeasured.append(f"Cannot hold {subject} to {limit}: {why}.")
            continue
        wide = _widened(found, row.among(len(rows)))
        if wide.low > most:
            over.append(f"{subject} is over {limit}: {found}.")
        elif row.fault:
            unmeasured.append(f"Cannot hold {subject} to {limit}: {row.fault}.")
        elif found.ratio > most:
            rounds = f" after {counted(len(row.ratios), 'round')}" if row.ratios else ""
            undecided.append(f"{subject} seems over {limit}, but that is not sure{rounds}: {wide}.")
        elif found.high > most:
            unclear.append(f"{subject} seems within {limit}, but not surely: {found}.")
    return Gate(limits, over, undecided, unmeasured, unclear)


def _widened(found: Comparison, other: Comparison) -> Comparison:
    if not other.has_interval:
        return found
    return replace(found, low=min(found.low, other.low), high=max(found.high, other.high))
