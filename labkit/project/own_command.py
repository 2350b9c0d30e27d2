"""A project that the user's own shell command builds: `--build`."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from labkit.measure.experiment import Harness
from labkit.project.build_folder import BuildFolder
from labkit.project.cabal import cabal_call
from labkit.project.layout import Command, Component, Layout
from labkit.project.stack import stack_call

_TOOLS = {"cabal": cabal_call, "stack": stack_call}


class CommandLayout(Layout):
    """Its programs are whatever GHC is seen to link."""

    tool = "command"
    # Nothing tells what such a command takes to be up to date.
    is_incremental = False

    def __init__(self, command: str, spellings: Sequence[Path]) -> None:
        self.command, self._spellings = command, spellings

    @cached_property
    def calls(self) -> Mapping[str, Command]:
        called = (name for name in _TOOLS if re.search(rf"(?<![\w./-]){name}\s", self.command))
        return {name: _TOOLS[name]() for name in called}

    def components(self, copy: BuildFolder, harness: Harness) -> list[Component]:
        return []

    def program_commands(
        self, copy: BuildFolder, components: Sequence[Component], *, profiled: bool
    ) -> list[Command]:
        return self.module_commands(copy)

    def module_commands(
        self, copy: BuildFolder, options: Sequence[str] = (), *, is_serial: bool = False
    ) -> list[Command]:
        """A path to the project in the command has to mean the copy."""
        own = "|".join(re.escape(str(path)) for path in self._spellings)
        return [["sh", "-c", re.sub(rf"(?:{own})(?![\w.-])", ".", self.command)]]
