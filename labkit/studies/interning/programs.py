"""Compile a program once, and link it in each way that the experiment needs."""

import hashlib
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from labkit.errors import InputError
from labkit.files import folder_sha256, programs_folder
from labkit.haskell.build import run_ghc
from labkit.haskell.heap_graph import linking as walker
from labkit.haskell.linked_code import linked_objects
from labkit.measure.process import Launcher
from labkit.project.project import Project
from labkit.running import runtime
from labkit.running.own_program import OwnProgram, OwnProgramSettings
from labkit.studies.interning.wrapper import SOURCES, Build, Runtime, Wrapper
from labkit.toolchains.ghc import Ghc, ghc_environment

# The wrapper is timed, so it is compiled as the runtime is, with fixed addresses.
_C_FLAGS = ("-optc-DINTERN_UNSAFE", "-fno-PIC", f"-I{walker.SOURCES}")


@dataclass(frozen=True)
class Program:
    """One of the study's own. `digest` identifies what was compiled."""

    ghc: Ghc
    folder: Path
    digest: str

    def executable(self, build: Build) -> Path:
        # Each has the same name, since a program may print that or keep it in its heap.
        return self.folder / build.name / "program"


@dataclass(frozen=True)
class UsersProgram:
    """`is_always_threaded` where its project links it so, whatever is asked for."""

    ghc: Ghc
    digest: str
    linked: OwnProgram
    is_always_threaded: bool


def builds_for(runtimes: Iterable[Runtime]) -> list[Build]:
    """Memory is always measured under the serial runtime, where it repeats to the byte."""
    timed: tuple[Wrapper, ...] = (None, "intern")
    every: list[Runtime] = ["serial", *runtimes]
    builds = [Build(each, wrapper) for each in dict.fromkeys(every) for wrapper in timed]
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


def link_own_program(
    project: Project, settings: OwnProgramSettings, builds: Sequence[Build]
) -> UsersProgram:
    ways = {build.name: _link_flags(project.ghc, build, project.flags) for build in builds}
    linked = OwnProgram(project, settings, ways)
    runtimes = [_require_start(linked.executable(way), linked.environment(way)) for way in ways]
    is_always_threaded = all(each and each.is_threaded for each in runtimes)
    return UsersProgram(project.ghc, project.digest, linked, is_always_threaded)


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
    _require_start(draft, ghc_environment())
    executable.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(executable)


def _require_start(executable: Path, environment: Mapping[str, str]) -> runtime.Runtime | None:
    """The wrapper checks its own linking before the runtime starts, and this stops before main."""
    idle = {"LABKIT_INTERN": "control", "LABKIT_INTERN_RANGE": "0:0"}
    with Launcher() as launcher:
        reply = runtime.ask_runtime(launcher, [executable], env={**environment, **idle})
    if reply.failure:
        raise InputError(reply.stderr.strip() or "The program does not start. Check ghc_flags.")
    return reply.runtime
