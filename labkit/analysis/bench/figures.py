"""Each metric's values in a run, and the kind of comparison that suits its noise."""

import math
import statistics
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from labkit.analysis.bench.records import (
    BUILD,
    INSTRUCTIONS,
    REPEATED_BUILDS,
    RESIDENCY,
    SUITE,
    BenchFacts,
    stage_of,
)
from labkit.analysis.gate import METRIC_NAMES
from labkit.measure.counts import count_ratio
from labkit.measure.csv_files import read_table
from labkit.measure.run import Run
from labkit.measure.stats import Comparison, ratio_by_round

COUNTS = ("allocated", "instructions")
TIMINGS = ("time", "cpu", "rss")
# Code layout alone moves a time by a few percent, and a search of a range looks many times.
LEAST_NOISY_STEP = 0.10


class Figure(NamedTuple):
    """`benchmark` names a row of a suite, and is empty for the command as a whole."""

    metric: str
    benchmark: str = ""

    def __str__(self) -> str:
        return f"{self.metric} of {self.benchmark}" if self.benchmark else self.metric


class Figures:
    """`source` names the benchmark in which to find a variant's ordinary trials."""

    def __init__(self, run: Run, source: Callable[[str], str]) -> None:
        self._run, self._source = run, source
        self._rss_floor_bytes = run.facts(BenchFacts).rss_floor_bytes
        self._suites: dict[str, dict[Figure, dict[int, float]]] = {}

    def of(self, variant: str) -> list[Figure]:
        whole = [Figure(metric) for metric in METRIC_NAMES]
        return [*self._suite(variant), *(each for each in whole if self.values(variant, each))]

    def values(self, variant: str, figure: Figure) -> dict[int, float]:
        if figure.benchmark:
            return self._suite(variant).get(figure, {})
        if figure.metric == "build":
            once = self._run.values(stage_of(BUILD, variant), variant, "build")
            return self._run.values(REPEATED_BUILDS, variant, "build") or once
        if figure.metric == "instructions":
            return self._run.values(stage_of(INSTRUCTIONS, variant), variant, "instructions")
        return self._run.values(self._source(variant), variant, figure.metric)

    def median(self, variant: str, figure: Figure) -> float:
        values = self.values(variant, figure).values()
        return statistics.median(values) if values else math.nan

    def residencies(self, variant: str) -> list[float]:
        """Those of the ordinary trials, and those seen with the collections moved."""
        probed = self._run.values(stage_of(RESIDENCY, variant), variant, "residency")
        return [*self.values(variant, Figure("residency")).values(), *probed.values()]

    def is_too_small(self, variant: str) -> bool:
        """No process is reported smaller than the launcher that starts it."""
        return self.median(variant, Figure("rss")) <= self._rss_floor_bytes

    def compare(self, variant: str, baseline: str, figure: Figure) -> Comparison:
        ours, theirs = self.values(variant, figure), self.values(baseline, figure)
        if not ours or not theirs:
            why = f"{baseline if ours else variant} has no such figure"
            return Comparison(math.nan, math.nan, math.nan, 0, caveat=why)
        if figure.metric in COUNTS:
            return count_ratio(ours.values(), theirs.values())
        if figure.metric == "residency":
            seen, before = self.residencies(variant), self.residencies(baseline)
            found = count_ratio(ours.values(), theirs.values())
            if not found.has_interval or min(before) <= 0:
                return found
            return replace(found, low=min(seen) / max(before), high=max(seen) / min(before))
        found = ratio_by_round(ours, theirs)
        if figure.metric == "rss" and self.is_too_small(variant) and self.is_too_small(baseline):
            return replace(found, low=math.nan, high=math.nan, caveat="both are too small to tell")
        return found

    def moved(
        self, newer: str, older: str, figures: Iterable[Figure], least_count_step: float
    ) -> dict[Figure, Comparison]:
        """Those whose whole interval is further from 1 than the least step of their kind."""
        found = {}
        for figure in figures:
            least = 1 + (least_count_step if figure.metric in COUNTS else LEAST_NOISY_STEP)
            change = self.compare(newer, older, figure)
            if change.has_interval and (change.low > least or change.high < 1 / least):
                found[figure] = change
        return found

    def _suite(self, variant: str) -> dict[Figure, dict[int, float]]:
        if variant not in self._suites:
            found = self._suites[variant] = {}
            for trial in self._run.trials(self._source(variant)):
                if trial.variant == variant and SUITE in trial.series:
                    table = read_table(self._run.series_file(trial.series[SUITE]), ["name"])
                    for row in table.to_dict("records"):
                        for metric in ("time", "allocated"):
                            if not math.isnan(row[metric]):
                                figure = Figure(metric, row["name"])
                                found.setdefault(figure, {})[trial.round] = row[metric]
        return self._suites[variant]
