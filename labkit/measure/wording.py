"""Phrases for computed sentences, which say no more than a comparison does."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from labkit.changes import SPEED
from labkit.measure.stats import Comparison

WITHIN_ROUNDS = (
    "Changes are taken within rounds, so one need not equal the quotient of the two medians."
)

_SENTENCE_END = re.compile(r"“[^”]*”|(?<=[.?!]) +(?=[A-Z0-9“`]|labkit)")


def sentences(text: str) -> list[str]:
    """What is in quotation marks is the user's, and ends no sentence."""
    gaps = [found.span() for found in _SENTENCE_END.finditer(text) if found[0].isspace()]
    starts, ends = [0, *(end for _, end in gaps)], [*(start for start, _ in gaps), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def speed(times: Comparison, *, with_interval: bool = True) -> str:
    """Of times or speeds, to follow "is": "4.00 times as fast (3.33 to 4.76)"."""
    if times.rounds == 0:
        return "of unknown speed (no trial succeeded)"
    if times.is_biased:
        return f"of unknown speed ({times.caveat})"
    if not times.has_interval:
        return f"perhaps {times.estimate} (too few rounds to tell)"
    if times.direction:
        return str(times) if with_interval else times.estimate
    unclear = "not clearly faster or slower"
    return f"{unclear}, at {times}" if with_interval else unclear


def is_gain(found: Comparison) -> bool:
    return found.direction == (1 if found.kind == SPEED else -1)


def is_loss(found: Comparison) -> bool:
    return found.direction == (-1 if found.kind == SPEED else 1)


def verdict_on_speed(found: Comparison) -> str:
    return "faster" if is_gain(found) else "slower" if is_loss(found) else "cannot tell"


def yes_or_no(found: Sequence[Comparison]) -> str:
    """The first word of an answer to whether a change is a gain."""
    if not any(each.has_interval for each in found):
        return "Cannot tell"
    gains = sum(map(is_gain, found))
    if gains:
        return "Yes" if gains == len(found) else "Partly"
    return "No" if any(map(is_loss, found)) else "Not clearly"


def interval_sentence(found: Comparison) -> str:
    """To follow a sentence that gave only the estimate."""
    if not found.has_interval or found.low == found.high:
        return ""
    bounds = sorted((found.low, found.high), key=lambda each: abs(math.log(each or 1)))
    near, far = (replace(found, ratio=each).estimate for each in bounds)
    figure, _, words = near.partition(" ")
    return f"The 95% interval runs from {figure if far.endswith(f' {words}') else near} to {far}."


def listed(phrases: Sequence[str]) -> str:
    *others, last = phrases
    return f"{', '.join(others)} and {last}" if others else last
