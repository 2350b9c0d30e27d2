"""A change as people say it: "12.7 times as fast", "8% less"."""

import math
from decimal import Decimal

from labkit.units import MISSING, format_figures

TIME, SPEED, AMOUNT, COUNT = "time", "speed", "amount", "count"
NO_CHANGE = "no change"

_KINDS = {"s": TIME, "ops/s": SPEED, "bytes/s": SPEED, "count": COUNT}
# From here on, an amount is said to be so many times as much.
_MULTIPLE = 2
# An interval that holds 1 and is narrower than this, as of bytes allocated, is no change.
_NEGLIGIBLE = 1e-5


def kind_of(metric: str, unit: str) -> str:
    """A pause is longer or shorter, and not faster."""
    return AMOUNT if "pause" in metric else _KINDS.get(unit, AMOUNT)


def format_change(ratio: float, kind: str, low: float = math.nan, high: float = math.nan) -> str:
    """`ratio` is after over before. Any interval follows in brackets, in the same terms."""
    if math.isnan(ratio):
        return MISSING
    bounds = [] if math.isnan(low) or low == high else [low, high]
    if (ratio == 1 and not bounds) or (low <= 1 <= high and high - low < _NEGLIGIBLE):
        return NO_CHANGE
    if math.isinf(ratio):
        return "up from nothing"
    if kind in (TIME, SPEED) and min([ratio, *bounds]) > 0:
        word = "fast" if ratio == 1 or (ratio < 1) == (kind == TIME) else "slow"
        is_inverted = (word == "fast") == (kind == TIME)
        figures = [1 / each for each in (ratio, *bounds[::-1])] if is_inverted else [ratio, *bounds]
        return _with_interval(format_figures(figures), f" times as {word}")
    if ratio >= _MULTIPLE:
        word = "many" if kind == COUNT else "much"
        return _with_interval(format_figures([ratio, *bounds]), f" times as {word}")
    less = "fewer" if kind == COUNT else "less"
    word = less if ratio < 1 else "more"
    if bounds and low < 1 < high:
        estimate = NO_CHANGE if ratio == 1 else f"{percent(ratio)} {word}"
        return f"{estimate} ({percent(low)} {less} to {percent(high)} more)"
    nearest_first = sorted(bounds, key=lambda each: abs(each - 1))
    return _with_interval(list(map(percent, [ratio, *nearest_first])), f" {word}")


def percent(ratio: float) -> str:
    """How far `ratio` is from 1. It is 100% only if nothing is left."""
    size = 100 * abs(ratio - 1)
    if 0 < ratio < 0.01:
        return f"{math.floor(10 * size) / 10:g}%"
    return f"{size:,.0f}%" if size >= 10 else f"{Decimal(f'{size:.2g}'):f}%"


def _with_interval(figures: list[str], words: str) -> str:
    estimate, *bounds = figures
    interval = f" ({' to '.join(bounds)})" if len(set(figures)) > 1 else ""
    return f"{estimate}{words}{interval}"
