"""What is run: a list of each type, three programs, GHC itself, or the user's own program."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from labkit.errors import InputError, MeasurementError
from labkit.haskell.generator import GeneratedProject, ProjectShape
from labkit.measure.machine import this_machine
from labkit.project.project import Project
from labkit.studies.interning.facts import Kind
from labkit.studies.interning.programs import (
    Program,
    UsersProgram,
    builds_for,
    link_own_program,
    link_program,
)
from labkit.studies.interning.settings import SIZES, InterningSettings
from labkit.studies.interning.wrapper import Build, Runtime
from labkit.toolchains.ghc import Ghc

WORKLOAD_SOURCES = Path(__file__).parent / "workloads"
COMPILER_SOURCES = Path(__file__).parent / "compiler"

CONTROL_TYPES = ("Int", "Char")
FIRST, SECOND = "T (MyInt first)", "T (MyInt second)"
NAMED_TYPES = ("Word", "Int8", "Int16", "Int32", FIRST)
TYPES = (*CONTROL_TYPES, *NAMED_TYPES[:-1], "Word8", "Word16", "Word32", FIRST, SECOND)
PROGRAMS = ("lexer", "graph", "records")

_REFUSED_FLAGS = {
    "-dynamic": "the wrapper would do nothing in a dynamic build",
    "-prof": "profiling enlarges every closure, so the savings would not be your program's",
    "-threaded": "the parameter runtimes chooses that",
}


@dataclass(frozen=True)
class Workload:
    """GHC compiles `project`, and its answer is the files that it writes."""

    name: str
    kind: Kind
    program: Program | UsersProgram
    arguments: Sequence[str]
    runtimes: Sequence[Runtime]
    project: GeneratedProject | None = None


def workloads_program(ghc: Ghc, runtimes: Sequence[Runtime]) -> Program:
    return link_program(ghc, WORKLOAD_SOURCES / "Main.hs", ["-O"], builds_for(runtimes))


def profiled_program(ghc: Ghc) -> Program:
    builds = [Build("serial", None), Build("serial", "intern")]
    try:
        return link_program(ghc, WORKLOAD_SOURCES / "Main.hs", ["-O", "-prof"], builds)
    except MeasurementError as error:
        raise InputError(
            f"{error}\nSet profiling_compiler to a GHC that has profiling libraries, or to None."
        ) from None


def compiler_program(ghc: Ghc, runtimes: Sequence[Runtime]) -> Program:
    flags = ["-O", "-package", "ghc"]
    return link_program(ghc, COMPILER_SOURCES / "Main.hs", flags, builds_for(runtimes))


def values_workload(
    program: Program, name: str, settings: InterningSettings, share: float | None = None
) -> Workload:
    spread = (settings.low, settings.high, f"{settings.share if share is None else share:f}")
    arguments = (name, SIZES[settings.scale].values, settings.seed, *spread)
    return Workload(name, "types", program, list(map(str, arguments)), settings.runtimes)


def check_flags(settings: InterningSettings) -> None:
    for flag in settings.ghc_flags:
        if flag in _REFUSED_FLAGS:
            raise InputError(f"Leave {flag} out of ghc_flags: {_REFUSED_FLAGS[flag]}.")


def build_workloads(
    ghcs: Sequence[Ghc], settings: InterningSettings, project: Project | None = None
) -> tuple[list[Program], list[Workload]]:
    """Each compiler's program of built-in workloads, and the workloads that `settings` asks for."""
    with ThreadPoolExecutor(min(this_machine().usable_cores, 4)) as pool:
        # The newest GHC takes the longest to link, so it goes first.
        build = partial(_own_workload, project) if project else _ghc_workload
        wanted = ghcs if settings.source or "GHC" in settings.workloads else []
        large = [pool.submit(build, ghc, settings) for ghc in reversed(wanted)]
        programs = list(pool.map(lambda ghc: workloads_program(ghc, settings.runtimes), ghcs))
        found = [each.result() for each in reversed(large)]
    return programs, found if settings.source else [*_small_workloads(programs, settings), *found]


def _small_workloads(programs: Sequence[Program], settings: InterningSettings) -> list[Workload]:
    found = []
    if "types" in settings.workloads:
        found += [values_workload(each, name, settings) for name in TYPES for each in programs]
    for name in PROGRAMS if "programs" in settings.workloads else ():
        arguments = [name, str(getattr(SIZES[settings.scale], name)), str(settings.seed)]
        found += [
            Workload(name, "programs", each, arguments, settings.runtimes) for each in programs
        ]
    return found


def _ghc_workload(ghc: Ghc, settings: InterningSettings) -> Workload:
    sizes, is_paper = SIZES[settings.scale], settings.scale == "paper"
    runtimes: Sequence[Runtime] = settings.runtimes if is_paper else ["serial"]  # links are slow
    shape = ProjectShape(
        sizes.ghc_modules, 100 if is_paper else 50, depth=4, splice_share=0, seed=settings.seed
    )
    project = GeneratedProject(shape)
    flags = ["-v0", sizes.ghc_optimisation, "-no-link", "-outputdir", "out"]
    arguments = [str(ghc.libdir), *flags, *project.paths.values()]
    return Workload("GHC", "GHC", compiler_program(ghc, runtimes), arguments, runtimes, project)


def _own_workload(project: Project, ghc: Ghc, settings: InterningSettings) -> Workload:
    builds = builds_for(settings.runtimes)
    program = link_own_program(project.varied(ghc, project.flags), settings, builds)
    return Workload(program.linked.name, "own", program, settings.arguments, settings.runtimes)
