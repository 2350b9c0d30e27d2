"""A private folder that stands in for the root of the file system.

Each file is copied to its own absolute path below it, so `../lib` leads where it did.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from labkit.project.listing import is_of_the_system


@dataclass(frozen=True)
class Original:
    """A file, link or empty folder at `source`. Another `version` means other content."""

    source: Path
    version: str

    @classmethod
    def as_it_is(cls, path: Path) -> "Original":
        return cls(path, stamp_of(path))


# By the path that each has, or would have, among the user's own files.
Originals = Mapping[Path, Original]


def stamp_of(path: Path) -> str:
    status = path.lstat()
    return f"{status.st_mode:o} {status.st_size} {status.st_mtime_ns}"


def target_of(path: Path, link: Path) -> Path:
    """Where `link` leads, if it stands at `path`."""
    return Path(os.path.normpath(path.parent / link.readlink()))


def make_equal(copy: Path, model: Path) -> None:
    """With the same times, which is how compilers tell that nothing has changed."""
    wanted = {path.relative_to(model): _kind_of(path) for path in _entries(model)}
    for path in _entries(copy):
        if wanted.get(path.relative_to(copy)) != _kind_of(path):
            remove(path)
    for name in wanted:
        if _is_folder(model / name):
            (copy / name).mkdir(parents=True, exist_ok=True)
        elif not os.path.lexists(copy / name):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(model / name, copy / name, follow_symlinks=False)


def _kind_of(path: Path) -> str:
    return "folder" if _is_folder(path) else stamp_of(path)


def remove(path: Path) -> None:
    if _is_folder(path):
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


class Mirror:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._written: dict[Path, tuple[str, str]] = {}

    def path(self, own: Path) -> Path:
        return self.root / own.relative_to("/")

    def unmirrored(self, text: str) -> str:
        return text.replace(f"{self.root}/", "/")

    def write(self, own: Path, original: Original) -> None:
        """No link in the mirror leads out of it, but to the system's own files."""
        copy = self.clear_place(own)
        if original.source.is_symlink():
            target = target_of(own, original.source)
            inside = os.path.relpath(self.path(target), copy.parent)
            copy.symlink_to(target if is_of_the_system(target) else inside)
        elif original.source.is_dir():
            copy.mkdir()
        else:
            shutil.copyfile(original.source, copy)
            copy.chmod(0o755 if original.source.stat().st_mode & 0o100 else 0o644)

    def clear_place(self, own: Path) -> Path:
        """Clears the place of `own`, and makes real folders down to it."""
        copy = self.path(own)
        if os.path.realpath(copy.parent) != str(copy.parent) or not copy.parent.is_dir():
            self.root.mkdir(parents=True, exist_ok=True)
            for folder in map(self.path, reversed(own.parents)):
                if not _is_folder(folder):
                    remove(folder)
                    folder.mkdir()
        remove(copy)
        return copy

    def has_changed(self, copy: Path) -> bool:
        """Since the last `reset`, or else it is new."""
        _, stamp = self._written.get("/" / copy.relative_to(self.root), ("", ""))
        return stamp != stamp_of(copy)

    def reset(self, originals: Originals) -> None:
        """Hold these and nothing else. Only what differs is written again."""
        wanted = {self.path(own) for own in originals}
        needed = wanted | {folder for copy in wanted for folder in copy.parents}
        for path in _entries(self.root):
            if path not in needed:
                remove(path)
        for own, original in originals.items():
            copy = self.path(own)
            if original.source.is_dir() and not original.source.is_symlink() and _is_folder(copy):
                continue
            is_there = os.path.lexists(copy)
            if not is_there or self._written.get(own) != (original.version, stamp_of(copy)):
                self.write(own, original)
                self._written[own] = original.version, stamp_of(copy)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _entries(folder: Path) -> Iterable[Path]:
    """The deepest first, so that each can be removed as it comes."""
    for parent, folders, files in os.walk(folder, topdown=False):
        yield from (Path(parent, name) for name in (*files, *folders))
