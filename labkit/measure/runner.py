"""Measure an experiment in seeded, interleaved rounds, going on from wherever it stopped."""

import math
import os
import random
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

from tqdm import tqdm

from labkit.errors import InputError
from labkit.files import cache_folder, exclusively, hide_home, write_atomically
from labkit.measure.experiment import Bench, Benchmark, Experiment, Variant
from labkit.measure.identity import (
    OTHER_PLAN,
    WatchedFiles,
    experiment_differences,
    new_manifest,
    now,
    plan_of,
    refuse_differences,
    setup_differences,
)
from labkit.measure.machine import busy_cpu_s, conditions
from labkit.measure.process import Launcher, TrialError
from labkit.measure.records import FAILURES_TO_GIVE_UP, WARM_UP, Manifest, Trial
from labkit.measure.run import Run
from labkit.measure.run_folder import (
    TrialLog,
    existing_manifest,
    locked,
    trial_name,
    write_manifest,
)
from labkit.measure.settings import FolderSettings, Settings
from labkit.units import counted

_MEASURING = "LABKIT_MEASURING"


@dataclass(frozen=True)
class Step:
    benchmark: Benchmark
    variant: Variant
    round: int

    @property
    def case(self) -> tuple[str, str]:
        return (hide_home(self.benchmark.name), hide_home(self.variant.name))

    @property
    def key(self) -> tuple[str, str, int]:
        return (*self.case, self.round)


def schedule(experiment: Experiment, seed: int | str) -> Iterator[Step]:
    """Within a round, the variants of one benchmark stay together: that is where drift cancels."""
    for round_ in range(1, experiment.rounds + 1):
        order = random.Random(f"{seed} {round_}")
        due = [each for each in experiment.benchmarks if round_ <= (each.rounds or round_)]
        # Counts go first, so that they do not stretch the first round of timings.
        for benchmark in sorted(order.sample(due, len(due)), key=lambda each: each.warms_up):
            for variant in order.sample(benchmark.variants, len(benchmark.variants)):
                yield Step(benchmark, variant, round_)


def run_experiment(
    notebook: str, settings: FolderSettings, experiment: Experiment, folder: Path
) -> None:
    """Measure whatever `folder` still lacks. A folder that holds a different run is refused."""
    files = WatchedFiles(experiment.watched)
    manifest = new_manifest(notebook, settings, experiment)
    with locked(folder):
        if stored := existing_manifest(folder):
            refuse_differences(folder, setup_differences(stored, notebook, settings))
            refuse_differences(folder, experiment_differences(stored, manifest, files))
        if experiment.products:
            _write_products(folder, experiment.products, None if stored else manifest)
        if not isinstance(settings, Settings):  # a notebook that only reads
            return
        with ExitStack() as held:
            runner = _Runner(folder, stored or manifest, settings, experiment, files, held)
            if experiment.search:
                experiment.search(runner.measure_batch)
                runner.end_search()
            else:
                runner.measure(schedule(experiment, settings.seed))
            if not runner.has_measured and (stored or not experiment.products):
                print(f"Nothing left to measure in {folder}.", file=sys.stderr)


def _write_products(folder: Path, products: Mapping[str, bytes], new: Manifest | None) -> None:
    """One that is there already is left alone: in a resumed run, the user may have edited it."""
    missing = [name for name in products if not (folder / name).exists()]
    if new:
        for name in products.keys() - set(missing):
            raise InputError(f"{folder} already holds {name}. Choose another folder.")
        write_manifest(folder, new)
    for name in missing:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, products[name])


@contextmanager
def _machine_to_ourselves() -> Iterator[None]:
    if os.environ.get(_MEASURING):  # we are being measured, by the labkit that holds the lock
        yield
        return
    with exclusively(cache_folder() / ".measuring.lock", "another labkit to finish measuring"):
        os.environ[_MEASURING] = "1"
        try:
            yield
        finally:
            del os.environ[_MEASURING]


def _others_cpu_s(launcher: Launcher) -> float:
    own = os.times()
    ours = own.user + own.system + own.children_user + own.children_system
    return busy_cpu_s() - ours - launcher.children_cpu_s


