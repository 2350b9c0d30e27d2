"""One scripted editing session, timed as the study timed it.

It runs as a program of its own, so that its RSS is that of the build graph alone.
"""

import gc
import pickle
import shutil
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import psutil

from labkit.errors import MeasurementError
from labkit.studies.recompilation.engine.cache import digest
from labkit.studies.recompilation.engine.editor import Editor, Location, Workspace
from labkit.studies.recompilation.engine.rules import Rebuild
from labkit.studies.recompilation.engine.strategies import STRATEGIES
from labkit.studies.recompilation.engine.worker_process import WorkerProgram

Request = Literal["hover", "getDefinition", "completions", "code actions"]


@dataclass(frozen=True)
class Script:
    """Each step gives new texts by path, asks `request` in each module, and waits until idle."""

    request: Request
    modules: tuple[str, ...]
    steps: tuple[dict[str, bytes], ...]


@dataclass(frozen=True)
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


def play(plan: TrialPlan) -> TrialResult:
    script, workspace = plan.script, plan.workspace
    waiting_s: list[float] = []
    after_s: list[float] = []
    rebuilds: list[list[Rebuild]] = []
    responses: list[object] = []
    places: dict[str, Location] = {}

    cpu_before_s = time.process_time()
    mark = time.perf_counter()
    strategy = STRATEGIES[plan.strategy]
    with Editor(plan.program, workspace, strategy, plan.cache, plan.module_time_limit_s) as editor:
        for step in script.steps:
            for path, text in step.items():
                editor.change(path, text)
            for module in script.modules:
                if module not in places:
                    places[module] = editor.first_reference(module) or Location(module, 1, 1)
                responses.append(_REQUESTS[script.request](editor, places[module]))
            answered = time.perf_counter()
            editor.wait_until_idle()
            idle = time.perf_counter()
            waiting_s.append(answered - mark)
            after_s.append(idle - answered)
            mark = idle
            rebuilds.append(editor.rebuilds[sum(map(len, rebuilds)) :])
        python_cpu_s = time.process_time() - cpu_before_s

        python_rss_bytes = psutil.Process().memory_info().rss
        heap = editor.worker.ask("its statistics", "statistics")
        answer = digest(repr((responses, editor.diagnostics(), editor.splice_results())).encode())
        editor.worker.finish()
        shutil.copyfile(editor.worker.gc_log, plan.gc_log)

    values = {
        **_timings(waiting_s, after_s, len(script.modules)),
        "GHC rebuilds": len(editor.rebuilds),
        "max residency": heap["max_live_bytes"],
        "bytes allocated": heap["allocated_bytes"],
        "bytecode from Core": editor.bytecode_from_core,
        "Python cpu": python_cpu_s,
        "Python RSS": python_rss_bytes,
    }
    if later := rebuilds[1:]:
        values["rebuilds per edit"] = sum(map(len, later)) / len(later)
    return TrialResult(values, rebuilds, answer)


def _timings(waiting_s: list[float], after_s: list[float], files: int) -> dict[str, float]:
    """The first step holds the initial load."""
    timings = {
        "time waiting for responses": sum(waiting_s),
        "time after responding": sum(after_s),
        "total time": sum(waiting_s) + sum(after_s),
        "initial load time": waiting_s[0] + after_s[0],
    }
    if later := len(waiting_s) - 1:
        timings["average time per response"] = sum(waiting_s[1:]) / (later * files)
        timings["time per edit"] = (sum(waiting_s[1:]) + sum(after_s[1:])) / later
    return timings


_REQUESTS: dict[Request, Callable[[Editor, Location], object]] = {
    "hover": Editor.hover,
    "getDefinition": Editor.definition,
    "completions": lambda editor, at: editor.completions(at.module, ""),
    "code actions": lambda editor, at: editor.code_actions(at.module),
}


def main(plan_file: str, result_file: str) -> None:
    """The result file gets the fields of a `TrialResult`, or the reason why there is none."""
    gc.disable()  # the graph lives to the end, and what it drops is freed by reference counts
    result: tuple[object, ...] | str
    try:
        result = tuple(play(pickle.loads(Path(plan_file).read_bytes())))
    except MeasurementError as error:
        result = str(error)
    Path(result_file).write_bytes(pickle.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
