"""What might help. Each is another way to build the project, in a copy of its own."""

import shutil
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from labkit.commands.rebuilds.facts import SPLICE_PLUGIN, TOGETHER
from labkit.errors import LabkitError
from labkit.haskell.splice_plugin.library import is_supported, plugin_flags
from labkit.measure.machine import this_machine
from labkit.project.project import Project
from labkit.toolchains.ghc import NEWEST_GHC, Ghc, find_ghc
from labkit.toolchains.native import mold_folder

_MOST_JOBS = 8  # GHC gains little from more
_MOLD = "ld.mold"
_PLUGIN_FLAG = "-fplugin-library="
# Stands for the plugin's flag in what is pasted, since that flag holds a path of this machine.
_ASK_FOR_PLUGIN = "PLUGIN"
_COMMANDS = {"ghc": "ghc --make Main.hs", "cabal": "cabal build all", "stack": "stack build"}
_DYNAMIC_PROGRAMS, _NO_STATIC_LIBRARY = "--enable-executable-dynamic", "--disable-library-vanilla"


@dataclass(frozen=True, kw_only=True)
class Remedy:
    """`name` reads after "With". `flags` are for GHC, and `options` for the build tool.

    One that `changes_the_program`, or its compiler, is measured but never put in the block.
    `tools` say how to call what it needs and the user lacks.
    """

    name: str
    ghc: Ghc
    flags: Sequence[str] = ()
    options: Sequence[str] = ()
    tools: Mapping[str, Sequence[str]] = field(default_factory=dict)
    changes_the_program: bool = False


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What the builds so far have shown, which says what is worth trying."""

    is_optimised: bool
    has_splices: bool
    links: bool
    most_modules: int


def remedies_for(project: Project, seen: Evidence, wanted: Collection[str]) -> list[Remedy]:
    return [*_other_programs(project, seen, wanted), *_same_program(project, seen, wanted)]


@contextmanager
def _if_it_can_be_had(name: str) -> Iterator[None]:
    """What cannot be installed, as on a machine with no network, does not stop the rest."""
    try:
        yield
    except LabkitError as error:
        print(f"{name} is not tried. {error}", file=sys.stderr)


def _other_programs(project: Project, seen: Evidence, wanted: Collection[str]) -> Iterator[Remedy]:
    ghc = project.ghc
    is_old = ghc.version_numbers[:2] < tuple(map(int, NEWEST_GHC.split(".")))[:2]
    if "ghc" in wanted and is_old:
        with _if_it_can_be_had(f"GHC {NEWEST_GHC}"):
            may_differ = project.layout.allows_other_compilers
            if may_differ and project.allows(newer := find_ghc(NEWEST_GHC)):
                yield Remedy(name=newer.label, ghc=newer, changes_the_program=True)
            else:
                why = "the project's bounds, snapshot or installed libraries exclude it"
                print(f"GHC {NEWEST_GHC} is not tried, since {why}.", file=sys.stderr)
    for key, flag in (("O0", "-O0"), ("omit-pragmas", "-fomit-interface-pragmas")):
        if key in wanted and seen.is_optimised:
            yield Remedy(name=flag, ghc=ghc, flags=[flag], changes_the_program=True)


def _same_program(project: Project, seen: Evidence, wanted: Collection[str]) -> Iterator[Remedy]:
    ghc, tool = project.ghc, project.layout.tool
    # Splices are run again when an object file below them changes, if only in GHC's own labels.
    if "determinism" in wanted and ghc.version_numbers >= (9, 12) and seen.has_splices:
        yield Remedy(name="-fobject-determinism", ghc=ghc, flags=["-fobject-determinism"])
    if "plugin" in wanted and is_supported(ghc) and (seen.has_splices or seen.most_modules > 1):
        with _if_it_can_be_had("The splice plugin"):
            yield Remedy(name=SPLICE_PLUGIN, ghc=ghc, flags=plugin_flags(ghc))
    if "linker" in wanted and seen.links:
        with _if_it_can_be_had("The mold linker"):
            tools = {} if shutil.which(_MOLD) else {_MOLD: [str(mold_folder() / _MOLD)]}
            yield Remedy(name="the mold linker", ghc=ghc, flags=["-optl-fuse-ld=mold"], tools=tools)
    if "dynamic" in wanted and seen.links and ghc.is_dynamic and tool == "cabal":
        yield Remedy(name="dynamic linking", ghc=ghc, options=[_DYNAMIC_PROGRAMS])
    if "one-way" in wanted and ghc.is_dynamic:
        name = "dynamic code alone"
        if tool == "cabal":
            yield Remedy(name=name, ghc=ghc, options=[_DYNAMIC_PROGRAMS, _NO_STATIC_LIBRARY])
        elif tool == "ghc" and seen.has_splices:
            yield Remedy(name=name, ghc=ghc, flags=["-dynamic"])
    cores = min(this_machine().usable_cores, _MOST_JOBS)
    if "jobs" in wanted and seen.most_modules > 1 and cores > 1:
        jobs = f"-j{cores}"
        yield Remedy(name=jobs, ghc=ghc, flags=[jobs])
    if "rts" in wanted:
        flags = ["+RTS", "-A64m", "-O256m", "-RTS"]
        yield Remedy(name="a larger heap for GHC", ghc=ghc, flags=flags)


def combined(remedies: Sequence[Remedy]) -> Remedy:
    return Remedy(
        name=TOGETHER,
        ghc=remedies[0].ghc,
        flags=[flag for each in remedies for flag in each.flags],
        options=list(dict.fromkeys(option for each in remedies for option in each.options)),
        tools={name: call for each in remedies for name, call in each.tools.items()},
    )


def block_for(remedy: Remedy, project: Project) -> str:
    """The command that was measured. For a command of the user's own, the flags to add to it."""
    flags = [_ASK_FOR_PLUGIN if each.startswith(_PLUGIN_FLAG) else each for each in remedy.flags]
    quoted = [*remedy.options, *map(_quoted, project.layout.passing(flags) or flags)]
    lines = ["# This needs mold on the PATH."] if remedy.tools else []
    if command := _COMMANDS.get(project.layout.tool):
        separator = " " if project.layout.tool == "ghc" else " \\\n  "
        return "\n".join([*lines, separator.join([command, *quoted])])
    return "\n".join([*lines, "# Give these to each ghc of your build:", " ".join(quoted)])


def _quoted(word: str) -> str:
    """None of the flags that are tried has a character that is special in double quotes."""
    option, _, flags = word.partition("=") if word.startswith("--") else ("", "", word)
    text = flags.replace(_ASK_FOR_PLUGIN, "$(labkit splice-plugin)")
    text = f'"{text}"' if " " in text else text
    return f"{option}={text}" if option else text
