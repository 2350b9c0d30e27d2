"""Build the variants, search each range for its steps, then measure all that work side by side."""

import os
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path

from labkit.commands.bench import time_limit, trials
from labkit.commands.bench.bisection import FEW_BROKEN, next_commit
from labkit.commands.bench.command import Command
from labkit.commands.bench.facts import (
    ALL_VARIANTS,
    BUILD,
    FIRST_LOOK,
    FIRST_RUN,
    INSTRUCTIONS,
    METRICS,
    REPEATED_BUILDS,
    RESIDENCY,
    BenchFacts,
    History,
    profiles_of,
    stage_of,
)
from labkit.commands.bench.figures import LEAST_NOISY_STEP, TIMINGS, Figure, Figures
from labkit.commands.bench.limits import more_rounds
from labkit.commands.bench.profiling import MOST_PAIRS, Side, moved_pairs
from labkit.commands.bench.settings import BenchSettings
from labkit.commands.bench.stage import NO_SUCH_PROGRAM, Stage
from labkit.commands.bench.variants import candidates_of
from labkit.errors import InputError
from labkit.files import file_sha256, repr_sha256
from labkit.haskell.source_text import SUFFIXES
from labkit.measure.counts import spread
from labkit.measure.experiment import Benchmark, Harness, Observation, Variant
from labkit.measure.plans import Batches, Search
from labkit.measure.process import rss_floor_bytes
from labkit.measure.records import Trial
from labkit.measure.run import Run
from labkit.measure.stats import FEWEST_ROUNDS
from labkit.project.programs import DOES_NOT_BUILD
from labkit.project.project import Project, split_options
from labkit.running.residency import PROBES
from labkit.scratch import Scratch
from labkit.toolchains.native import VALGRIND
from labkit.toolchains.pins import load_pin

_MOST_REPEATED_BUILDS = 5


def make_plan(settings: BenchSettings) -> Search:
    limits, words = settings.limits, _words(settings)
    every_flag = [flag for options in settings.ghc_options for flag in split_options(options)]
    project = Project.open(settings.folder, flags=every_flag, command=settings.build)
    if not settings.rev and not any(name.endswith(SUFFIXES) for name in project.snapshot.files):
        raise InputError(f"{settings.folder} holds no Haskell. Name a project's folder.")
    candidates, histories, compilers = candidates_of(settings, project)
    if limits and len(candidates) == 1:
        raise InputError("A limit needs two variants. Give --rev, --ghc or --ghc-options twice.")
    facts = BenchFacts(
        candidates=candidates,
        histories=histories,
        rss_floor_bytes=rss_floor_bytes(),
        times_first_variant=True,
    )
    toolchains = {label: ghc.build for label, ghc in compilers.items()}
    if settings.counts_instructions:
        toolchains["Valgrind"] = load_pin(VALGRIND).build

    def choose(batches: Batches) -> None:
        command = Command(words, project)
        with Scratch() as scratch:
            stages = {
                candidate.name: Stage(
                    candidate=candidate,
                    ghc=compilers[candidate.ghc],
                    command=command,
                    settings=settings,
                    working_tree=project,
                    folder=scratch / f"{number:06}",
                )
                for number, candidate in enumerate(facts.candidates)
            }
            _Procedure(settings, stages, batches).carry_out(histories)

    inputs = _inputs(project, words, facts)
    return Search(
        choose, METRICS, settings.rounds, inputs=inputs, toolchains=toolchains, facts=facts
    )


def _words(settings: BenchSettings) -> list[str]:
    """One word that names no file may be a whole command line, as `compare` takes it."""
    words = settings.command or ([] if settings.project else ["Main"])
    if len(words) == 1 and not any(os.path.exists(f / words[0]) for f in (settings.folder, Path())):
        try:
            words = shlex.split(words[0])
        except ValueError as error:
            raise InputError(f"Cannot split {words[0]!r}: {str(error).lower()}.") from None
    if not words or not words[0] or "\0" in "".join(words):
        raise InputError("There is nothing to run. Give a command; in a shell, it goes after --.")
    return words


def _inputs(project: Project, words: Sequence[str], facts: BenchFacts) -> dict[str, str]:
    commits = [each.commit for each in facts.candidates]
    inputs = {"what --rev names": repr_sha256(commits)}
    if None in commits:
        inputs["the working tree"] = project.digest
    for word in (*words, "cabal.project.local"):
        if found := next(filter(os.path.isfile, (project.folder / word, Path(word))), None):
            inputs[f"the file {word}"] = file_sha256(found)
    return inputs


