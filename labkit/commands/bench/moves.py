"""The functions and lines in which time or allocation moved between two profiled variants."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from labkit.commands.bench.facts import (
    ALLOCATION_SAMPLES,
    COSTS,
    METRICS,
    RUNS,
    SAMPLED_ALLOCATION,
    SAMPLED_TIME,
    SAMPLES,
    profiles_of,
)
from labkit.haskell.sampler.chance import standard_error
from labkit.measure.csv_files import read_table
from labkit.measure.records import Trial
from labkit.measure.run import Run
from labkit.measure.stats import FEWEST_ROUNDS, t_quantile
from labkit.units import format_quantity

# For each metric: the value that has its total, and the one that counts its samples.
_SAMPLED = {"time": (SAMPLED_TIME, SAMPLES), "allocated": (SAMPLED_ALLOCATION, ALLOCATION_SAMPLES)}
# Hundreds of functions are looked at, so two standard errors would often be chance.
_LEAST_ERRORS = 3
_LEAST_SHARE, _MOST_MOVES = 0.005, 5
# An edited function goes before the unchanged one that it now calls more often.
_WEIGHT_OF_AN_EDIT = 2
# A library's function is counted under its caller too, which goes first.
_WEIGHT_WITH_NO_SOURCE = 0.5

# One trial's rows, by the name of their function.
_Costs = defaultdict[str, list[dict[Any, Any]]]


@dataclass(frozen=True, kw_only=True)
class Move:
    """`before` and `after` are the function's, in one run. `source` is the line that moved most."""

    older: str
    newer: str
    metric: str
    name: str
    source: str
    text: str
    is_edited: bool
    before: float
    after: float

    @property
    def amounts(self) -> list[str]:
        unit = METRICS[self.metric].unit
        return [format_quantity(amount, unit) for amount in (self.before, self.after)]

    def record(self) -> dict[str, object]:
        return {
            "variant": self.newer,
            "against": self.older,
            "metric": self.metric,
            "name": self.name,
            "source": self.source,
            "text": self.text,
            "edited": self.is_edited,
            "before": self.before,
            "after": self.after,
        }


def moves_of(run: Run, older: str, newer: str) -> list[Move]:
    """Those beyond chance. First come the metric that moved most, and what moved as it did."""
    good = [each for each in run.trials(profiles_of(older, newer)) if each.status == "ok"]
    old, new = ({t.round: t for t in good if t.variant == name} for name in (older, newer))
    rounds = sorted(old.keys() & new.keys())
    if len(rounds) < FEWEST_ROUNDS:
        return []
    before, after = (_Profile(run, [side[each] for each in rounds]) for side in (old, new))
    moves = []
    for metric in sorted(_SAMPLED, key=lambda each: _likeness(before, after, each)):
        found = [
            _move(before, after, name, metric)
            for name in sorted(before.names | after.names)
            if _is_beyond_chance(before, after, name, metric)
        ]
        has_grown = after.total(metric) > before.total(metric)
        found.sort(key=lambda move: ((move.after > move.before) != has_grown, -_weight(move)))
        moves += found[:_MOST_MOVES]
    return moves


class _Profile:
    """One side, in each round."""

    def __init__(self, run: Run, trials: Sequence[Trial]) -> None:
        self.variant, self._trials = trials[0].variant, trials
        self._rounds = [_costs(run, trial) for trial in trials]
        self.names = {name for costs in self._rounds for name in costs}

    def rows(self, name: str) -> list[dict[Any, Any]]:
        return [row for costs in self._rounds for row in costs[name]]

    def amounts(self, name: str, metric: str) -> list[float]:
        return [sum(row[metric] for row in costs[name]) for costs in self._rounds]

    def total(self, metric: str) -> float:
        return statistics.fmean(trial.values[_SAMPLED[metric][0]] for trial in self._trials)

    def sample_size(self, metric: str) -> float:
        """What one sample adds to a mean. Each run samples allocation at much the same points, so
        there the runs count as one."""
        counts = [trial.values[_SAMPLED[metric][1]] for trial in self._trials]
        runs = sum(trial.values[RUNS] for trial in self._trials)
        samples = sum(counts) / runs if metric == "allocated" else sum(counts)
        return self.total(metric) / samples if samples else 0


def _likeness(before: _Profile, after: _Profile, metric: str) -> float:
    smaller, larger = sorted(side.total(metric) for side in (before, after))
    return smaller / larger if larger else 1


def _costs(run: Run, trial: Trial) -> _Costs:
    costs = _Costs(list)
    if COSTS in trial.series:
        table = read_table(run.series_file(trial.series[COSTS]), ["name", "source", "text"])
        for row in table.to_dict("records"):
            costs[row["name"]].append(row)
    return costs


def _is_beyond_chance(before: _Profile, after: _Profile, name: str, metric: str) -> bool:
    """Of sampling, and of the machine's own changes of speed from round to round."""
    old, new = before.amounts(name, metric), after.amounts(name, metric)
    changes = [later - earlier for earlier, later in zip(old, new, strict=True)]
    size = max(before.sample_size(metric), after.sample_size(metric))
    return abs(statistics.fmean(changes)) > max(
        _LEAST_SHARE * max(before.total(metric), after.total(metric)),
        _LEAST_ERRORS * standard_error(statistics.fmean(old), statistics.fmean(new), size),
        t_quantile(len(changes) - 1) * statistics.stdev(changes) / math.sqrt(len(changes)),
    )


def _move(before: _Profile, after: _Profile, name: str, metric: str) -> Move:
    old, new = (statistics.fmean(side.amounts(name, metric)) for side in (before, after))
    smaller, larger = (before, after) if new > old else (after, before)
    by_text = defaultdict[str, float](float)  # an edit moves the lines below it
    for side, sign in ((larger, 1), (smaller, -1)):
        for row in side.rows(name):
            by_text[row["text"]] += sign * row[metric]
    row = max(larger.rows(name), key=lambda row: (by_text[row["text"]], row[metric]))
    return Move(
        older=before.variant,
        newer=after.variant,
        metric=metric,
        name=name,
        source=row["source"],
        text=row["text"],
        is_edited=bool(row["edited"]),
        before=old,
        after=new,
    )


def _weight(move: Move) -> float:
    factor = _WEIGHT_OF_AN_EDIT if move.is_edited else 1 if move.source else _WEIGHT_WITH_NO_SOURCE
    return factor * abs(move.after - move.before)
