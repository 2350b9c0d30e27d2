"""Build a copy, edit it and build again; then do the same under each possible remedy."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from labkit.commands.rebuilds.editing import Change, can_edit
from labkit.commands.rebuilds.facts import (
    AS_IT_IS,
    ELAPSED,
    FIRST_BUILD,
    HISTORY,
    OPTIMISATION,
    REBUILDS,
    REMEDIES,
    START_UP,
)
from labkit.commands.rebuilds.remedies import remedies_for
from labkit.commands.rebuilds.replay import CommitTrials, replay
from labkit.commands.rebuilds.settings import RebuildsSettings
from labkit.commands.rebuilds.survey import survey_of
from labkit.commands.rebuilds.trials import first_build, fresh_start, rebuild
from labkit.commands.rebuilds.working_copy import WorkingCopy
from labkit.errors import InputError
from labkit.haskell.heights import deep_middle_and_top
from labkit.haskell.start_up import SERIALIZED_CORE_SINCE, START_UP_FLAGS
from labkit.measure.experiment import Benchmark, Harness, Observation, Variant
from labkit.measure.plans import Batches
from labkit.project.project import Project
from labkit.scratch import Scratch

_USUAL_ROUNDS = 3
_LONG_BUILD_S = 120

_Trial = Callable[[WorkingCopy, Harness], Observation]


def examine(
    project: Project,
    given: Sequence[Change],
    commits: Sequence[str],
    settings: RebuildsSettings,
    batches: Batches,
) -> None:
    with Scratch() as home:
        examination = _Examination(project, home, batches)
        examination.choose_rounds(settings.rounds, builds=len(commits) or 1)
        if commits:
            examination.measure_history(commits, advice=settings.advice)
            return
        slowest = examination.measure_edits(given or examination.chosen_edits(settings.kind))
        if settings.advice and slowest:
            copies = examination.measure_remedies(examination.rebuilding(slowest), slowest)
            examination.measure_fresh_starts(copies)


def _variants(copies: Mapping[str, WorkingCopy], trial: _Trial) -> list[Variant]:
    return [Variant(name, partial(trial, copy)) for name, copy in copies.items()]


class _Examination:
    """Starts with the first build, from which every later step takes its modules."""

    def __init__(self, project: Project, home: Path, batches: Batches) -> None:
        self._home, self._batches = home, batches
        self._own = WorkingCopy(project, home / "own", project.ghc)
        variants = [Variant(AS_IT_IS, partial(first_build, self._own))]
        self._run = batches.measure_batches(
            Benchmark(FIRST_BUILD, variants, rounds=1, warms_up=False)
        )
        self._survey = survey_of(self._run)
        self._rounds = _USUAL_ROUNDS
        # Generated modules, such as Cabal's Paths, are not the user's to edit.
        files = self._survey.modules["file"]
        self._sources = files[
            files.isin(list(project.snapshot.files)) & files.str.endswith((".hs", ".lhs"))
        ]

    def choose_rounds(self, given: int | None, builds: int) -> None:
        is_long = builds * self._run.median(FIRST_BUILD, AS_IT_IS, ELAPSED) > _LONG_BUILD_S
        self._rounds = given or (1 if is_long else _USUAL_ROUNDS)

    def chosen_edits(self, kind: str) -> list[Change]:
        files, survey = self._sources, self._survey
        if files.empty:
            raise InputError(
                "The build compiled no .hs file of the project. Give --edit or --patch."
            )
        among = {str(m) for m, name in files.items() if can_edit(self._own.project, name, kind)}
        if not among:
            raise InputError("No module has a top-level function or value to edit. Give --patch.")
        chosen = deep_middle_and_top(survey.graph, survey.splicing, among=among)
        return [Change(files[module], kind, [files[module]]) for module in chosen]

    def measure_edits(self, changes: Sequence[Change]) -> Change | None:
        """Gives the slowest of those that built."""
        for change in changes:
            self._measure(
                change.label, _variants({AS_IT_IS: self._own}, self.rebuilding(change)), change
            )
        return max(
            (each for each in changes if self._run.values(each.label, AS_IT_IS, ELAPSED)),
            key=lambda each: self._run.median(each.label, AS_IT_IS, ELAPSED),
            default=None,
        )

    def measure_history(self, commits: Sequence[str], *, advice: bool) -> None:
        def trial(copy: WorkingCopy, harness: Harness) -> Observation:
            return replay(copy, commits, list(self._sources), harness)

        trials = CommitTrials(self._own, commits, list(self._sources))
        names = [f"commit {commit}" for commit in commits]
        for number, (name, commit) in enumerate(zip(names, commits, strict=True)):
            variant = Variant(AS_IT_IS, partial(trials.measure, number))
            self._measure(name, [variant], Change(commit[:7], HISTORY, []))
        if advice and any(self._run.median(name, AS_IT_IS, REBUILDS) > 0 for name in names):
            start = str(self._own.project.snapshot.commit)
            self.measure_remedies(trial, Change(f"{start[:7]}..{commits[-1][:7]}", HISTORY, []))

    def measure_remedies(self, trial: _Trial, change: Change) -> list[WorkingCopy]:
        """Gives the copies that build, the project's own first."""
        own = self._own
        is_optimised = self._run.median(FIRST_BUILD, AS_IT_IS, OPTIMISATION) > 0
        remedies = remedies_for(own.ghc, self._survey, is_optimised=is_optimised)
        copies = {
            each.name: WorkingCopy(own.project, self._home / str(number), each.ghc, each.flags)
            for number, each in enumerate(remedies)
        }
        if copies:
            self._measure(REMEDIES, _variants({AS_IT_IS: own} | copies, trial), change)
        built = (copy for name, copy in copies.items() if self._run.values(REMEDIES, name, ELAPSED))
        return [own, *built]

    def measure_fresh_starts(self, copies: Sequence[WorkingCopy]) -> None:
        """In the first copy whose compiler can serialize Core, on the highest module to splice."""
        able = [copy for copy in copies if copy.ghc.version_numbers >= SERIALIZED_CORE_SINCE]
        splicing = sorted(self._survey.splicing & set(self._sources.index))
        if not able or not splicing:
            return
        top = self._sources[max(splicing, key=self._survey.graph.levels.__getitem__)]
        copy, opened = able[0], Change(top, "comment", [top])
        variants = [
            Variant(
                f"{name}, {copy.ghc.label}",
                partial(fresh_start, copy, opened, flags, copy.home / f"start-{number}"),
            )
            for number, (name, flags) in enumerate(START_UP_FLAGS.items())
        ]
        self._measure(START_UP, variants, opened)

    def rebuilding(self, change: Change) -> _Trial:
        return lambda copy, harness: rebuild(copy, change, list(self._sources), harness)

    def _measure(self, name: str, variants: Sequence[Variant], change: Change) -> None:
        factors = {"edit": change.name, "kind": change.kind, "files": "\n".join(change.files)}
        batch = Benchmark(
            name,
            variants,
            factors,
            rounds=self._rounds,
            warms_up=False,
            may_fail=name in (REMEDIES, START_UP),
        )
        self._run = self._batches.measure_batches(batch)