class _Runner:
    def __init__(
        self,
        folder: Path,
        manifest: Manifest,
        settings: Settings,
        experiment: Experiment,
        files: WatchedFiles,
        held: ExitStack,
    ) -> None:
        self._held = held
        self._launcher: Launcher | None = None
        self._batches = 0
        self._folder = folder
        self._manifest = manifest
        self._settings = settings
        self._experiment = experiment
        self._files = files
        self._log = TrialLog(folder)
        self._worked: set[tuple[str, str]] = set()
        self._failures: Counter[tuple[str, str]] = Counter()
        for trial in self._log.trials.values():
            self._count(trial)

    @property
    def has_measured(self) -> bool:
        return self._launcher is not None

    def measure_batch(self, benchmark: Benchmark) -> Run:
        plan, plans = plan_of(benchmark, self._experiment.rounds), self._manifest.benchmarks
        if self._batches == len(plans):
            self._update_manifest(benchmarks=[*plans, plan])
        elif plans[self._batches] != plan:
            refuse_differences(self._folder, [OTHER_PLAN])
        self._batches += 1
        batch = replace(self._experiment, benchmarks=[benchmark], rounds=plan.rounds)
        self.measure(schedule(batch, f"{self._settings.seed} {plan.name}"))
        return Run(self._folder, just_measured=True)

    def end_search(self) -> None:
        if self._manifest.searching:
            self._update_manifest(searching=False)

    def measure(self, planned: Iterable[Step]) -> None:
        steps = [
            step for step in planned if step.key not in self._log.trials and self._is_due(step)
        ]
        if not steps:
            return
        launcher = self._launcher or self._begin(len(steps))
        # Each start warms up again, since caches may have gone cold in between.
        cases = {step.case: Step(step.benchmark, step.variant, WARM_UP) for step in steps}
        warm_up = [step for step in cases.values() if step.benchmark.warms_up]
        warm_up *= self._experiment.warmups
        total, stays = len(warm_up) + len(steps), self._experiment.search is None
        with tqdm(
            total=total, unit="trial", smoothing=0, mininterval=1, miniters=1, leave=stays
        ) as bar:
            self._take(warm_up, launcher, bar)
            if self._manifest.files is None:
                self._update_manifest(files=self._files.untouched())
            self._take(steps, launcher, bar)

    def _begin(self, trials: int) -> Launcher:
        action = "Resuming" if self._log.trials else "Measuring into"
        to_go = "" if self._experiment.search else f": {counted(trials, 'trial')} to go"
        print(f"{action} {self._folder}{to_go}.", file=sys.stderr)
        self._held.enter_context(_machine_to_ourselves())
        self._launcher = self._held.enter_context(Launcher())
        if not self._log.trials:
            self._update_manifest(conditions=conditions())
        return self._launcher

    def _take(self, steps: list[Step], launcher: Launcher, bar: "tqdm[NoReturn]") -> None:
        rounds = max((step.round for step in steps), default=0)
        for step in steps:
            stage = f"round {step.round}/{rounds}" if step.round else "warm-up"
            subject = step.benchmark.name if self._experiment.search else self._manifest.notebook
            bar.set_description(f"{subject} {stage}", refresh=bar.n == 0)
            if self._is_due(step):
                trial = self._attempt(step, launcher)
                self._files.require_unchanged(self._manifest.files or {})
                is_discarded = step.round == WARM_UP and trial.status == "ok"
                if not is_discarded and step.key not in self._log.trials:
                    self._log.append(trial)
                    self._count(trial)
            bar.update()

    def _attempt(self, step: Step, launcher: Launcher) -> Trial:
        name = trial_name(*step.key)
        trial = Trial(
            benchmark=step.case[0], variant=step.case[1], round=step.round, status="ok", ended=""
        )
        started, others_before = time.monotonic(), _others_cpu_s(launcher)
        with self._log.raw_folder(name, keep=step.round != WARM_UP) as raw:
            try:
                seen = step.variant.measure(
                    Bench(launcher, raw, step.round, self._settings.time_limit_s)
                )
            except TrialError as error:
                status = "timed out" if error.timed_out else "failed"
                outcome: dict[str, object] = {
                    "status": status,
                    "reason": str(error),
                    "stderr": error.stderr,
                }
            else:
                if unknown := seen.values.keys() - self._experiment.metrics.keys():
                    raise ValueError(f"the experiment declares no metric {min(unknown)!r}")
                outcome = {
                    "values": {k: v for k, v in seen.values.items() if math.isfinite(v)},
                    "answer": seen.answer,
                    "series": self._log.write_series(name, seen.series) if step.round else {},
                }
        outcome["took_s"] = round(time.monotonic() - started, 4)
        outcome["other_cpu_s"] = round(_others_cpu_s(launcher) - others_before, 4)
        return Trial.model_validate({**trial.model_dump(), **outcome, "ended": now()})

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
