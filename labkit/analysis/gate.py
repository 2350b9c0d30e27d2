"""`--fail-over`: limits on how much worse a variant may be than the first."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from labkit.charts.text import printable
from labkit.errors import InputError, LimitError, MeasurementError
from labkit.measure.parameters import option
from labkit.measure.stats import Comparison

METRIC_NAMES = ("time", "cpu", "rss", "allocated", "residency", "instructions", "build")

_LIMIT = re.compile(r"\s*(\w+)\s*=\s*\+?(\d{1,9}(?:\.\d*)?|\.\d+)\s*%?\s*")


def fail_over_option() -> Any:
    meaning = "exit with 3 if a metric is surely that much worse than the first's, as in time=5"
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


def format_change(ratio: float) -> str:
    """As a percentage, with the digits that show which side of 0 it is on."""
    percent = 100 * (ratio - 1)
    if percent == 0:
        return "0%"
    if percent >= 1000:
        return f"{percent:+,.0f}%"
    return f"{percent:+.2g}%" if 1e-4 <= abs(percent) < 1 else f"{percent:+,.1f}%"


def change_text(found: Comparison) -> str:
    if math.isnan(found.ratio):
        return ""
    change, low, high = map(format_change, (found.ratio, found.low, found.high))
    return f"{change} ({low} to {high})" if found.has_interval and low != high else change


class Gated(NamedTuple):
    """One figure of one variant over the first's. `found` is None if it was not measured."""

    subject: str
    metric: str
    found: Comparison | None


@dataclass(frozen=True)
class Gate:
    """A sentence on each figure that is over its limit, may be, or cannot be judged."""

    limits: Mapping[str, float]
    over: Sequence[str] = ()
    undecided: Sequence[str] = ()
    unmeasured: Sequence[str] = ()

    def sentences(self) -> list[str]:
        said = [*self.over, *self.unmeasured, *self.undecided]
        if said or not self.limits:
            return said
        limits = ", ".join(f"{metric} {percent:g}%" for metric, percent in self.limits.items())
        return [f"Within every limit: {limits}."]

    def require_within(self) -> None:
        if self.over:
            raise LimitError("\n".join(map(printable, self.over)))
        if self.unmeasured:
            raise MeasurementError("\n".join(map(printable, self.unmeasured)))


def judge(limits: Mapping[str, float], figures: Iterable[Gated]) -> Gate:
    """A limit is passed only if the whole interval lies beyond it."""
    over, undecided, unmeasured = [], [], []
    for subject, metric, found in figures:
        if metric not in limits:
            continue
        limit, most = f"the limit of {limits[metric]:g}% on {metric}", 1 + limits[metric] / 100
        if found is None or not found.has_interval or found.caveat:
            why = found.caveat if found and found.caveat else "it was not measured, or too seldom"
            unmeasured.append(f"Cannot hold {subject} to {limit}: {why}.")
        elif found.low > most:
            over.append(f"{subject} is over {limit}: {change_text(found)}.")
        elif found.high > most:
            undecided.append(f"Cannot tell if {subject} is within {limit}: {change_text(found)}.")
    return Gate(limits, over, undecided, unmeasured)
