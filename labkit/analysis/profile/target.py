"""What is to be profiled, and how to build it with other flags without touching it."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from labkit.analysis.profile.settings import ProfileSettings
from labkit.errors import InputError
from labkit.files import file_sha256
from labkit.haskell.build_tools import (
    NEWEST_GHC,
    compiler_asked_for,
    split_options,
    tool_for,
    usable_ghc,
)
from labkit.haskell.executables import Builder, cabal_components
from labkit.haskell.project_copy import copy_project, project_files
from labkit.measure.experiment import Bench
from labkit.toolchains.ghc import Ghc

EXAMPLE = Path(__file__).with_name("Example.hs")


@dataclass(frozen=True, kw_only=True)
class Target:
    """`path` is the file or folder that the user named. A built program has no `ghc`."""

    kind: Literal["file", "cabal", "stack", "built"]
    path: Path
    ghc: Ghc | None = None
    options: Sequence[str] = ()
    exe: str = ""

    @property
    def source_folder(self) -> Path:
        """Where the paths in a profile start. For a built program, that is a guess."""
        if self.kind == "built":
            return Path.cwd()
        return self.path.parent if self.kind == "file" else self.path

    def digest(self) -> str:
        if self.kind == "built":
            return file_sha256(self.path)
        if self.kind == "file":
            folder = self.path.parent
            files = sorted({self.path, *folder.glob("*.hs"), *folder.glob("[A-Z]*/*.hs")})
        else:
            files = [self.path / name for name in project_files(self.path)]
        return hashlib.sha256(" ".join(map(file_sha256, files)).encode()).hexdigest()


def open_target(settings: ProfileSettings) -> Target:
    named = os.path.expanduser(settings.target or EXAMPLE)
    path = Path(named if os.path.exists(named) else shutil.which(named) or named).absolute()
    options = split_options(settings.ghc_options)
    if path.is_dir():
        return _project(path, settings, options)
    if settings.exe:
        raise InputError("--exe chooses among a project's executables. Name the project's folder.")
    if path.is_file() and path.suffix in (".hs", ".lhs"):
        ghc = usable_ghc(settings.ghc or shutil.which("ghc") or NEWEST_GHC)
        return Target(kind="file", path=path, ghc=ghc, options=options)
    if not (path.is_file() and os.access(path, os.X_OK)):
        raise InputError(f"{settings.target} is not a .hs file, a project's folder or a program.")
    if settings.ghc or options:
        raise InputError(f"{path.name} is built already. Name its source, to build it otherwise.")
    return Target(kind="built", path=path)


def _project(folder: Path, settings: ProfileSettings, options: list[str]) -> Target:
    files = project_files(folder)
    tools = tool_for(folder, files)
    if not tools:
        raise InputError(f"{folder} has no .cabal file and no stack.yaml. Name its Main.hs.")
    by_stack = tools == ["stack"]
    exe = settings.exe or ""
    if not by_stack:  # Stack's are known once it has built them
        exe = _chosen(exe, cabal_components(folder, files, "executable"))
    ghc = usable_ghc(settings.ghc or compiler_asked_for(folder, by_stack=by_stack))
    kind: Literal["cabal", "stack"] = "stack" if by_stack else "cabal"
    return Target(kind=kind, path=folder, ghc=ghc, options=options, exe=exe)


def _chosen(wanted: str, names: Sequence[str]) -> str:
    if not names:
        raise InputError("The project has no executable. Name a project that has one.")
    if wanted in names or (not wanted and len(names) == 1):
        return wanted or names[0]
    raise InputError(f"Give --exe with one of the project's executables: {', '.join(names)}.")


def build(
    target: Target, flags: Sequence[str], scratch: Path, bench: Bench, *, profiled: bool = False
) -> Path:
    """The program. Only the target's own modules get `flags`."""
    if target.ghc is None:
        return target.path
    builder = Builder(
        ghc=target.ghc,
        flags=[*target.options, *flags],
        scratch=scratch,
        bench=bench,
        profiled=profiled,
    )
    if target.kind == "file":
        return builder.with_ghc(target.path.parent, target.path.name)
    copy = scratch / "project"
    copy_project(target.path, copy)
    if target.kind == "cabal":
        programs = builder.with_cabal(copy, [f"exe:{target.exe}"])
    else:
        programs = builder.with_stack(copy)
    return programs[_chosen(target.exe, list(programs))]
