"""What Cabal, Stack, plain GHC and a command of the user's each have to say to a builder."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from labkit.measure.experiment import Harness
from labkit.project.build_folder import BuildFolder

Command = list[str]


class Component(NamedTuple):
    """A program that can be built. `target` is what its tool calls it."""

    kind: Literal["exe", "bench"]
    name: str
    target: str


def ghc_options(flags: Sequence[str]) -> list[str]:
    """As Cabal and Stack take them: split at spaces, unless those are in double quotes."""
    quoted = [f'"{flag}"' if " " in flag else flag for flag in flags]
    return [f"--ghc-options={' '.join(quoted)}"] if flags else []


class Layout(ABC):
    tool: ClassVar[str]
    # Whether a build may start from the products of another.
    is_incremental: ClassVar[bool] = True
    # Whether each program is built by itself, so that one can fail and the others still serve.
    builds_apart: ClassVar[bool] = False
    # Whether the project's files leave the choice of compiler open.
    allows_other_compilers: ClassVar[bool] = True

    @property
    def calls(self) -> Mapping[str, Command]:
        """How to call each of Cabal and Stack that it uses."""
        return {}

    @abstractmethod
    def components(self, copy: BuildFolder, harness: Harness) -> list[Component]:
        """Those that can be built here."""

    @abstractmethod
    def program_commands(
        self, copy: BuildFolder, components: Sequence[Component], *, profiled: bool
    ) -> list[Command]:
        """They call GHC for every component, even one that the tool takes to be up to date."""

    @abstractmethod
    def module_commands(
        self, copy: BuildFolder, options: Sequence[str] = (), *, is_serial: bool = False
    ) -> list[Command]:
        """The user's everyday build, with more `options` of the tool's."""

    def passing(self, flags: Sequence[str]) -> list[str] | None:
        """The options with which the tool passes `flags` to GHC, if it has such."""
        return None

    def forget(self, copy: BuildFolder) -> None:  # noqa: B027
        """Drop what the tool remembers of an earlier build, and would wrongly trust."""

    def data_folders(self, copy: BuildFolder, harness: Harness) -> dict[str, Path]:
        """After a build: where `getDataFileName` has to look, by the variable that tells it."""
        return {}
