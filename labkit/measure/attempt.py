"""One trial, from its step in the schedule to its record, on a machine that is ours alone."""

import math
import os
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from labkit.files import cache_folder, exclusively, hide_home
from labkit.measure.disk_space import require_disk_space
from labkit.measure.experiment import Benchmark, Harness, Observation, Variant
from labkit.measure.identity import now
from labkit.measure.machine import busy_cpu_s
from labkit.measure.process import Launcher, TrialError
from labkit.measure.records import WARM_UP, Trial
from labkit.measure.run_folder import TrialLog, trial_name

_MEASURING = "LABKIT_MEASURING"
# More than a user pauses one trial, so only a program that stops itself runs out of them.
_MOST_TRIES = 8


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


def warm_up_for(steps: Collection[Step], times: int) -> list[Step]:
    cases = {step.case: Step(step.benchmark, step.variant, WARM_UP) for step in steps}
    return [step for step in cases.values() if step.benchmark.warms_up] * times


@contextmanager
def machine_to_ourselves() -> Iterator[None]:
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


def attempt(
    step: Step,
    launcher: Launcher,
    log: TrialLog,
    metrics: Collection[str],
    time_limit_s: float | None,
) -> Trial:
    """Its series and raw files are written beside `log`. The trial itself is not appended.

    A trial during which processes were stopped, or the machine slept, is taken again.
    """
    for _ in range(_MOST_TRIES):
        with launcher.watching_for_pauses() as watch:
            trial = _try_once(step, launcher, log, metrics, time_limit_s)
        if not watch.was_paused:
            return trial
        print(f"\nA trial of {trial.variant} was paused, so it is taken again.", file=sys.stderr)
    reason = f"it was stopped and continued in each of {_MOST_TRIES} tries"
    return trial.model_copy(
        update={"status": "failed", "reason": reason, "values": {}, "series": {}, "answer": None}
    )


def _whole_answer(seen: Observation) -> str | None:
    if seen.answer is not None and seen.exit_status:
        return f"{seen.answer}, exit status {seen.exit_status}"
    return seen.answer


def _try_once(
    step: Step,
    launcher: Launcher,
    log: TrialLog,
    metrics: Collection[str],
    time_limit_s: float | None,
) -> Trial:
    name = trial_name(*step.key)
    started, others_before = time.monotonic(), _others_cpu_s(launcher)
    outcome: dict[str, object]
    with log.raw_folder(name, keep=step.round != WARM_UP) as raw:
        try:
            seen = step.variant.measure(Harness(launcher, raw, step.round, time_limit_s))
        except TrialError as error:
            require_disk_space(raw, f"{error} {error.stderr}")
            status = "timed out" if error.timed_out else "failed"
            outcome = {"status": status, "reason": str(error), "stderr": error.stderr}
            outcome["exit_status"] = error.ended_with
        else:
            if unknown := seen.values.keys() - metrics:
                raise ValueError(f"the experiment declares no metric {min(unknown)!r}")
            outcome = {
                "status": "ok",
                "values": {k: v for k, v in seen.values.items() if math.isfinite(v)},
                "answer": _whole_answer(seen),
                "exit_status": seen.exit_status,
                "series": log.write_series(name, seen.series) if step.round else {},
            }
    outcome["took_s"] = round(time.monotonic() - started, 4)
    outcome["other_cpu_s"] = round(_others_cpu_s(launcher) - others_before, 4)
    key = dict(zip(("benchmark", "variant", "round"), step.key, strict=True))
    return Trial.model_validate({**key, **outcome, "ended": now()})
