"""Each metric's values in a run, and the kind of comparison that suits its noise."""

import math
import statistics
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from labkit.changes import kind_of
from labkit.commands.bench import outputs
from labkit.commands.bench.facts import (
    BUILD,
    HELD,
    INSTRUCTIONS,
    METRICS,
    PROFILES,
    REPEATED_BUILDS,
    RESIDENCY,
    SUITE,
    BenchFacts,
    stage_of,
)
from labkit.measure.counts import count_ratio
from labkit.measure.csv_files import read_table
from labkit.measure.run import Run
from labkit.measure.screening import how_it_failed
from labkit.measure.stats import Comparison, allowing_for_failures, ratio_by_round
from labkit.running.gate import METRIC_NAMES
from labkit.running.residency import Peak, peak_of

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

    @property
    def kind(self) -> str:
        """Of the words for a change in it."""
        return kind_of(self.metric, METRICS[self.metric].unit)


class Figures:
    """`source` names the benchmark in which to find a variant's ordinary trials."""

    def __init__(self, run: Run, source: Callable[[str], str]) -> None:
        self._run, self._source = run, source
        self._rss_floor_bytes = run.facts(BenchFacts).rss_floor_bytes
        self._suites: dict[str, dict[Figure, dict[int, float]]] = {}

    def of(self, variant: str) -> list[Figure]:
        whole = [Figure(metric) for metric in METRIC_NAMES]
        return [*self._suite(variant), *(each for each in whole if self.values(variant, each))]

    def benchmark(self, variant: str, figure: Figure) -> str:
        """The one whose trials give the figure."""
        if figure.metric == "build":
            is_repeated = self._run.values(REPEATED_BUILDS, variant, "build")
            return REPEATED_BUILDS if is_repeated else stage_of(BUILD, variant)
        if figure.metric == "instructions":
            return stage_of(INSTRUCTIONS, variant)
        return self._source(variant)

    def values(self, variant: str, figure: Figure) -> dict[int, float]:
        if figure.benchmark:
            return self._suite(variant).get(figure, {})
        return self._run.values(self.benchmark(variant, figure), variant, figure.metric)

    def value(self, variant: str, figure: Figure) -> float:
        """The median, except that residency is the most that any run saw."""
        if not (values := self.values(variant, figure).values()):
            return math.nan
        if figure.metric == "residency":
            return self.peak(variant).seen_bytes
        return statistics.median(values)

    def peak(self, variant: str) -> Peak:
        probes = stage_of(RESIDENCY, variant)
        ordinary = self.values(variant, Figure("residency")).values()
        return peak_of(
            seen_bytes=max(*ordinary, *self._run.values(probes, variant, "residency").values(), 0),
            held_bytes=self._run.values(probes, variant, HELD).values(),
            rss_bytes=max(self.values(variant, Figure("rss")).values()),
            cores=self._run.manifest.machine.usable_cores,
        )

    def failure(self, variant: str) -> str:
        """How it failed in any trial but a probe's or a profile's, whose flags are labkit's."""
        ours = (stage_of(RESIDENCY, ""), stage_of(PROFILES, ""))
        failed = (each for each in self._run.failed_trials if not each.benchmark.startswith(ours))
        return how_it_failed(failed, variant)

    def outputs(self, variant: str) -> set[str]:
        return outputs.outputs_of(self._run, self._source(variant), variant)

    def has_other_output(self, variant: str, baseline: str) -> bool:
        differs = outputs.differ(self.outputs(variant), self.outputs(baseline))
        return differs or self.has_other_status(variant, baseline)

    def has_other_status(self, variant: str, baseline: str) -> bool:
        """This counts as other output, even where what the baseline prints varies."""
        ours, theirs = self._statuses(variant), self._statuses(baseline)
        return len(theirs) == 1 and not ours <= theirs

    def _statuses(self, variant: str) -> set[int]:
        own = (each for each in self._run.trials(self._source(variant)) if each.variant == variant)
        return {each.exit_status or 0 for each in own if each.status == "ok"}

    def is_too_small(self, variant: str) -> bool:
        """No process is reported smaller than the launcher that starts it."""
        return self.value(variant, Figure("rss")) <= self._rss_floor_bytes

    def compare(self, variant: str, baseline: str, figure: Figure) -> Comparison:
        found = self._compare(variant, baseline, figure).of(figure.kind)
        return allowing_for_failures(found, self.failure(variant), self.failure(baseline))

    def _compare(self, variant: str, baseline: str, figure: Figure) -> Comparison:
        ours, theirs = self.values(variant, figure), self.values(baseline, figure)
        if not ours or not theirs:
            why = f"{baseline if ours else variant} has no such figure"
            return Comparison(math.nan, math.nan, math.nan, 0, caveat=why)
        if figure.metric in COUNTS:
            return count_ratio(ours.values(), theirs.values())
        if figure.metric == "residency":
            return self._compare_peaks(variant, baseline, min(len(ours), len(theirs)))
        confidence = self._run.confidence(self.benchmark(variant, figure))
        found = ratio_by_round(ours, theirs, confidence=confidence)
        if figure.metric == "rss" and self.is_too_small(variant) and self.is_too_small(baseline):
            return replace(found, low=math.nan, high=math.nan, caveat="both are too small to tell")
        return found

    def _compare_peaks(self, variant: str, baseline: str, rounds: int) -> Comparison:
        found = self.peak(variant).over(self.peak(baseline), rounds)
        unknown = [name for name in (variant, baseline) if not self.peak(name).is_known]
        if unknown and found.direction == 0:
            return replace(found, caveat=f"the collector may have missed the peak of {unknown[0]}")
        return found

    def moved(
        self, newer: str, older: str, figures: Iterable[Figure], least_count_step: float
    ) -> dict[Figure, Comparison]:
        """Those whose whole interval is further from 1 than the least step of their kind."""
        found = {}
        for figure in figures:
            least = 1 + (least_count_step if figure.metric in COUNTS else LEAST_NOISY_STEP)
            change = self.compare(newer, older, figure)
            if change.direction and (change.low > least or change.high < 1 / least):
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
