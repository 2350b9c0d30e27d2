"""The one way in which every command opens, copies and builds the user's source."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from labkit.errors import InputError
from labkit.files import require_existing
from labkit.measure.experiment import Harness
from labkit.measure.process import Launcher, TrialError
from labkit.project.build_folder import BuildFolder
from labkit.project.builder import Builder
from labkit.project.choosing import choose_compiler, choose_layout, suitable_layouts, usable_ghc
from labkit.project.history import resolve_commit
from labkit.project.layout import Layout
from labkit.project.own_command import CommandLayout
from labkit.project.programs import Build, Wanted
from labkit.project.snapshot import Snapshot
from labkit.scratch import Scratch
from labkit.toolchains.ghc import Ghc, check_ghc_choice


@dataclass(frozen=True, kw_only=True)
class Project:
    """A `.hs` file, a folder of sources, or a Cabal or Stack project, at one moment.

    `flags` are for each of its own modules, after all that its files give. `command` builds it in
    place of its tool. No tool is asked anything, and none installed, until it is needed.
    """

    snapshot: Snapshot
    path: Path
    flags: Sequence[str] = ()
    command: str | None = None
    asked_ghc: str | Ghc | None = None
    earlier_layout: Layout | None = None

    @classmethod
    def open(
        cls,
        path: str | Path,
        commit: str | None = None,
        *,
        ghc: str | None = None,
        flags: Sequence[str] = (),
        command: str | None = None,
    ) -> "Project":
        """The working tree, unless there is a `commit`."""
        require_existing(path)
        given = Path(path).expanduser().absolute()
        is_source = given.is_file() and given.suffix in (".hs", ".lhs")
        if not is_source and not given.is_dir():
            raise InputError(f"{path} is not a folder. Name the folder of a Haskell project.")
        if ghc:
            check_ghc_choice(ghc)
        folder = (given.parent if is_source else given).resolve()
        # A command may need any file beside the one that is named.
        main = given.name if is_source and not command else None
        commit = resolve_commit(folder, commit).hash if commit else None
        snapshot = Snapshot(folder, commit, main=main, flags=[*flags, command or ""])
        return cls(snapshot=snapshot, path=given, flags=flags, command=command, asked_ghc=ghc)

    def at(self, commit: str) -> "Project":
        """With the same compiler, and the same tool if the commit has files for that."""
        flags = [*self.flags, self.command or ""]
        snapshot = Snapshot(self.folder, commit, main=self.snapshot.main, flags=flags)
        return replace(self, snapshot=snapshot, asked_ghc=self.ghc, earlier_layout=self.layout)

    def varied(self, ghc: Ghc, flags: Sequence[str]) -> "Project":
        return replace(self, asked_ghc=ghc, flags=flags, earlier_layout=self.layout)

    def edited(self, texts: Mapping[str, bytes]) -> "Project":
        """With other content in some source files. The user's own stay as they are."""
        snapshot = self.snapshot.edited(texts)
        return replace(self, snapshot=snapshot, asked_ghc=self.ghc, earlier_layout=self.layout)

    @property
    def folder(self) -> Path:
        """The user's own, which is only read."""
        return self.snapshot.folder

    @property
    def digest(self) -> str:
        return self.snapshot.digest

    @cached_property
    def layout(self) -> Layout:
        if self.command:
            spelled = self.path if self.path.is_dir() else self.path.parent
            return CommandLayout(self.command, [self.folder, spelled])
        tools = [each.tool for each in suitable_layouts(self.snapshot)]
        if self.earlier_layout and self.earlier_layout.tool in tools:
            return self.earlier_layout
        return choose_layout(self.snapshot)

    @cached_property
    def ghc(self) -> Ghc:
        if isinstance(self.asked_ghc, Ghc):
            return self.asked_ghc
        return usable_ghc(self.compiler_choice)

    @property
    def compiler_choice(self) -> str:
        """A path or a pinned version, which is not installed by asking."""
        if isinstance(self.asked_ghc, Ghc):
            return str(self.asked_ghc.executable)
        return self.asked_ghc or choose_compiler(self.snapshot, self.layout)

    def allows(self, ghc: Ghc) -> bool:
        """Whether its tool finds a plan with that compiler. Nothing is built."""
        with Scratch() as home, Launcher() as launcher:
            copy = BuildFolder(home, self.snapshot, ghc)
            copy.set_up(self.layout.calls)
            copy.write(self.snapshot, {})
            try:
                self.layout.components(copy, Harness(launcher, home, 0, None))
            except TrialError:
                return False
        return True

    def build(
        self,
        wanted: Wanted,
        destination: Path,
        harness: Harness,
        *,
        flags: Sequence[str] = (),
        link_flags: Sequence[str] = (),
        profiled: bool = False,
        use_cache: bool = True,
    ) -> Build:
        """Programs that take RTS flags, in `destination`. They equal those of a clean build."""
        builder = Builder(
            snapshot=self.snapshot,
            layout=self.layout,
            ghc=self.ghc,
            flags=[*self.flags, *flags],
            link_flags=["-rtsopts", *link_flags],
            profiled=profiled,
            wanted=wanted,
            command=self.command,
            harness=harness,
            destination=destination,
        )
        return builder.with_cache() if use_cache else builder.from_nothing()


def split_options(text: str | None) -> list[str]:
    try:
        return shlex.split(text or "")
    except ValueError as error:
        raise InputError(f"Cannot split the GHC options: {str(error).lower()}.") from None
