"""Build a copy, edit it and build again; then do the same in each way that might help."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from labkit.commands.rebuilds.advice import helps
from labkit.commands.rebuilds.editing import Change, can_edit
from labkit.commands.rebuilds.facts import (
    AS_IT_IS,
    CONFIRMATION,
    ELAPSED,
    EVERY_EDIT,
    FIRST_BUILD,
    HISTORY,
    OPTIMISATION,
    REBUILDS,
    REMEDIES,
    START_UP,
)
from labkit.commands.rebuilds.remedies import Evidence, Remedy, block_for, combined, remedies_for
from labkit.commands.rebuilds.replay import CommitTrials, replay
from labkit.commands.rebuilds.settings import THINGS_TO_TRY, RebuildsSettings
from labkit.commands.rebuilds.spread import COMMIT, spreads
from labkit.commands.rebuilds.survey import survey_of
from labkit.commands.rebuilds.trials import first_build, fresh_start, rebuild, rebuild_each
from labkit.commands.rebuilds.waiting import LINK
from labkit.commands.rebuilds.working_copy import WorkingCopy
from labkit.errors import InputError
from labkit.haskell.heights import deep_middle_and_top
from labkit.haskell.start_up import SERIALIZED_CORE_SINCE, START_UP_FLAGS
from labkit.measure.experiment import Benchmark, Harness, Observation, Variant
from labkit.measure.plans import Batches
from labkit.project.project import Project
from labkit.scratch import Scratch
from labkit.units import counted

_USUAL_ROUNDS, _CONFIRMING_ROUNDS = 3, 5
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
        wanted = (settings.tries or THINGS_TO_TRY) if settings.advice else ()
        if commits:
            examination.measure_history(commits, wanted)
            return
        built = examination.measure_edits(given or examination.chosen_edits(settings.kind))
        if wanted and built:
            copies = examination.measure_what_helps(built, wanted)
            if "core" in wanted:
                examination.measure_fresh_starts(copies)


def _variants(copies: Sequence[WorkingCopy], trial: _Trial) -> list[Variant]:
    return [Variant(copy.way.name, partial(trial, copy)) for copy in copies]


class _Examination:
    """Starts with the first build, from which every later step takes its modules."""

    def __init__(self, project: Project, home: Path, batches: Batches) -> None:
        self._home, self._batches = home, batches
        self._own = WorkingCopy(project, home / "own", Remedy(name=AS_IT_IS, ghc=project.ghc))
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

    def measure_edits(self, changes: Sequence[Change]) -> list[Change]:
        """Gives those that built."""
        for change in changes:
            trial = partial(rebuild, self._own, change, list(self._sources))
            self._measure(change.label, [Variant(AS_IT_IS, trial)], change)
        return [each for each in changes if self._run.values(each.label, AS_IT_IS, ELAPSED)]

    def measure_history(self, commits: Sequence[str], wanted: Collection[str]) -> None:
        def trial(copy: WorkingCopy, harness: Harness) -> Observation:
            return replay(copy, commits, list(self._sources), harness)

        trials = CommitTrials(self._own, commits, list(self._sources))
        names = [f"{COMMIT} {commit}" for commit in commits]
        for number, (name, commit) in enumerate(zip(names, commits, strict=True)):
            variant = Variant(AS_IT_IS, partial(trials.measure, number))
            self._measure(name, [variant], Change(commit[:7], HISTORY, []))
        if wanted and any(self._run.median(name, AS_IT_IS, REBUILDS) > 0 for name in names):
            start = str(self._own.project.snapshot.commit)
            self._compare_ways(
                trial, Change(f"{start[:7]}..{commits[-1][:7]}", HISTORY, []), wanted
            )

    def measure_what_helps(
        self, changes: Sequence[Change], wanted: Collection[str]
    ) -> list[WorkingCopy]:
        """Gives the copies that build, the project's own first."""

        def trial(copy: WorkingCopy, harness: Harness) -> Observation:
            return rebuild_each(copy, changes, list(self._sources), harness)

        name = changes[0].label if len(changes) == 1 else counted(len(changes), "edit")
        every = Change(name, EVERY_EDIT, [each.name for each in changes])
        return self._compare_ways(trial, every, wanted)

    def _compare_ways(
        self, trial: _Trial, change: Change, wanted: Collection[str]
    ) -> list[WorkingCopy]:
        own = self._own
        copies = [
            WorkingCopy(own.project, self._home / str(number), each)
            for number, each in enumerate(remedies_for(own.project, self._evidence(), wanted))
        ]
        if copies:
            self._measure(REMEDIES, _variants([own, *copies], trial), change)
        ways = [copy.way for copy in copies if not copy.way.changes_the_program]
        if helped := [each for each in ways if helps(self._run, REMEDIES, each.name)]:
            self._confirm(helped, trial, change)
        return [
            own,
            *(each for each in copies if self._run.values(REMEDIES, each.way.name, ELAPSED)),
        ]

    def _confirm(self, helped: Sequence[Remedy], trial: _Trial, change: Change) -> None:
        """In a new copy and new rounds, since whatever was picked was also lucky."""
        project, way, names = self._own.project, combined(helped), [each.name for each in helped]
        chosen = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
        copies = [self._own, WorkingCopy(project, self._home / "together", way)]
        factors = {"chosen": chosen, "block": block_for(way, project)}
        self._measure(CONFIRMATION, _variants(copies, trial), change, factors)

    def _evidence(self) -> Evidence:
        edits = spreads(self._run, self._survey)
        return Evidence(
            is_optimised=self._run.median(FIRST_BUILD, AS_IT_IS, OPTIMISATION) > 0,
            has_splices=bool(self._survey.splicing),
            links=any(LINK in set(each.parts.get("part", ())) for each in edits),
            most_modules=max(len(each.rebuilt) for each in edits),
        )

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

    def _rounds_of(self, benchmark: str) -> int:
        """The interval of three rounds is too wide to confirm much."""
        is_few = benchmark == CONFIRMATION and self._rounds >= _USUAL_ROUNDS
        return max(self._rounds, _CONFIRMING_ROUNDS) if is_few else self._rounds

    def _measure(
        self,
        name: str,
        variants: Sequence[Variant],
        change: Change,
        more: Mapping[str, str] | None = None,
    ) -> None:
        factors = {"edit": change.name, "kind": change.kind, "files": "\n".join(change.files)}
        factors |= more or {}
        batch = Benchmark(
            name,
            variants,
            factors,
            rounds=self._rounds_of(name),
            warms_up=False,
            may_fail=name in (REMEDIES, CONFIRMATION, START_UP),
        )
        self._run = self._batches.measure_batches(batch)