def _build_of(name: str, build: Callable[[Harness], Observation]) -> Variant:
    """The time limit is the command's, and a build may take far longer."""
    return Variant(name, lambda harness: build(replace(harness, time_limit_s=None)))


class _Procedure:
    """Resuming replays this over the stored trials, so it reads only what it has asked for."""

    _run: Run

    def __init__(self, settings: BenchSettings, stages: dict[str, Stage], batches: Batches) -> None:
        self._settings, self._stages, self._batches = settings, stages, batches
        self._working: set[str] = set()
        self._failures: dict[str, str] = {}
        self._differences: dict[tuple[str, str], bool] = {}
        given_s = settings.time_limit_s
        self._limit = time_limit.Limit(given_s) if given_s else time_limit.UNSCALED

    def carry_out(self, histories: Sequence[History]) -> None:
        in_ranges = {name for history in histories for name in history.names}
        others = [name for name in self._stages if name not in in_ranges]
        self._working |= {name for name in others if self._builds(name, may_fail=False)}
        for name in takewhile(lambda name: name not in in_ranges, self._stages):
            if name in self._working and len(self._stages) > 1 and self._needs_a_first_run():
                self._run_first(name)
        for history in histories:
            self._search(history.names)
        names = [name for name in self._stages if name in self._working]
        if not names:
            self._refuse_a_missing_program()
            return
        in_rounds = [self._measure(ALL_VARIANTS, names, trials.measure)]
        for name in others:
            self._take_counts(name, ALL_VARIANTS)
        if self._settings.repeats_builds:
            variants = [_build_of(name, self._stages[name].build_again) for name in names]
            builds = Benchmark(
                REPEATED_BUILDS,
                variants,
                rounds=_MOST_REPEATED_BUILDS,
                warms_up=False,
                answers_may_differ=not self._settings.same_output,
            )
            self._ask(builds)
            in_rounds.append(builds)
        if limits := self._settings.limits:
            for benchmark in in_rounds:
                self._batches.extend(benchmark, partial(more_rounds, limits))
        if self._settings.profile:
            self._profile(moved_pairs(self._run)[:MOST_PAIRS])

    def _profile(self, pairs: Sequence[tuple[str, str]]) -> None:
        sides = {name: Side(self._stages[name]) for pair in pairs for name in pair}
        for older, newer in pairs:
            variants = [
                Variant(name, partial(self._limit.hold, partial(sides[name].measure, sides[other])))
                for name, other in ((older, newer), (newer, older))
            ]
            self._ask(Benchmark(profiles_of(older, newer), variants, warms_up=False, may_fail=True))

    def _needs_a_first_run(self) -> bool:
        """The stored facts decide, since a resumed run has to keep the order that it began with."""
        return (
            self._limit is time_limit.UNSCALED and self._run.facts(BenchFacts).times_first_variant
        )

    def _run_first(self, name: str) -> None:
        """Rounds are in a random order, so one that never ends could otherwise come first."""
        benchmark = stage_of(FIRST_RUN, name)
        self._measure(benchmark, [name], trials.measure, rounds=1, warms_up=False)
        self._scale_limit(benchmark, name)

    def _scale_limit(self, benchmark: str, name: str) -> None:
        if self._limit is time_limit.UNSCALED and (good := self._good_trials(benchmark, name)):
            self._limit = time_limit.scaled_from(name, good)

    def _good_trials(self, benchmark: str, name: str) -> list[Trial]:
        return [t for t in self._run.trials(benchmark) if t.variant == name and t.status == "ok"]

    def _refuse_a_missing_program(self) -> None:
        for name, reason in reversed(self._failures.items()):
            if reason.startswith(NO_SUCH_PROGRAM):
                raise InputError(f"Cannot run the command in {name}: {reason}. Check its name.")

    def _search(self, names: Sequence[str]) -> None:
        working: list[int] = []
        broken: list[int] = []
        while len(working) + len(broken) < self._settings.most_builds:
            commit = next_commit(
                len(names), working, broken, lambda a, b: self._differ(names[a], names[b])
            )
            if commit is None:
                break
            if self._lacks_a_start(names, broken) and self._needs_a_first_run():
                commit = len(broken)
            (working if self._works(names[commit]) else broken).append(commit)
            ends = (self._failures.get(names[end], DOES_NOT_BUILD) for end in (0, -1))
            if DOES_NOT_BUILD not in ends:  # both build and fail, so the command is at fault
                break
        self._working |= {names[commit] for commit in working}

    def _lacks_a_start(self, names: Sequence[str], broken: Sequence[int]) -> bool:
        """Whether a range's first few commits do not build. The next then sets the time limit,
        and not the last, which is the likeliest never to end."""
        reasons = {self._failures.get(name) for name in names[: len(broken)]}
        return reasons == {DOES_NOT_BUILD} and len(broken) < FEW_BROKEN

    def _builds(self, name: str, *, may_fail: bool) -> bool:
        variants = [_build_of(name, self._stages[name].build)]
        benchmark = stage_of(BUILD, name)
        self._ask(Benchmark(benchmark, variants, rounds=1, warms_up=False, may_fail=may_fail))
        return self._succeeded(benchmark, name)

    def _works(self, name: str) -> bool:
        if not self._builds(name, may_fail=True):
            return False
        benchmark = stage_of(FIRST_LOOK, name)
        self._measure(benchmark, [name], trials.measure, rounds=FEWEST_ROUNDS, warms_up=False)
        if not self._succeeded(benchmark, name):
            return False
        self._scale_limit(benchmark, name)
        self._take_counts(name, benchmark)
        return True

    def _succeeded(self, benchmark: str, name: str) -> bool:
        for trial in self._run.trials(benchmark):
            if trial.status != "ok":
                self._failures[name] = trial.reason
                return False
        return True

    def _take_counts(self, name: str, earlier: str) -> None:
        if not (seen := self._run.values(earlier, name, "residency")):
            return  # it failed, is a suite, or started none of the variant's programs
        ordinary = self._good_trials(earlier, name)
        # With a status that it never has otherwise, it did not do the same work.
        usual = {trial.exit_status or 0 for trial in ordinary}
        limit = self._limit if self._settings.time_limit_s else time_limit.for_counting(ordinary)
        probe = partial(trials.probe_residency, max(seen.values()), usual)
        alone = partial(self._measure, names=[name], warms_up=False, limit=limit)
        alone(stage_of(RESIDENCY, name), take=probe, rounds=PROBES, may_fail=True)
        if self._settings.counts_instructions:
            count = partial(trials.count_instructions, usual)
            alone(stage_of(INSTRUCTIONS, name), take=count, rounds=FEWEST_ROUNDS)

    def _differ(self, older: str, newer: str) -> bool:
        if (older, newer) not in self._differences:
            self._differences[older, newer] = self._find_difference(older, newer)
        return self._differences[older, newer]

    def _find_difference(self, older: str, newer: str) -> bool:
        """First looks settle counts. Times that look different are taken again, side by side."""
        least = self._settings.least_step / 100
        looks = Figures(self._run, partial(stage_of, FIRST_LOOK))
        shared = [each for each in looks.of(newer) if each in looks.of(older)]
        timings = [each for each in shared if each.metric in TIMINGS]
        counts = [each for each in shared if each not in (*timings, Figure("build"))]
        if looks.moved(newer, older, counts, least):
            return True
        medians = ([looks.value(name, each) for name in (older, newer)] for each in timings)
        if all(spread(pair) < 1 + LEAST_NOISY_STEP for pair in medians):
            return False
        benchmark = f"{newer} against {older}"
        self._measure(benchmark, [older, newer], trials.measure)
        return bool(Figures(self._run, lambda _: benchmark).moved(newer, older, timings, least))

    def _measure(
        self,
        benchmark: str,
        names: Sequence[str],
        take: Callable[[Stage, Harness], Observation],
        *,
        rounds: int | None = None,
        warms_up: bool = True,
        may_fail: bool = False,
        limit: time_limit.Limit | None = None,
    ) -> Benchmark:
        hold = (limit or self._limit).hold
        variants = [
            Variant(name, partial(hold, partial(take, self._stages[name]))) for name in names
        ]
        asked = Benchmark(
            benchmark,
            variants,
            rounds=rounds,
            warms_up=warms_up,
            may_fail=may_fail,
            answers_may_differ=not self._settings.same_output,
        )
        self._ask(asked)
        return asked

    def _ask(self, benchmark: Benchmark) -> None:
        self._run = self._batches.measure_batches(benchmark)
