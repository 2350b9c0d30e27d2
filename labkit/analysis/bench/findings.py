"""What became of each variant, and the steps in each range."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from labkit.analysis.bench.figures import COUNTS, Figure, Figures
from labkit.analysis.bench.records import BUILD, BenchFacts, Candidate, History, stage_of
from labkit.measure.run import Run
from labkit.measure.stats import Comparison


@dataclass(frozen=True)
class Measured:
    """The baseline has no `change`."""

    value: float
    change: Comparison | None

    @property
    def verdict(self) -> str:
        return self.change.in_words("better", "cannot tell", "worse") if self.change else ""

    def record(self) -> dict[str, float | str | None]:
        record: dict[str, float | str | None] = {"value": self.value}
        if found := self.change:
            figures = {"ratio": found.ratio, "low": found.low, "high": found.high}
            record |= {key: each if math.isfinite(each) else None for key, each in figures.items()}
            record["verdict"] = self.verdict
        return record


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """A variant that was tried. One that gave no figure has a `failure`."""

    candidate: Candidate
    figures: Mapping[Figure, Measured]
    is_cached: bool = False
    failure: str = ""
    stderr: str = ""

    @property
    def name(self) -> str:
        return self.candidate.name


@dataclass(frozen=True, kw_only=True)
class Step:
    """The change came after `older`, with `newer` or with one of the commits `between` them."""

    older: Candidate
    newer: Candidate
    between: Sequence[Candidate]
    figure: Figure
    change: Comparison

    def record(self) -> dict[str, object]:
        return {
            "commit": self.newer.commit,
            "metric": self.figure.metric,
            "ratio": self.change.ratio if math.isfinite(self.change.ratio) else None,
            "variant": self.newer.name,
            **({"benchmark": self.figure.benchmark} if self.figure.benchmark else {}),
            "subject": self.newer.subject,
            "since": self.older.commit,
            "or_commits": [each.commit for each in self.between],
        }


def outcomes_of(run: Run, figures: Figures) -> list[Outcome]:
    """In the order asked for. The first that worked is the baseline."""
    outcomes: list[Outcome] = []
    baseline = ""
    for candidate in run.facts(BenchFacts).candidates:
        name = candidate.name
        if not (builds := run.trials(stage_of(BUILD, name))):
            continue
        found = figures.of(name)
        if set(found) <= {Figure("build")}:
            failed = next((each for each in run.failed_trials if each.variant == name), None)
            why, said = (failed.reason, failed.stderr) if failed else ("it has not run yet", "")
            outcomes.append(Outcome(candidate=candidate, figures={}, failure=why, stderr=said))
            continue
        measured = {
            figure: Measured(
                figures.median(name, figure),
                figures.compare(name, baseline, figure) if baseline else None,
            )
            for figure in found
        }
        is_cached = not builds[0].values
        outcomes.append(Outcome(candidate=candidate, figures=measured, is_cached=is_cached))
        baseline = baseline or name
    return outcomes


def steps_of(
    run: Run, history: History, outcomes: Sequence[Outcome], figures: Figures, least_step: float
) -> list[Step]:
    candidates = {each.name: each for each in run.facts(BenchFacts).candidates}
    tried = {each.name: each for each in outcomes}
    places = [n for n, name in enumerate(history.names) if name in tried and tried[name].figures]
    steps = []
    for before, after in pairwise(places):
        older, *between, newer = (candidates[name] for name in history.names[before : after + 1])
        moved = figures.moved(newer.name, older.name, tried[newer.name].figures, least_step)
        # The search left this gap alone, so it saw no change in a noisy metric across it.
        is_unsearched = bool(between) and not any(each.name in tried for each in between)
        steps += [
            Step(older=older, newer=newer, between=between, figure=figure, change=change)
            for figure, change in moved.items()
            if figure.metric in COUNTS or not is_unsearched
        ]
    return steps
