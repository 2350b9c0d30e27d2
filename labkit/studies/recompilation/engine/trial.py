"""One scripted editing session on the engine.

It runs as a program of its own, so that its RSS is that of the build graph alone.
"""

import gc
import pickle
import shutil
import sys
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import psutil

from labkit.errors import MeasurementError
from labkit.lsp.playing import Script, play, played_values
from labkit.lsp.protocol import Workspace
from labkit.studies.recompilation.engine.cache import digest
from labkit.studies.recompilation.engine.editor import Engine
from labkit.studies.recompilation.engine.rules import Rebuild
from labkit.studies.recompilation.engine.strategies import STRATEGIES
from labkit.studies.recompilation.engine.worker_process import WorkerProgram


@dataclass(frozen=True, kw_only=True)
class TrialPlan:
    program: WorkerProgram
    workspace: Workspace
    strategy: str
    cache: Path
    script: Script
    module_time_limit_s: float
    gc_log: Path


class TrialResult(NamedTuple):
    """`rebuilds` has a list for each step. `answer` covers responses, diagnostics and splices."""

    values: dict[str, float]
    rebuilds: list[list[Rebuild]]
    answer: str


def play_on_engine(plan: TrialPlan) -> TrialResult:
    cpu_before_s = time.process_time()
    started = time.perf_counter()
    strategy = STRATEGIES[plan.strategy]
    limit_s = plan.module_time_limit_s
    with Engine(plan.program, plan.workspace, strategy, plan.cache, limit_s) as engine:
        played = play(engine, plan.script, started)
        python_cpu_s = time.process_time() - cpu_before_s

        python_rss_bytes = psutil.Process().memory_info().rss
        heap = engine.worker.ask("its statistics", "statistics")
        responses = [response for step in played for response in step.responses]
        answer = digest(repr((responses, engine.diagnostics(), engine.splice_results())).encode())
        engine.worker.finish()
        shutil.copyfile(engine.worker.gc_log, plan.gc_log)

    values = {
        **played_values(played),
        "max residency": heap["max_live_bytes"],
        "bytes allocated": heap["allocated_bytes"],
        "bytecode from Core": engine.bytecode_from_core,
        "Python cpu": python_cpu_s,
        "Python RSS": python_rss_bytes,
    }
    ends = [0, *(step.rebuilds for step in played)]
    rebuilds = [engine.rebuilds[start:end] for start, end in pairwise(ends)]
    return TrialResult(values, rebuilds, answer)


def main(plan_file: str, result_file: str) -> None:
    """The result file gets the fields of a `TrialResult`, or the reason why there is none."""
    gc.disable()  # the graph lives to the end, and what it drops is freed by reference counts
    result: tuple[object, ...] | str
    try:
        result = tuple(play_on_engine(pickle.loads(Path(plan_file).read_bytes())))
    except MeasurementError as error:
        result = str(error)
    Path(result_file).write_bytes(pickle.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
