"""The edits that are made to a copy, and which files to edit if the user names none."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import webencodings

from labkit.errors import InputError
from labkit.haskell.body_edit import has_body, with_body
from labkit.haskell.source_text import SUFFIXES, with_comment, with_export
from labkit.project.patches import Patch
from labkit.project.project import Project

MOST_PATCH_BYTES = 20 * 2**20
BLANK_LINE = "blank line"

_EXPORTING = (".hs", ".lhs", ".hsc", ".chs")
_EDITS = {"comment": with_comment, "body": with_body, "export": with_export}


@dataclass(frozen=True)
class Change:
    """`name` is the edited file, or the patch."""

    name: str
    kind: str
    files: Sequence[str]
    patch: Patch | None = None

    @property
    def label(self) -> str:
        return f"{self.kind}: {self.name}"

    def make(self, folder: Path, number: int) -> None:
        """Another `number` gives another text, unless this is a patch."""
        if self.patch:
            self.patch.apply(folder)
        elif self.kind == BLANK_LINE:
            with (folder / self.name).open("ab") as file:
                file.write(b"\n" * number)
        else:
            path, edit = folder / self.name, _EDITS[self.kind]
            path.write_bytes(edit(self.name, path.read_bytes(), number))


def file_change(project: Project, given: str, kind: str) -> Change:
    """`given` is relative to the project, or else to the current folder."""
    path = Path(given).expanduser()
    places = (project.folder / path, path.absolute(), path.resolve())
    roots = (project.folder, project.path)
    names = (os.path.relpath(place, root) for place in places for root in roots)
    if not (name := next((name for name in names if name in project.snapshot.files), None)):
        raise InputError(f"{given} is not a file of {project.folder}. Give its path from there.")
    if not name.endswith(SUFFIXES):  # a template, or another file that a splice reads
        return Change(name, BLANK_LINE, [name])
    if kind != "comment" and not name.endswith(_EXPORTING):
        raise InputError(
            f"labkit cannot make an edit of the kind {kind} to {name}. Give --patch instead."
        )
    if not can_edit(project, name, kind):
        raise InputError(
            f"{name} defines no function or value at its top level, so it has no body to edit. "
            "Name another file, or give --patch."
        )
    return Change(name, kind, [name])


def can_edit(project: Project, name: str, kind: str) -> bool:
    return kind != "body" or has_body(name, project.snapshot.read(name))


def patch_change(project: Project, given: str) -> Change:
    path = Path(given).expanduser()
    if not path.is_file():
        raise InputError(f"{given} is not a file. Save the patch to one.")
    if path.stat().st_size > MOST_PATCH_BYTES:
        raise InputError(f"{given} is over 20 MiB, which is too large for a patch.")
    try:
        # Bytes that are not UTF-8 have to reach the sources as they are.
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", "surrogateescape")
    except UnicodeDecodeError:
        raise InputError(f"{given} is damaged UTF-16. Save it again, as UTF-8.") from None
    text = text.replace("\r\n", "\n").removesuffix("\n") + "\n"
    patch = text.encode(errors="surrogateescape")
    fitted = Patch.fitted(patch, given, project.folder)
    return Change(path.name, "patch", fitted.files, fitted)
