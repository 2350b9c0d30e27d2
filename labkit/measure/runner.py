"""Measure an experiment in seeded, interleaved rounds, going on from wherever it stopped."""

import random
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NoReturn

from tqdm import tqdm

from labkit.errors import InputError
from labkit.files import write_atomically
from labkit.masking.fingerprint import fingerprint
from labkit.measure.attempt import Step, attempt, machine_to_ourselves, warm_up_for
from labkit.measure.cluster import Cluster, Order
from labkit.measure.cluster_worker import Round
from labkit.measure.experiment import Benchmark
from labkit.measure.identity import (
    WatchedFiles,
    experiment_differences,
    plan_of,
    refuse_differences,
    setup_differences,
)
from labkit.measure.machine import conditions
from labkit.measure.plans import Archive, Experiment, MoreRounds, Plan, Search
from labkit.measure.process import Launcher
from labkit.measure.records import FAILURES_TO_GIVE_UP, WARM_UP, Manifest, Trial, clear_secrets
from labkit.measure.run import Run, is_unfinished
from labkit.measure.run_folder import (
    TrialLog,
    existing_manifest,
    locked,
    mask_clear_secrets,
    write_manifest,
)
from labkit.measure.settings import FolderSettings, Settings
from labkit.progress import progress
from labkit.units import counted

_OTHER_SEARCH = "its unfinished search went another way, as that of another labkit version can"


def schedule(experiment: Experiment, seed: int | str) -> Iterator[Step]:
    """Within a round, the variants of one benchmark stay together: that is where drift cancels."""
    for round_ in range(1, experiment.rounds + 1):
        order = random.Random(f"{seed} {round_}")
        due = [each for each in experiment.benchmarks if round_ <= (each.rounds or round_)]
        # Counts go first, so that they do not stretch the first round of timings.
        for benchmark in sorted(order.sample(due, len(due)), key=lambda each: each.warms_up):
            for variant in order.sample(benchmark.variants, len(benchmark.variants)):
                yield Step(benchmark, variant, round_)


def carry_out(
    plan: Plan, manifest: Manifest, settings: FolderSettings, folder: Path, cluster: Cluster | None
) -> None:
    """Measure whatever `folder` still lacks. A folder that holds a different run is refused."""
    files = WatchedFiles({} if cluster else plan.watched)
    with locked(folder):
        if stored := existing_manifest(folder):
            refuse_differences(folder, setup_differences(stored, manifest.notebook, settings))
            if clear := clear_secrets(folder):
                stored = stored.model_copy(update={"fingerprint": fingerprint(clear)})
            watched = None if cluster else files  # each worker checks its own
            refuse_differences(folder, experiment_differences(stored, manifest, watched))
            mask_clear_secrets(folder)
        if plan.products:
            _write_products(folder, plan.products, None if stored else manifest)
        if isinstance(plan, Archive):
            return
        assert isinstance(settings, Settings)
        runner = _Runner(plan, stored or manifest, settings, folder, files=files, cluster=cluster)
        with closing(runner):
            if isinstance(plan, Experiment):
                runner.measure(schedule(plan, settings.seed))
                if plan.more_rounds:
                    for benchmark in plan.benchmarks:
                        runner.extend(benchmark, plan.more_rounds)
                for tidy_up in plan.when_finished:
                    tidy_up()
            # A finished search is not replayed, since an earlier labkit may have chosen otherwise.
            elif not stored or is_unfinished(Run(folder)):
                plan.choose(runner)
                runner.end_search()
        if not runner.has_measured:
            print(f"Nothing left to measure in {folder}.", file=sys.stderr)


def _write_products(folder: Path, products: Mapping[str, bytes], new: Manifest | None) -> None:
    """One that is there already is left alone: in a resumed run, the user may have edited it."""
    missing = [name for name in products if not (folder / name).exists()]
    if new:
        for name in products.keys() - set(missing):
            raise InputError(f"{folder} already holds {name}. Choose another folder.")
        write_manifest(folder, new)
    _write_files(folder, {name: products[name] for name in missing})


def _write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, content)


