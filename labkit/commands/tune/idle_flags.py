"""Which of a winner's flags do nothing, from rounds of the winner with and without each."""

from labkit.commands.tune.ranking import FLAG_COST, Ranking
from labkit.commands.tune.settings import GOAL_METRICS, RSS, TuneSettings
from labkit.haskell.rts_flags import knob_of
from labkit.measure.counts import count_ratio, spread
from labkit.measure.run import Run
from labkit.measure.stats import FEWEST_ROUNDS
from labkit.running.pauses import MAJORS, MINORS

# These only say when to collect, so whatever they do shows in the counts, or in the memory taken.
_KNOBS_OF_TIMING = ("A", "n", "O", "F", "H", "I")
_TRACES = (MINORS, MAJORS, "copied", RSS)
_SAME = 1.02


def does_nothing(
    run: Run, batch: str, flag: str, winner: str, without: str, ranked: Ranking
) -> bool:
    """`ranked` pools `batch` with the runs of the search."""
    if not {winner, without} <= set(ranked.names) or not ranked.table["fits"][without]:
        return False
    if knob_of(flag) in _KNOBS_OF_TIMING and _leave_the_same_trace(run, batch, winner, without):
        return True  # any difference in time was luck
    if ranked.names.index(without) < ranked.names.index(winner):
        return True
    if ranked.forecast:
        return False
    # With no forecast the pooled runs include the luck that made the winner, and these do not.
    fresh = run.compare(batch, winner, GOAL_METRICS[run.settings(TuneSettings).goal], without)
    return fresh.rounds >= FEWEST_ROUNDS and fresh.ratio > 1 - FLAG_COST


def _leave_the_same_trace(run: Run, batch: str, one: str, other: str) -> bool:
    for metric in _TRACES:
        ours, theirs = (run.values(batch, name, metric).values() for name in (one, other))
        if not ours or not theirs:
            return False
        found = count_ratio(ours, theirs)
        is_within_spread = found.has_interval and found.direction == 0
        if spread([found.ratio, 1]) > _SAME and not is_within_spread:
            return False
    return True
