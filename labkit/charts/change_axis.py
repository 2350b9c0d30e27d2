"""An axis of ratios whose labels are changes in words: "4 times as fast", "20% less"."""

import json
import math
import re
from collections.abc import Iterable, Sequence

import altair as alt

from labkit.changes import AMOUNT, SPEED, TIME, format_change

# A label needs this share of the axis, on a phone too.
_ROOM = 0.18
_MULTIPLES = [1.02, 1.04, 1.06, 1.1, 1.15, 1.2, 1.3, 1.5, 2, 3, 5]
_MULTIPLES += [step * 10**power for power in range(1, 9) for step in (1, 2, 5)]
_REMAINDERS = [0.98, 0.96, 0.94, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5, 0.3, 0.2, 0.1, 0.05, 0.01, 0.001]
_ZEROS_AFTER_THE_POINT = re.compile(r"\.0+\b|(?<=\.\d)0+\b")


def change_axis(low: float, high: float, kinds: Sequence[str]) -> alt.Axis:
    """With both times and amounts among `kinds`, each label says it in the words of both."""
    kinds = _wordings(set(kinds))
    ticks = ticks_between(low, high, kinds)
    labels = [label_lines(each, kinds) for each in ticks]
    return alt.Axis(
        values=ticks,
        labelExpr=f"{json.dumps(labels)}[indexof({json.dumps(ticks)}, datum.value)]",
        labelOverlap="greedy",
        labelFlush=False,
    )


def _wordings(kinds: set[str]) -> list[str]:
    """A time and a speed are faster on opposite sides, so together they are just less and more."""
    speeds, amounts = kinds & {TIME, SPEED}, kinds - {TIME, SPEED}
    if len(speeds) > 1:
        return [AMOUNT]
    return [*speeds, *(amounts if len(amounts) <= 1 else [AMOUNT])]


def ticks_between(low: float, high: float, kinds: Sequence[str]) -> list[float]:
    """1, and from there outwards each ratio that is round in words and has room."""
    below = [1 / each for each in _MULTIPLES] if {TIME, SPEED} & {*kinds} else _REMAINDERS
    gap = _ROOM * math.log(high / low)
    ticks = sorted({*_spaced(below, gap), *_spaced(_MULTIPLES, gap)})
    return [each for each in ticks if low <= each <= high]


def _spaced(ratios: Iterable[float], gap: float) -> list[float]:
    chosen = [1.0]
    for each in ratios:
        if abs(math.log(each / chosen[-1])) >= gap:
            chosen.append(each)
    return chosen


def label_lines(ratio: float, kinds: Sequence[str]) -> list[str]:
    words = ",\n".join(dict.fromkeys(format_change(ratio, kind) for kind in kinds))
    return _ZEROS_AFTER_THE_POINT.sub("", words).replace(" as ", "\nas ").splitlines()
