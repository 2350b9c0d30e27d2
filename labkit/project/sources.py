"""A `.hs` file, or a folder of them with no Cabal or Stack file, which `ghc --make` builds."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from labkit.errors import InputError
from labkit.haskell.source_text import code_of, module_of
from labkit.measure.experiment import Harness
from labkit.project.build_folder import BuildFolder
from labkit.project.layout import Command, Component, Layout
from labkit.project.snapshot import Snapshot

_MAIN = re.compile(rb"^(?:\xef\xbb\xbf)? {0,2}main\s*(?:::|=)", re.M)


class SourcesLayout(Layout):
    tool = "ghc"
    builds_apart = True

    def components(self, copy: BuildFolder, harness: Harness) -> list[Component]:
        """The nearest to the top first."""
        snapshot = copy.snapshot
        if snapshot.main:
            mains = [snapshot.main]
        else:
            mains = [name for name in _modules(snapshot) if _is_program(name, snapshot.read(name))]
        mains.sort(key=lambda name: name.count("/"))
        return [Component("exe", Path(name).stem, name) for name in mains]

    def program_commands(
        self, copy: BuildFolder, components: Sequence[Component], *, profiled: bool
    ) -> list[Command]:
        modules, commands = _modules(copy.snapshot), []
        for _, name, source in components:
            output = copy.home / "out" / hashlib.sha256(os.fsencode(source)).hexdigest()[:8]
            output.mkdir(parents=True, exist_ok=True)
            # What is beside the program comes before a module of the same name elsewhere.
            make = [str(copy.shim), "--make", f"./{source}", "-O", "-i"]
            make += [f"-i{os.path.dirname(source) or '.'}", *_search_flags(copy.snapshot, modules)]
            make += ["-main-is", module_of(source, copy.snapshot.read(source))]
            make += ["-outputdir", f"{output}/objects", "-o", str(output / name)]
            if profiled:  # GHC cannot load profiled code, so splices run from a plain build
                commands.append([*make, "-no-link"])
                make += ["-prof", "-osuf", "p_o", "-hisuf", "p_hi"]
            commands.append(make)
        return commands

    def module_commands(
        self, copy: BuildFolder, options: Sequence[str] = (), *, is_serial: bool = False
    ) -> list[Command]:
        """One for all libraries and the first program, and one for each other program."""
        modules = _modules(copy.snapshot)
        if not modules:
            raise InputError(f"{copy.snapshot.folder} holds no Haskell source and no .cabal file.")
        programs = [name for name, module in modules.items() if module == "Main"]
        libraries: dict[str, str] = {}
        for name, module in modules.items():
            if module != "Main" and libraries.setdefault(module, name) != name:
                raise InputError(
                    f"{libraries[module]} and {name} are both {module}. "
                    "Give --build with a command."
                )
        make = [str(copy.shim), "--make", "-no-link", *_search_flags(copy.snapshot, modules)]
        groups = [[*libraries.values(), *programs[:1]], *([program] for program in programs[1:])]
        return [[*make, *map(_as_a_path, group), *options] for group in groups]

    def passing(self, flags: Sequence[str]) -> list[str]:
        return list(flags)


def source_roots(modules: dict[str, str]) -> list[str]:
    """The folders from which each file has the path that its module's name implies."""
    roots = {"."}
    for name, module in modules.items():
        stem, tail = f"/{os.path.splitext(name)[0]}", f"/{module.replace('.', '/')}"
        if module != "Main" and stem.endswith(tail):
            roots.add(stem.removesuffix(tail)[1:] or ".")
    return sorted(roots)


def _modules(snapshot: Snapshot) -> dict[str, str]:
    """By file."""
    names = [name for name in snapshot.sources(".hs", ".lhs") if Path(name).stem != "Setup"]
    return {name: module_of(name, snapshot.read(name)) for name in names}


def _search_flags(snapshot: Snapshot, modules: dict[str, str]) -> list[str]:
    includes = sorted({os.path.dirname(name) or "." for name in snapshot.sources(".h")})
    return [*(f"-i{root}" for root in source_roots(modules)), *(f"-I{each}" for each in includes)]


def _is_program(name: str, source: bytes) -> bool:
    stem = Path(name).stem
    if stem == "Main":
        return True
    has_main = bool(_MAIN.search(code_of(name, source)))
    return has_main and module_of(name, source).rpartition(".")[2] in ("Main", stem)


def _as_a_path(name: str) -> str:
    """GHC would take these for a flag, runtime options or a response file."""
    return f"./{name}" if name[0] in "-+@" else name
