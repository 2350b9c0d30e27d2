"""Time from a comment edit until idle: labkit's best strategy beside `:reload` in GHCi.

The compilers differ (8.10.7 and 9.12.1), and GHCi has to find the changed file itself, where the
editor is told. GHCi's flags are the fastest of several, chosen on a tenth of the project.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from labkit.formats.build_log import progress_of
from labkit.haskell.edits import Edit
from labkit.haskell.generator import GeneratedProject, ProjectShape
from labkit.lsp import scripts
from labkit.measure.experiment import Benchmark, Harness, Observation, Variant
from labkit.measure.metrics import Metric
from labkit.measure.plans import Experiment
from labkit.measure.results import Result
from labkit.measure.run import Run
from labkit.measure.settings import Settings
from labkit.measure.study import Study
from labkit.studies.recompilation.engine.editor import Engine
from labkit.studies.recompilation.engine.strategies import PER_DEFINITION
from labkit.studies.recompilation.engine.subject import Subject, generated_subject
from labkit.studies.recompilation.engine.worker_build import worker_program
from labkit.studies.recompilation.engine.worker_process import TIME_LIMIT_S
from labkit.toolchains.ghc import find_ghc, ghc_environment
from labkit.workbench import show

TIME, REBUILDS = "time per edit", "rebuilds per edit"
GHCI_FLAGS = [
    f"{mode} +RTS {rts}"
    for mode in ("-fbyte-code", "-fno-code -fprefer-byte-code")
    for rts in ("-A4m", "-A128m -O2g")
] + ["-fno-code -fprefer-byte-code -j2 +RTS -N2 -qg -A128m -O2g"]

# Makes one more edit to a module, waits until idle, and gives the number of rebuilds.
Session = Callable[[str], int]


@contextmanager
def ghci(subject: Subject, flags: str) -> Iterator[Session]:
    assert subject.shape
    project = GeneratedProject(subject.shape)
    argv = [str(find_ghc("9.12.1").executable), "--interactive", "-ignore-dot-ghci", *project.paths]
    with tempfile.TemporaryDirectory() as folder:
        project.write(Path(folder))
        with subprocess.Popen(
            [*argv, *flags.split()],
            cwd=folder,
            env=ghc_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:

            def until_loaded() -> int:
                compiled = 0
                for line in process.stdout or ():
                    if "Ok, " in line:
                        return compiled
                    if "Failed, " in line:
                        break
                    compiled += progress_of(line) is not None
                raise RuntimeError(f"GHCi could not load the project with {flags}")

            def edit(module: str) -> int:
                path, text = project.edit(module, Edit.COMMENT)
                Path(folder, path).write_bytes(text)
                print(":reload", file=process.stdin, flush=True)
                return until_loaded()

            until_loaded()
            yield edit


@contextmanager
def worker(subject: Subject) -> Iterator[Session]:
    assert subject.shape
    project = GeneratedProject(subject.shape)
    with tempfile.TemporaryDirectory() as folder:
        warm = subject.warm_cache(PER_DEFINITION, TIME_LIMIT_S)
        cache = shutil.copytree(warm, Path(folder, "cache"))
        with Engine(subject.program, subject.workspace, PER_DEFINITION, cache) as editor:

            def edit(module: str) -> int:
                before = len(editor.rebuilds)
                editor.change(*project.edit(module, Edit.COMMENT))
                editor.wait_until_idle()
                return len(editor.rebuilds) - before

            editor.wait_until_idle()
            yield edit


def timed(session: Session, module: str, _: Harness) -> Observation:
    started = time.perf_counter()
    rebuilds = session(module)
    return Observation({TIME: time.perf_counter() - started, REBUILDS: rebuilds})


def race(sessions: dict[str, Session], modules: dict[str, str], rounds: int) -> Run:
    benchmarks = [
        Benchmark(
            height, [Variant(n, partial(timed, each, module)) for n, each in sessions.items()]
        )
        for height, module in modules.items()
    ]
    experiment = Experiment(benchmarks, {TIME: Metric("s"), REBUILDS: Metric("count")}, rounds)
    study = Study("beside_ghci", Settings, lambda _: experiment, lambda _: Result(answer=[]))
    run = study.run(Settings())
    for height in modules:
        counts = [run.median(height, name, REBUILDS) for name in sessions]
        print(f"{height} (rebuilds: {counts})", show.medians(run, height, TIME), sep="\n")
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modules", type=int, default=2000)
    shape = ProjectShape(modules=parser.parse_args().modules, seed=Settings().seed)
    small = generated_subject(
        worker_program(), replace(shape, modules=max(shape.modules // 10, 20))
    )
    with ExitStack() as stack:
        sessions = {flags: stack.enter_context(ghci(small, flags)) for flags in GHCI_FLAGS}
        run = race(sessions, {"choosing GHCi's flags": scripts.set_1_files(small)[0]}, rounds=8)
    flags = min(GHCI_FLAGS, key=lambda name: run.median("choosing GHCi's flags", name, TIME))
    large = generated_subject(worker_program(), shape)
    files = dict(zip(("deep", "middle", "top"), scripts.set_1_files(large), strict=True))
    with ghci(large, flags) as theirs, worker(large) as ours:
        race({f"GHCi {flags}": theirs, PER_DEFINITION.name: ours}, files, rounds=10)


if __name__ == "__main__":
    main()