class _Runner:
    def __init__(
        self,
        plan: Experiment | Search,
        manifest: Manifest,
        settings: Settings,
        folder: Path,
        *,
        files: WatchedFiles,
        cluster: Cluster | None,
    ) -> None:
        self.has_measured = False
        self._cluster = cluster
        self._held = ExitStack()
        self._launcher: Launcher | None = None
        self._batches = 0
        self._folder = folder
        self._manifest = manifest
        self._settings = settings
        self._plan = plan
        self._is_search = isinstance(plan, Search)
        self._files = files
        self._log = TrialLog(folder)
        self._worked: set[tuple[str, str]] = set()
        self._failures: Counter[tuple[str, str]] = Counter()
        for trial in self._log.trials.values():
            self._count(trial)

    def close(self) -> None:
        self._held.close()

    @property
    def width(self) -> int:
        """As the run began, so that resuming on another cluster replays the same search."""
        return self._manifest.workers or 1

    def measure_batches(self, *benchmarks: Benchmark) -> Run:
        self.measure([step for benchmark in benchmarks for step in self._add_batch(benchmark)])
        return Run(self._folder, just_measured=True)

    def _add_batch(self, benchmark: Benchmark) -> Iterator[Step]:
        plan, plans = plan_of(benchmark, self._plan.rounds), self._manifest.benchmarks
        if self._batches == len(plans):
            self._update_manifest(benchmarks=[*plans, plan])
        elif plans[self._batches] != plan:
            refuse_differences(self._folder, [_OTHER_SEARCH])
        self._batches += 1
        batch = Experiment([benchmark], self._plan.metrics, plan.rounds)
        return schedule(batch, f"{self._settings.seed} {plan.name}")

    def extend(self, benchmark: Benchmark, more_rounds: MoreRounds) -> None:
        """Each look is stored before it is measured, so that resuming stops at the same ones."""
        plan = plan_of(benchmark, self._plan.rounds)
        looks = self._manifest.looks.get(plan.name, [plan.rounds])
        while True:
            if self._manifest.looks.get(plan.name) != looks:
                self._update_manifest(looks={**self._manifest.looks, plan.name: looks})
            longer = Experiment([replace(benchmark, rounds=None)], self._plan.metrics, looks[-1])
            self.measure(schedule(longer, f"{self._settings.seed} {plan.name}"))
            if (rounds := more_rounds(Run(self._folder), plan.name)) is None:
                return
            print(f"A limit is undecided, so going on to {rounds} rounds.", file=sys.stderr)
            looks = [*looks, rounds]

    def end_search(self) -> None:
        if self._manifest.searching:
            self._update_manifest(searching=False)

    def measure(self, planned: Iterable[Step]) -> None:
        steps = [
            step for step in planned if step.key not in self._log.trials and self._is_due(step)
        ]
        if not steps:
            return
        if not self.has_measured:
            action = "Resuming" if self._log.trials else "Measuring into"
            to_go = "" if self._is_search else f": {counted(len(steps), 'trial')} to go"
            print(f"{action} {self._folder}{to_go}.", file=sys.stderr)
            self.has_measured = True
        if self._cluster:
            self._take_on(self._cluster, steps)
            return
        launcher = self._launcher or self._begin()
        # Each start warms up again, since caches may have gone cold in between.
        warm_up = warm_up_for(steps, self._plan.warmups)
        done = 0 if self._is_search else len(self._log.trials)
        with self._progress(self._subject(steps[0]), len(warm_up) + len(steps), done) as bar:
            self._take(warm_up, launcher, bar)
            if self._manifest.files is None:
                self._update_manifest(files=self._files.untouched())
            self._take(steps, launcher, bar)

    def _begin(self) -> Launcher:
        self._held.enter_context(machine_to_ourselves())
        self._launcher = self._held.enter_context(Launcher())
        if not self._log.trials:
            self._update_manifest(conditions=conditions())
        return self._launcher

    def _take(self, steps: list[Step], launcher: Launcher, bar: "tqdm[NoReturn]") -> None:
        rounds = max((step.round for step in steps), default=0)
        for step in steps:
            stage = f"round {step.round}/{rounds}" if step.round else "warm-up"
            is_first = bar.n == bar.initial and sys.stderr.isatty()
            bar.set_description_str(f"{self._subject(step)} {stage}", refresh=is_first)
            if self._is_due(step):
                trial = self._attempt(step, launcher)
                self._files.require_unchanged(self._manifest.files or {})
                is_discarded = step.round == WARM_UP and trial.status == "ok"
                if not is_discarded and step.key not in self._log.trials:
                    self._log.append(trial)
                    self._count(trial)
            bar.update()

    def _attempt(self, step: Step, launcher: Launcher) -> Trial:
        metrics, limit_s = self._plan.metrics, self._settings.time_limit_s
        return attempt(step, launcher, self._log, metrics, limit_s)

    def _take_on(self, cluster: Cluster, steps: list[Step]) -> None:
        """A round is stored whole or not at all, so that it stays on one worker on resuming too."""
        with self._progress(f"{self._subject(steps[0])} on the cluster", len(steps)) as bar:
            for taken in cluster.take(self._orders(steps)):
                bar.update(sum(trial.round != WARM_UP for trial in self._store(taken)))

    def _orders(self, steps: list[Step]) -> Iterator[Order]:
        """Each of a search's benchmarks has rounds of its own; a study's share theirs."""
        for _, group in groupby(steps, lambda step: (self._subject(step), step.round)):
            if due := list(filter(self._is_due, group)):
                batch = due[0].benchmark if self._is_search else None
                yield self._manifest, [step.key for step in due], batch

    def _store(self, taken: Round) -> list[Trial]:
        if self._manifest.files not in (None, taken.watched):
            raise InputError("The workers' programs or inputs differ. Give all the same.")
        machines = {**(self._manifest.machines or {}), taken.trials[0].machine: taken.machine}
        self._update_manifest(files=taken.watched, machines=machines)
        _write_files(self._folder, taken.files)
        fresh = [trial for trial in taken.trials if trial.key not in self._log.trials]
        self._log.append_together(fresh)
        for trial in fresh:
            self._count(trial)
        return fresh

    def _subject(self, step: Step) -> str:
        return step.benchmark.name if self._is_search else self._manifest.notebook

    def _progress(self, subject: str, to_go: int, done: int = 0) -> "tqdm[NoReturn]":
        stays = not self._is_search
        return progress(
            subject,
            done + to_go,
            initial=done,
            unit="trial",
            smoothing=0,
            mininterval=1,
            miniters=1,
            leave=stays,
        )

    def _count(self, trial: Trial) -> None:
        if trial.status == "ok":
            self._worked.add(trial.key[:2])
        else:
            self._failures[trial.key[:2]] += 1

    def _is_due(self, step: Step) -> bool:
        return step.case in self._worked or self._failures[step.case] < FAILURES_TO_GIVE_UP

    def _update_manifest(self, **fields: object) -> None:
        self._manifest = self._manifest.model_copy(update=fields)
        write_manifest(self._folder, self._manifest)
