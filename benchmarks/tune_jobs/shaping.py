"""The jobs on which the search was developed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from labkit.commands.tune.example import pandoc_command
from labkit.haskell.build import build_program
from labkit.haskell.generator import GeneratedProject, ProjectShape
from labkit.studies.parallel_gc.experiment import BUILD_FLAGS, SOURCES
from labkit.toolchains.ghc import find_ghc
from tune_jobs import tools
from tune_jobs.inputs import GHC, ours


def ghc(folder: Path) -> list[str]:
    project = GeneratedProject(ProjectShape(modules=10, lines=50, depth=4, splice_share=0))
    project.write(folder)
    flags = ["--make", "-v0", "-fforce-recomp", f"-i{folder}", f"-outputdir={folder}/built"]
    return [str(find_ghc(GHC).executable), *flags, *project.paths]


def workload(arguments: str, _: Path) -> list[str]:
    return [str(build_program(find_ghc(GHC), SOURCES, "Main.hs", BUILD_FLAGS)), *arguments.split()]


SHAPING: dict[str, Callable[[Path], list[str]]] = {
    "pandoc": lambda _: pandoc_command(360),
    "ghc": ghc,
    # The sequential workloads start from -N, as the study's program did.
    "compiler": partial(workload, "compiler 16000 1 +RTS -N2 -RTS"),
    "allocator": partial(workload, "allocator 130000 1 +RTS -N2 -RTS"),
    "parallel": partial(workload, "parallel 28000 1"),
    "haddock": tools.haddock,
    "cabal": tools.cabal,
    "stack": tools.stack,
    "ghc-pkg": tools.ghc_pkg,
    "hpc": tools.hpc,
    "routes": partial(ours, "shaping_programs", "routes 22000"),
    "window": partial(ours, "shaping_programs", "window 140000"),
    "workers": partial(ours, "shaping_programs", "workers 140"),
}
