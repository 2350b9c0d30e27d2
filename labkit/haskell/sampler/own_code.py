"""The user's own source files, and the definition that each line is in."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from labkit.haskell.definitions import Definitions
from labkit.haskell.sampler.frames import Frame, Role
from labkit.haskell.source_text import SUFFIXES, module_of

# Given a path that a program names: the name to show and the file to read, if it is the user's.
FindFile = Callable[[str], tuple[str, Path] | None]

_HASKELL = (".hs", ".lhs", ".hsc", ".chs")


class OwnFile:
    def __init__(self, name: str, text: bytes) -> None:
        self.name, self.module = name, module_of(name, text)
        self.lines = text.decode(errors="replace").split("\n")
        self._text = text

    @cached_property
    def definitions(self) -> Definitions:
        """A lexer's or a parser's source has lines, but none of these."""
        return Definitions(self.name, self._text if self.name.endswith(_HASKELL) else b"")

    def frame_at(self, line: int) -> Frame:
        definition = self.definitions.at(line)
        name = f"{self.module}.{definition}" if definition else self.module
        return Frame(name, Role.OWN, self.name, line)


class OwnCode:
    def __init__(self, find: FindFile) -> None:
        self._find = find
        self._files: dict[str, OwnFile | None] = {}

    def file(self, path: str) -> OwnFile | None:
        if path not in self._files:
            found = self._find(path) if path.endswith(SUFFIXES) else None
            self._files[path] = OwnFile(found[0], found[1].read_bytes()) if found else None
        return self._files[path]

    def frame_at(self, path: str, line: int) -> Frame | None:
        file = self.file(path)
        return file.frame_at(line) if file else None

    def code_of(self, frame: Frame) -> list[bytes]:
        """Of the definition of that name, at whichever line it is here."""
        file = self.file(frame.file)
        return file.definitions.code_of(frame.name.removeprefix(f"{file.module}.")) if file else []

    def text_at(self, frame: Frame) -> str:
        file = self.file(frame.file)
        return "".join(file.lines[frame.line - 1 : frame.line]).strip() if file else ""
