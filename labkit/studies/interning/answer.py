"""A run's result in a few computed sentences."""

import math

from labkit.measure.run import Run
from labkit.measure.stats import Comparison
from labkit.studies.interning.census import census_sentence
from labkit.studies.interning.savings import (
    live_ratio,
    programs_of,
    share_benchmarks,
    time_ratio,
    workloads_of,
)
from labkit.studies.interning.wrapper import INT_TABLE, POLICIES


def answer(run: Run) -> list[str]:
    compiler, given = list(run.manifest.toolchains)[-1], run.manifest.parameters
    sentences = [
        f"The proposal published no figures. These are {run.origin} on {compiler}, sharing the "
        f"values from {given['low']} to {given['high']}."
    ]
    if workloads_of(run, "types"):
        sentences.append(
            f"For a list of Word with {given['share']:.0%} of its values in range, the proposal "
            f"saves {_saving(live_ratio(run, 'Word', compiler, INT_TABLE))} of the live bytes, and "
            f"{_time(time_ratio(run, 'Word', compiler, INT_TABLE, 'total elapsed'))}."
        )
        if nothing := share_benchmarks(run, compiler).get(0):
            cost = _time(run.compare(nothing, INT_TABLE, "total elapsed"))
            sentences[-1] += f" With none in range, {cost}."
    for name in programs_of(run):
        theirs, ours = (_saving(live_ratio(run, name, compiler, policy)) for policy in POLICIES)
        time = _time(time_ratio(run, name, compiler, INT_TABLE, "total elapsed"))
        sentences.append(
            f"{'GHC itself' if name == 'GHC' else name}: the proposal saves {theirs} of the live "
            f"bytes, and {time}. A table per constructor saves {ours}."
        )
    return [*sentences, census_sentence(run)]


def _saving(live: Comparison) -> str:
    if math.isnan(live.ratio):
        return "an unknown share (its trial failed)"
    return f"{round(1 - live.ratio, 4) + 0:.{2 if live.ratio > 0.99 else 1}%}"


def _time(total: Comparison) -> str:
    if not total.has_interval:
        return "there are too few good rounds to judge its time"
    return f"it is {total.speed}, at {total} of the time"
