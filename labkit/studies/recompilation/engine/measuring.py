"""One trial of one strategy, as the runner sees it."""

import os
import pickle
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from labkit.errors import MeasurementError
from labkit.haskell.rts import heap_series
from labkit.lsp.metrics import PER_EDIT, PUBLISHED_METRICS
from labkit.lsp.playing import Script
from labkit.measure.experiment import Harness, Observation
from labkit.measure.metrics import Metric
from labkit.measure.process import TrialError
from labkit.scratch import Scratch
from labkit.studies.recompilation.engine import trial
from labkit.studies.recompilation.engine.rules import Rebuild
from labkit.studies.recompilation.engine.strategies import Strategy
from labkit.studies.recompilation.engine.subject import Subject
from labkit.studies.recompilation.engine.trial import TrialPlan, TrialResult
from labkit.studies.recompilation.engine.worker_process import TIME_LIMIT_S

METRICS = PUBLISHED_METRICS | {
    "bytecode from Core": Metric("count", exact=True),
    PER_EDIT: Metric("s"),
    "rebuilds per edit": Metric("count", exact=True),
    "Python cpu": Metric("s"),
    "Python RSS": Metric("bytes"),
    "interface files": Metric("bytes", exact=True),
    "Core files": Metric("bytes", exact=True),
}

_HEAP_ROWS_KEPT = 300


@dataclass(frozen=True)
class Session:
    """What a benchmark asks of every strategy."""

    subject: Subject
    script: Script
    module_time_limit_s: float = TIME_LIMIT_S
    is_cold: bool = False
    keeps_heap: bool = False


def measure(session: Session, strategy: Strategy, harness: Harness) -> Observation:
    """A new worker and a new build graph, on fresh copies of the sources and the warm cache."""
    gc_log = (harness.raw / "gc.log").absolute()
    with Scratch() as folder:
        plan = _prepare(session, strategy, folder, gc_log)
        result = _play(plan, folder, harness)
        sizes = {
            metric: sum(path.stat().st_size for path in plan.cache.glob(pattern))
            for metric, pattern in (("interface files", "*.hi"), ("Core files", "*.core"))
        }
    rows = [(step, *each) for step, rebuilds in enumerate(result.rebuilds) for each in rebuilds]
    rebuilds = pd.DataFrame(rows, columns=["step", *Rebuild._fields])
    rebuilds.to_csv(harness.raw / "rebuilds.csv", index=False)
    # The log starts with the command line, which holds paths of this machine.
    log = gc_log.read_text("utf-8").partition("\n")[2]
    gc_log.write_text(log, "utf-8")

    series = {}
    if harness.round == 1:  # every round rebuilds the same modules, and one heap graph is drawn
        rebuilds["phase"] = ["edits" if step else "load" for step in rebuilds["step"]]
        reasons = rebuilds.groupby(["phase", "module", "cause", "detail"], sort=False).size()
        series["rebuilds"] = reasons.reset_index(name="times")
        if session.keeps_heap:
            series["heap"] = heap_series(log, _HEAP_ROWS_KEPT)
    return Observation(result.values | sizes, result.answer, series)


def _prepare(session: Session, strategy: Strategy, scratch: Path, gc_log: Path) -> TrialPlan:
    subject, limit_s = session.subject, session.module_time_limit_s
    shutil.copytree(subject.workspace.folder, scratch / "src", copy_function=shutil.copyfile)
    if not session.is_cold:
        try:
            warm = subject.warm_cache(strategy, limit_s)
        except MeasurementError as error:
            raise TrialError(str(error)) from None
        shutil.copytree(warm, scratch / "cache", copy_function=shutil.copyfile)
    workspace = replace(subject.workspace, folder=scratch / "src")
    return TrialPlan(
        program=subject.program,
        workspace=workspace,
        strategy=strategy.name,
        cache=scratch / "cache",
        script=session.script,
        module_time_limit_s=limit_s,
        gc_log=gc_log,
    )


def _play(plan: TrialPlan, scratch: Path, harness: Harness) -> TrialResult:
    (scratch / "plan").write_bytes(pickle.dumps(plan))
    this_labkit = str(Path(__file__).parents[4])
    harness.run(
        [sys.executable, "-m", trial.__name__, "plan", "result"],
        cwd=scratch,
        env={**os.environ, "PYTHONPATH": this_labkit, "TMPDIR": str(scratch)},
    )
    result = pickle.loads((scratch / "result").read_bytes())
    if isinstance(result, str):
        raise TrialError(result)
    return TrialResult(*result)
