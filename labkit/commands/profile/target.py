"""What is to be profiled, and how to build it with other flags without touching it."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from labkit.commands.profile.settings import ProfileSettings
from labkit.errors import InputError
from labkit.files import file_sha256, require_existing
from labkit.measure.experiment import Harness
from labkit.project.programs import Build, OneProgram
from labkit.project.project import Project, split_options
from labkit.toolchains.ghc import Ghc

EXAMPLE = Path(__file__).with_name("Example.hs")


@dataclass(frozen=True, kw_only=True)
class Target:
    """`path` is the file or folder that the user named. A built program has no `project`."""

    path: Path
    project: Project | None = None
    exe: str | None = None

    @property
    def ghc(self) -> Ghc | None:
        return self.project.ghc if self.project else None

    def digest(self) -> str:
        return self.project.digest if self.project else file_sha256(self.path)

    def build(
        self,
        flags: Sequence[str],
        destination: Path,
        harness: Harness,
        *,
        link_flags: Sequence[str] = (),
        profiled: bool = False,
    ) -> Build:
        """Of one program. Only the target's own modules get `flags`."""
        if not self.project:
            return Build(programs={self.path.name: self.path}, root=Path("/"))
        wanted = OneProgram(self.exe)
        return self.project.build(
            wanted, destination, harness, flags=flags, link_flags=link_flags, profiled=profiled
        )


def open_target(settings: ProfileSettings) -> Target:
    named = os.path.expanduser(settings.target or EXAMPLE)
    path = Path(named if os.path.exists(named) else shutil.which(named) or named).absolute()
    if not path.exists():
        require_existing(named)
    flags = split_options(settings.ghc_options)
    if settings.exe and not path.is_dir():
        raise InputError("--exe chooses among a project's executables. Name the project's folder.")
    if path.is_dir() or (path.is_file() and path.suffix in (".hs", ".lhs")):
        project = Project.open(path, ghc=settings.ghc, flags=flags, command=settings.build)
        return Target(path=path, project=project, exe=settings.exe)
    if not (path.is_file() and os.access(path, os.X_OK)):
        raise InputError(f"{settings.target} is not a .hs file, a project's folder or a program.")
    if settings.ghc or flags or settings.build:
        raise InputError(f"{path.name} is built already. Name its source, to build it otherwise.")
    return Target(path=path)
