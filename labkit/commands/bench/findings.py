"""What became of each variant, and the steps in each range."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from labkit.commands.bench.facts import BUILD, BenchFacts, Candidate, History, stage_of
from labkit.commands.bench.figures import COUNTS, Figure, Figures
from labkit.measure.counts import is_unchanged
from labkit.measure.run import Run
from labkit.measure.stats import Comparison

DIFFERENT_OUTPUT = "different output"


@dataclass(frozen=True)
class Measured:
    """The baseline has no `change` and no `verdict`."""

    value: float
    change: Comparison | None = None
    verdict: str = ""

    def record(self) -> dict[str, float | str | None]:
        record: dict[str, float | str | None] = {"value": self.value}
        if found := self.change:
            figures = {"ratio": found.ratio, "low": found.low, "high": found.high}
            record |= {key: each if math.isfinite(each) else None for key, each in figures.items()}
            record["verdict"] = self.verdict
        return record


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """A variant that was tried. One that gave no figure has a `failure`; one that failed only
    in some trials has a `lapse`, which says so."""

    candidate: Candidate
    figures: Mapping[Figure, Measured]
    is_cached: bool = False
    has_other_output: bool = False
    has_other_status: bool = False
    lapse: str = ""
    failure: str = ""
    advice: str = ""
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
    has_other_output: bool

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
            "different_output": self.has_other_output,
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
            advice = run.status_advice(name)
            outcomes.append(
                Outcome(candidate=candidate, figures={}, failure=why, advice=advice, stderr=said)
            )
            continue
        outcomes.append(
            Outcome(
                candidate=candidate,
                figures={figure: _measured(figures, name, baseline, figure) for figure in found},
                is_cached=not builds[0].values,
                has_other_output=figures.has_other_output(name, baseline),
                has_other_status=figures.has_other_status(name, baseline),
                lapse=figures.failure(name),
            )
        )
        baseline = baseline or name
    return outcomes


def _measured(figures: Figures, name: str, baseline: str, figure: Figure) -> Measured:
    value = figures.value(name, figure)
    if not baseline:
        return Measured(value)
    change = figures.compare(name, baseline, figure)
    if figures.has_other_output(name, baseline):
        return Measured(value, change, DIFFERENT_OUTPUT)
    if figure.metric in (*COUNTS, "residency") and is_unchanged(change):
        return Measured(value, change, "unchanged")
    return Measured(value, change, change.in_words("better", "cannot tell", "worse"))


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
        has_other_output = figures.has_other_output(newer.name, older.name)
        steps += [
            Step(
                older=older,
                newer=newer,
                between=between,
                figure=figure,
                change=change,
                has_other_output=has_other_output,
            )
            for figure, change in moved.items()
            if figure.metric in COUNTS or not is_unsearched
        ]
    return steps
