"""Compile the worker on first use."""

from pathlib import Path

from labkit.files import folder_sha256
from labkit.haskell.build import build_program
from labkit.studies.recompilation.engine.worker_process import WorkerProgram
from labkit.toolchains.ghc import Ghc, find_ghc

WORKER_SOURCES = Path(__file__).parent / "worker"
# The worker is written against this version's library, which changes with every release.
GHC_VERSION = "8.10.7"
BUILD_FLAGS = ("-O", "-dynamic", "-fkeep-cafs", "-package", "ghc", "-rtsopts", "-Wall")


def worker_ghc() -> Ghc:
    return find_ghc(GHC_VERSION)


def worker_program() -> WorkerProgram:
    ghc = worker_ghc()
    executable = build_program(ghc, WORKER_SOURCES, "Main.hs", BUILD_FLAGS)
    return WorkerProgram(executable, ghc.libdir, f"{ghc.build} {folder_sha256(WORKER_SOURCES)}")
