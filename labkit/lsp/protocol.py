"""What a script of edits asks of an editor: nothing that a language server cannot do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol, Self


@dataclass(frozen=True)
class Workspace:
    """`paths` gives each module's file, relative to `folder`. Splices run in that folder."""

    folder: Path
    paths: Mapping[str, str]
    flags: tuple[str, ...] = ()


class Diagnostic(NamedTuple):
    module: str
    severity: str
    line: int
    column: int
    text: str


class Location(NamedTuple):
    """Line and column are 0 for a name from a package."""

    module: str
    line: int = 0
    column: int = 0


class CodeAction(NamedTuple):
    """Replaces the lines from `first_line` up to, but not including, `end_line`."""

    title: str
    first_line: int
    end_line: int
    text: str


class Editor(Protocol):
    """A session with a workspace. Its `with` block ends every process that it started."""

    def __enter__(self) -> Self: ...

    def __exit__(self, *_: object) -> None: ...

    def change(self, path: str, text: bytes) -> None:
        """Replace the buffer of the module at `path`. Any other file is written to disk."""

    def wait_until_idle(self) -> None:
        """Return once the changes so far have caused all the work that they will."""

    def first_reference(self, module: str) -> Location | None:
        """A place in an open module at which a request has an answer."""

    def hover(self, at: Location) -> Sequence[str]: ...

    def definition(self, at: Location) -> Sequence[Location]: ...

    def completions(self, module: str, prefix: str) -> Sequence[str]: ...

    def code_actions(self, module: str) -> Sequence[CodeAction]: ...

    def diagnostics(self) -> Sequence[Diagnostic]: ...

    def rebuild_count(self) -> int | None:
        """Modules compiled so far; None if this editor cannot say."""
