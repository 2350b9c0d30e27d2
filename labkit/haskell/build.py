"""Compile a folder of sources once, and keep the program in the cache."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from labkit.errors import MeasurementError
from labkit.files import folder_sha256, programs_folder
from labkit.toolchains.ghc import Ghc, ghc_environment


def build_program(ghc: Ghc, sources: Path, main: str, flags: Sequence[str]) -> Path:
    """The executable for `sources/main`, keyed by the compiler, the flags and every source."""
    recipe = repr((ghc.build, str(ghc.executable), folder_sha256(sources), main, list(flags)))
    programs = programs_folder()
    program = programs / f"{Path(main).stem}-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}"
    if program.exists():
        return program
    programs.mkdir(parents=True, exist_ok=True)
    with FileLock(programs / f".{program.name}.lock"):
        if not program.exists():
            print(f"Compiling {main} with {ghc.label}", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=programs, prefix=".build-") as scratch:
                _compile(ghc, sources, main, flags, Path(scratch)).replace(program)
    return program


def _compile(ghc: Ghc, sources: Path, main: str, flags: Sequence[str], scratch: Path) -> Path:
    # Working on a copy keeps the sources' own path out of the program and of GHC's messages.
    shutil.copytree(sources, scratch / "src", copy_function=shutil.copyfile)
    outputs = ["-outputdir", "../obj", "-o", "../program"]
    run_ghc(ghc, ["--make", main, *flags, *outputs], scratch / "src", main)
    return scratch / "program"


def run_ghc(ghc: Ghc, arguments: Sequence[str | Path], folder: Path, subject: str) -> None:
    """Run the compiler in `folder`. A failure carries GHC's own words about `subject`."""
    result = subprocess.run(
        [ghc.executable, "-v0", *arguments],
        cwd=folder,
        env=ghc_environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if result.returncode != 0:
        raise MeasurementError(f"{ghc.label} could not compile {subject}:\n{result.stderr.strip()}")
