"""Phrases for computed sentences, which say no more than a comparison does."""

from collections.abc import Sequence

from labkit.measure.claims import Claim, Verdict
from labkit.measure.stats import Comparison
from labkit.units import format_number

WITHIN_ROUNDS = (
    "Ratios are taken within rounds, so one need not equal the quotient of the two medians."
)


_OPENINGS = {
    Verdict.REPRODUCED: "It held",
    Verdict.SAME_DIRECTION: "The direction held",
    Verdict.NO_EFFECT: "It did not hold",
    Verdict.CONTRADICTED: "The opposite held",
    Verdict.CANNOT_TELL: "This run cannot tell",
    Verdict.NOT_TESTABLE: "This run cannot test it",
}


def opening(*claims: Claim) -> str:
    """The first words of an answer, from the verdicts on the claims that it is about."""
    openings = {_OPENINGS[claim.verdict] for claim in claims}
    return openings.pop() if len(openings) == 1 else "The result is mixed"


def speed(times: Comparison) -> str:
    """A ratio of times, to follow "is": "4.00 times as fast (95% interval 3.33 to 4.76)"."""
    if times.rounds == 0:
        return "of unknown speed (no trial succeeded)"
    ratio = format_number(times.ratio)
    if not times.has_interval:
        return f"measured at {ratio} of the time (too few rounds to tell)"
    if times.is_biased:
        return f"of unknown speed ({times.caveat})"
    if times.direction == 0:
        return f"not clearly faster or slower ({ratio} of the time, {_interval(times)})"
    if times.direction < 0:
        speeds = Comparison(1 / times.ratio, 1 / times.high, 1 / times.low, times.rounds)
        return f"{format_number(speeds.ratio)} times as fast ({_interval(speeds)})"
    return f"{ratio} times as slow ({_interval(times)})"


def _interval(found: Comparison) -> str:
    return f"95% interval {format_number(found.low)} to {format_number(found.high)}"


def span(values: Sequence[float]) -> str:
    """From the least to the greatest: "0.82 to 0.93"."""
    return " to ".join(dict.fromkeys(map(format_number, (min(values), max(values)))))


def listed(phrases: Sequence[str]) -> str:
    *others, last = phrases
    return f"{', '.join(others)} and {last}" if others else last
