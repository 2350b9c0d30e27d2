"""The splice plugin beside the same GHC without it, on the generated project.

Each variant first builds the whole project. At 2,000 modules that is most of the time.
"""

import argparse
from functools import partial

from labkit import show
from labkit.haskell.edits import Edit
from labkit.haskell.generator import GeneratedProject, ProjectShape
from labkit.haskell.splice_plugin.library import plugin_flags
from labkit.lsp.scripts import edited_module
from labkit.measure.experiment import Benchmark, Variant
from labkit.measure.plans import Experiment
from labkit.measure.results import Result
from labkit.measure.settings import Settings
from labkit.measure.study import Study
from labkit.studies.recompilation.stock_ghc.building import (
    ALLOCATED,
    ELAPSED,
    METRICS,
    OBJECT_CODE,
    REBUILDS,
    Case,
    clean_build,
    rebuild,
)
from labkit.toolchains.ghc import find_ghc

CLEAN = "clean build"
CLEAN_METRICS = (ELAPSED, "total cpu", ALLOCATED, "peak RSS")
EDITS = (Edit.UNREACHED_BODY, Edit.COMMENT, Edit.EXPORT, Edit.BODY, Edit.HELPER)
DETERMINISM = "-fobject-determinism"


def benchmarks(shape: ProjectShape, chosen: list[str], determinism: str) -> list[Benchmark]:
    ghc, project = find_ghc("9.12.1"), GeneratedProject(shape)
    plugin = plugin_flags(ghc)
    variants: dict[str, list[str]] = {}
    if determinism != "on":
        variants |= {"stock": [*OBJECT_CODE], "plugin": [*OBJECT_CODE, *plugin]}
    if determinism != "off":
        variants[DETERMINISM] = [*OBJECT_CODE, DETERMINISM]
        variants[f"plugin and {DETERMINISM}"] = [*OBJECT_CODE, *plugin, DETERMINISM]
    found = []
    for name in chosen:
        if name == CLEAN:
            trials = {n: partial(clean_build, ghc, flags, shape) for n, flags in variants.items()}
        else:
            case = Case(shape, edited_module(project, Edit(name)), Edit(name))
            trials = {n: partial(rebuild, ghc, flags, case) for n, flags in variants.items()}
        found.append(Benchmark(name, [Variant(n, trial) for n, trial in trials.items()]))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    every = [CLEAN, *map(str, EDITS)]
    parser.add_argument("--modules", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", action="append", choices=every)
    parser.add_argument("--determinism", choices=["off", "on", "both"], default="both")
    given = parser.parse_args()
    shape = ProjectShape(modules=given.modules, seed=Settings().seed)
    chosen = benchmarks(shape, given.only or every, given.determinism)
    experiment = Experiment(chosen, METRICS, given.rounds, warmups=0)
    study = Study("splice_plugin", Settings, lambda _: experiment, lambda _: Result(answer=[]))
    run = study.run(Settings())
    for name in run.plans:
        print(f"\n{name}, {given.modules:,} modules")
        for metric in CLEAN_METRICS if name == CLEAN else (REBUILDS, ELAPSED):
            print(show.medians(run, name, metric))
    run.require_no_failures()


if __name__ == "__main__":
    main()
