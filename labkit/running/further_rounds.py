"""When a gate takes more rounds. Its intervals hold whatever this decides: see `share_of_error`."""

from collections.abc import Mapping, Sequence

from labkit.measure.run import Run
from labkit.measure.stats import MOST_LOOKS
from labkit.running.gate import Gated, judge, most_ratio

# Enough to hold each of a hundred figures to 5%, where one run varies by 10%.
ENOUGH_ROUNDS = 160
LONGEST_S = 3600


def further_rounds(
    limits: Mapping[str, float], figures: Sequence[Gated], run: Run, benchmark: str
) -> int | None:
    """The rounds that `benchmark` is to have in all, or None if it needs no more."""
    if not is_open(limits, figures, benchmark):
        return None
    spent_s = sum(trial.took_s for trial in run.trials(benchmark))
    return next_look(run.manifest.looks[benchmark], spent_s)


def next_look(looks: Sequence[int], spent_s: float) -> int | None:
    """Twice the rounds so far. However many and slow those were, they are doubled once."""
    is_enough = looks[-1] >= ENOUGH_ROUNDS or 2 * spent_s > LONGEST_S
    if len(looks) >= MOST_LOOKS or (len(looks) > 1 and is_enough):
        return None
    return 2 * looks[-1]


def is_open(limits: Mapping[str, float], figures: Sequence[Gated], benchmark: str) -> bool:
    """Whether more rounds of `benchmark` could change what the gate says."""
    gate = judge(limits, figures)
    if gate.over or gate.unmeasured:
        return False
    return any(
        _is_in_doubt(row, most_ratio(limits[row.metric]), len(figures))
        for row in figures
        if row.benchmark == benchmark
    )


def _is_in_doubt(row: Gated, most: float, rows: int) -> bool:
    """One that has seemed over its limit has to be shown to be within it: stopping as soon as its
    estimate dipped would give a real regression a chance to pass at every look."""
    if row.among(rows).low > most:  # a count, whose spread more rounds would only widen
        return False
    if row.found and row.found.ratio > most:
        return True
    has_seemed_over = any(row.over_rounds(look).ratio > most for look in row.looks)
    return has_seemed_over and row.over_rounds().high > most
