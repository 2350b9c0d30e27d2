"""Get the sampler into a program: by linking it in, or else by preloading it."""

import os
import shutil
import subprocess
from pathlib import Path

from labkit.haskell.linked_code import linked_objects, wrapping
from labkit.measure.process import TrialError
from labkit.toolchains.ghc import Ghc
from labkit.toolchains.native import gcc_tool

FOLDER_VARIABLE = "LABKIT_SAMPLES"

_SOURCES = Path(__file__).with_name("recorder")
_PRELOADABLE = ("clock.c", "log.c", "stack.c")
_WRAPPED = (
    *("StgRun", "suspendThread", "resumeThread", "allocateMightFail", "allocatePinned"),
    *("GarbageCollect", "gcWorkerThread", "evacuate", "evacuate1"),
)


def sampler_flags(ghc: Ghc) -> list[str]:
    """For each of the program's own modules: a table of lines, and a symbol for local code."""
    return ["-g1", "-fexpose-internal-symbols"] if ghc.version_numbers >= (9, 2) else ["-g1"]


def sampler_link_flags(ghc: Ghc) -> list[str]:
    objects = linked_objects(ghc, _SOURCES, [*_PRELOADABLE, "runtime.c"])
    return [*objects, *wrapping(*_WRAPPED), "-optl-pthread"]


def sampler_environment(folder: Path) -> dict[str, str]:
    return {FOLDER_VARIABLE: str(folder)}


def preloading(folder: Path) -> list[str]:
    """The words to put before a built program, so that it leaves its samples in `folder`."""
    library = folder / "sampler.so"
    compiler = shutil.which("cc") or gcc_tool("gcc")
    argv = [compiler, "-O2", "-shared", "-fPIC", "-pthread", *_PRELOADABLE, "-o", library]
    compiled = subprocess.run(argv, cwd=_SOURCES, capture_output=True, text=True, errors="replace")
    if compiled.returncode != 0:
        raise TrialError(f"{compiler} could not compile the sampler", compiled.stderr)
    preloaded = ":".join(filter(None, [str(library), os.environ.get("LD_PRELOAD")]))
    # Set by the last process before the program, so that no other takes the sampler.
    script = f'export LD_PRELOAD="$0" {FOLDER_VARIABLE}="$1"; shift; exec "$@"'
    return ["/bin/sh", "-c", script, preloaded, str(folder)]
