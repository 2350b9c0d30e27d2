"""What a Dask worker does for a run: set up the experiment, and measure whole rounds of it."""

import hashlib
import os
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from labkit.errors import InputError, MeasurementError, explained_os_errors
from labkit.measure.attempt import Step, attempt, machine_to_ourselves, warm_up_for
from labkit.measure.experiment import Benchmark
from labkit.measure.identity import WatchedFiles, experiment_differences, new_manifest
from labkit.measure.machine import Machine, this_machine
from labkit.measure.plans import Archive, Experiment, Plan
from labkit.measure.process import Launcher
from labkit.measure.records import Manifest, Trial
from labkit.measure.run_folder import TrialLog
from labkit.measure.settings import Settings
from labkit.scratch import Scratch

_POLL_S = 0.05


@dataclass(frozen=True)
class Job:
    """`folder` is the client's current one. `token` is new for each connection."""

    plan: Callable[[Any], Plan]
    settings: Settings
    folder: str
    token: str


@dataclass(frozen=True)
class Round:
    """`files` is what the trials wrote, and `watched` the hashes of the user's own files."""

    trials: list[Trial]
    files: dict[str, bytes]
    machine: Machine
    watched: dict[str, str]


@dataclass
class _Prepared:
    plan: Plan
    files: WatchedFiles
    warm: set[tuple[str, str]] = field(default_factory=set)


_prepared: dict[str, _Prepared] = {}


@contextmanager
def _machine_lock() -> Iterator[None]:
    """Workers on one machine may have several threads, users and caches. They lock /tmp itself,
    since a file in it would belong to whichever user came first."""
    import fcntl  # not on Windows, where labkit still reads and draws

    shared = os.open("/tmp", os.O_RDONLY)
    try:
        fcntl.flock(shared, fcntl.LOCK_EX)
        yield
    finally:
        os.close(shared)


@contextmanager
def _alone(job: Job) -> Iterator[_Prepared]:
    """Installing and building disturb a measurement too."""
    folder = chdir(job.folder) if os.path.isdir(job.folder) else nullcontext()
    with explained_os_errors(), _machine_lock(), folder:
        if job.token not in _prepared:
            plan = job.plan(job.settings)
            _prepared.clear()
            _prepared[job.token] = _Prepared(plan, WatchedFiles(plan.watched))
        yield _prepared[job.token]


@contextmanager
def _while_wanted(launcher: Launcher) -> Iterator[None]:
    """Dask cannot stop a task that runs. When its client leaves, or the worker closes, we do."""
    from distributed import get_worker

    worker = get_worker()
    key = worker.get_current_task()
    is_over = threading.Event()

    def is_wanted() -> bool:
        task = worker.state.tasks.get(key)
        is_open = worker.status.name in ("running", "paused")
        return is_open and task is not None and task.state != "cancelled"

    def abort_when_unwanted() -> None:
        while is_wanted():
            if is_over.wait(_POLL_S):
                return
        launcher.abort()

    if not is_wanted():  # it was waiting for the machine
        raise MeasurementError("The round was cancelled.")
    threading.Thread(target=abort_when_unwanted, daemon=True).start()
    try:
        yield
    finally:
        is_over.set()


def prepare(job: Job) -> tuple[Plan, Machine]:
    with _alone(job) as prepared:
        return prepared.plan, this_machine()


def take_round(
    job: Job, manifest: Manifest, keys: Sequence[tuple[str, str, int]], batch: Benchmark | None
) -> Round:
    """A study's variants are this worker's own, built with its own toolchains. A search's
    `batch` comes from the client."""
    with _alone(job) as prepared, Scratch() as scratch:
        experiment, files = prepared.plan, prepared.files
        assert not isinstance(experiment, Archive)
        ours = new_manifest(manifest.notebook, job.settings, experiment)
        if differences := experiment_differences(manifest, ours, files):
            raise InputError(
                f"A worker ({this_machine()}) would not measure the same run: "
                f"{'; '.join(differences)}. Give every worker the same files and number of cores."
            )
        benchmarks = experiment.benchmarks if isinstance(experiment, Experiment) else []
        if batch:
            benchmarks = [batch]
        own = (Step(each, v, keys[0][2]) for each in benchmarks for v in each.variants)
        steps = list(map({step.key: step for step in own}.__getitem__, keys))
        cold = [step for step in steps if step.case not in prepared.warm]
        log, limit_s = TrialLog(scratch), job.settings.time_limit_s
        with machine_to_ourselves(), Launcher() as launcher, _while_wanted(launcher):
            warm_up = warm_up_for(cold, experiment.warmups)
            trials = [attempt(step, launcher, log, experiment.metrics, limit_s) for step in warm_up]
            trials = [trial for trial in trials if trial.status != "ok"]
            watched = files.untouched() if manifest.files is None else manifest.files
            trials += [attempt(step, launcher, log, experiment.metrics, limit_s) for step in steps]
        files.require_unchanged(watched)
        prepared.warm.update(step.case for step in steps)
        paths = (path for path in scratch.rglob("*") if path.is_file())
        written = {path.relative_to(scratch).as_posix(): path.read_bytes() for path in paths}
    # Salted, so that the name tells a run's machines apart and says nothing else.
    name = hashlib.sha256(f"{manifest.started} {socket.gethostname()}".encode()).hexdigest()[:6]
    trials = [trial.model_copy(update={"machine": name}) for trial in trials]
    return Round(trials, written, this_machine(), watched)
