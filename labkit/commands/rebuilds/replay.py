"""The trials of a history: each commit in turn is checked out over a built copy, and built."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from labkit.commands.rebuilds.facts import ELAPSED, REBUILDS
from labkit.commands.rebuilds.trials import fallbacks_of, start_from_first_build
from labkit.commands.rebuilds.working_copy import Build, WorkingCopy
from labkit.errors import InputError
from labkit.files import hide_home
from labkit.measure.experiment import Harness, Observation
from labkit.measure.process import TrialError

_PARENT = "parent"


@dataclass(frozen=True)
class _Outcome:
    """`edited` are the files that changed since the last commit that built."""

    commit: str
    build: Build
    failure: str
    edited: frozenset[str]

    @property
    def still_edited(self) -> frozenset[str]:
        return self.edited if self.failure else frozenset()


class CommitTrials:
    """A trial for each commit, so that an interrupted run keeps those that it has finished."""

    def __init__(self, copy: WorkingCopy, commits: Sequence[str], sources: Collection[str]) -> None:
        self._copy, self._commits, self._sources = copy, commits, sources
        self._latest: _Outcome | None = None
        self._ready_for: int | None = None
        self._edited = frozenset[str]()

    def measure(self, number: int, harness: Harness) -> Observation:
        if self._ready_for == number:
            self._copy.restore(_PARENT)
        else:
            self._go_to_parent(number, harness)
        self._latest = _step(self._copy, self._commits[number], self._edited, harness)
        parts = {} if self._latest.failure else {"parts": self._latest.build.parts}
        return _observation([self._latest], parts)

    def _go_to_parent(self, number: int, harness: Harness) -> None:
        parent = self._commits[number - 1] if number else None
        if not self._latest or self._latest.commit != parent:
            start_from_first_build(self._copy, self._sources, harness)
            self._latest = _step(self._copy, parent, frozenset(), harness) if parent else None
        self._edited = self._latest.still_edited if self._latest else frozenset()
        self._copy.save(_PARENT)
        self._ready_for = number


def replay(
    copy: WorkingCopy, commits: Sequence[str], sources: Collection[str], harness: Harness
) -> Observation:
    """The answer is which commits failed, so that a remedy gains nothing by failing early."""
    start_from_first_build(copy, sources, harness)
    outcomes: list[_Outcome] = []
    for commit in commits:
        edited = outcomes[-1].still_edited if outcomes else frozenset()
        outcomes.append(_step(copy, commit, edited, harness, is_detailed=False))
    return _observation(outcomes, fallbacks_of(copy, harness))


def _step(
    copy: WorkingCopy,
    commit: str,
    edited: frozenset[str],
    harness: Harness,
    *,
    is_detailed: bool = True,
) -> _Outcome:
    try:
        edited |= set(copy.check_out(commit))
        return _Outcome(commit, copy.build(harness, is_detailed=is_detailed), "", edited)
    except TrialError as error:
        failure = error.stderr.strip() or str(error)
    except InputError as error:
        failure = str(error).replace(str(copy.project.folder), "The commit")
    return _Outcome(commit, Build(0, []), hide_home(failure), edited)


def _observation(outcomes: Sequence[_Outcome], series: dict[str, pd.DataFrame]) -> Observation:
    rebuilt = []
    for each in outcomes:
        compiled = each.build.compiled.drop(columns="splices")
        is_edited = compiled["file"].isin(each.edited)
        rebuilt.append(compiled.assign(commit=each.commit, edited=is_edited))
    rows = [(each.commit, each.build.elapsed_s, each.failure) for each in outcomes]
    table = pd.DataFrame(rows, columns=["commit", "elapsed_s", "failure"])
    modules = pd.concat([each for each in rebuilt if len(each)] or rebuilt[:1])
    failed = [each.commit[:7] for each in outcomes if each.failure]
    return Observation(
        {ELAPSED: float(table["elapsed_s"].sum()), REBUILDS: len(modules)},
        answer=f"commits that do not build: {', '.join(failed) or 'none'}",
        series={"commits": table, "rebuilt": modules} | series,
    )
