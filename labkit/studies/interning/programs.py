"""Compile a program once, and link it in each way that the experiment needs."""

import hashlib
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from labkit.errors import InputError, MeasurementError
from labkit.files import folder_sha256, programs_folder
from labkit.haskell.build import run_ghc
from labkit.haskell.heap_graph import linking as walker
from labkit.haskell.linked_code import linked_objects
from labkit.measure.experiment import Harness
from labkit.measure.process import Launcher, TrialError
from labkit.project.programs import OneProgram
from labkit.project.project import Project
from labkit.running.runtime import ask_runtime
from labkit.scratch import Scratch
from labkit.studies.interning.wrapper import SOURCES, Build, Runtime, Wrapper
from labkit.toolchains.ghc import Ghc, ghc_environment

# The wrapper is timed, so it is compiled as the runtime is, with fixed addresses.
_C_FLAGS = ("-optc-DINTERN_UNSAFE", "-fno-PIC", f"-I{walker.SOURCES}")


@dataclass(frozen=True)
class Program:
    """`digest` identifies what was compiled. A program of the user's lasts as long as `scratch`."""

    ghc: Ghc
    folder: Path
    digest: str
    scratch: Scratch | None = None

    def executable(self, build: Build) -> Path:
        # Each has the same name, since a program may print that or keep it in its heap.
        return self.folder / build.name / "program"


def builds_for(runtimes: Iterable[Runtime]) -> list[Build]:
    """Memory is always measured under the serial runtime, where it repeats to the byte."""
    timed: tuple[Wrapper, ...] = (None, "intern")
    every: list[Runtime] = ["serial", *runtimes]
    builds = [Build(runtime, wrapper) for runtime in dict.fromkeys(every) for wrapper in timed]
    return [*builds, Build("serial", "census")]


def link_program(ghc: Ghc, main: Path, flags: Sequence[str], builds: Sequence[Build]) -> Program:
    """One of the study's own workloads, which is all of the folder that `main` is in."""
    digest = folder_sha256(main.parent)
    program = Program(ghc, _kept_folder(ghc, digest, list(flags)), digest)
    with (
        FileLock(programs_folder() / f".{program.folder.name}.lock"),
        tempfile.TemporaryDirectory(dir=programs_folder(), prefix=".build-") as scratch,
    ):
        make = ["--make", f"./{main.name}", *flags, "-outputdir", scratch]
        for build in (each for each in builds if not program.executable(each).exists()):
            print(f"Linking {main.parent.name} ({build.name}, {ghc.label})", file=sys.stderr)
            draft = Path(scratch, "program")
            linked = [*_link_flags(ghc, build, flags), "-o", str(draft)]
            run_ghc(ghc, [*make, *linked], main.parent, main.name)
            _install(draft, program.executable(build))
    return program


def link_own_program(project: Project, builds: Sequence[Build]) -> Program:
    scratch = Scratch()
    program = Program(project.ghc, scratch.path, project.digest, scratch)
    with Launcher() as launcher:
        harness = Harness(launcher, scratch.path, 0, None)
        for build in builds:
            link_flags = _link_flags(project.ghc, build, project.flags)
            try:
                made = project.build(OneProgram(), scratch.path, harness, link_flags=link_flags)
            except TrialError as error:
                raise MeasurementError(
                    f"{project.ghc.label} could not compile {project.path.name}:\n{error.stderr}"
                ) from None
            (draft,) = made.programs.values()
            _install(draft, program.executable(build))
    return program


def _kept_folder(ghc: Ghc, *inputs: object) -> Path:
    sources = [folder_sha256(each) for each in (SOURCES, walker.SOURCES)]
    recipe = repr((ghc.build, str(ghc.executable), sources, *inputs))
    programs_folder().mkdir(parents=True, exist_ok=True)
    return programs_folder() / f"interning-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}"


def _link_flags(ghc: Ghc, build: Build, flags: Sequence[str]) -> list[str]:
    """With the objects of the wrapper's C files."""
    way = ["-prof"] if "-prof" in flags else []
    objects = linked_objects(ghc, SOURCES, build.c_files, [*_C_FLAGS, *way])
    if build.wrapper == "census":
        objects += linked_objects(ghc, walker.SOURCES, walker.WALK, way)
    return [*objects, *build.link_flags]


def _install(draft: Path, executable: Path) -> None:
    _require_start(draft)
    executable.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(executable)


def _require_start(executable: Path) -> None:
    """The wrapper checks its own linking before the runtime starts, and this stops before main."""
    environment = ghc_environment() | {"LABKIT_INTERN": "control", "LABKIT_INTERN_RANGE": "0:0"}
    with Launcher() as launcher:
        reply = ask_runtime(launcher, [executable], env=environment)
    if reply.failure:
        raise InputError(reply.stderr.strip() or "The program does not start. Check ghc_flags.")
