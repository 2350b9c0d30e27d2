"""Where the user's command runs: a copy of its files, which is put back before every run."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatch
from pathlib import Path

from labkit.errors import explained_os_errors
from labkit.files import start_of
from labkit.project import mentions
from labkit.project.listing import (
    TooLargeError,
    everything_below,
    files_below,
    is_of_the_system,
    left_out_of,
)
from labkit.project.mirror import Mirror, Original, Originals, target_of
from labkit.project.snapshot import Snapshot
from labkit.scratch import Scratch

_MOST_UNNAMED_BYTES = 2**28


class Workplace:
    """One path for every variant and run, so that no path tells them apart."""

    def __init__(self, folder: Path) -> None:
        self._scratch = Scratch()
        self.home = self._scratch.path
        self.mirror = Mirror(self._scratch.path / "root")
        self.cwd = self.mirror.path(folder)
        self._fixed = Mirror(self._scratch.path / "fixed")
        self._fixed_files: dict[Path, Original] = {}

    def reset(self, originals: Originals) -> None:
        with explained_os_errors():
            self.mirror.reset(originals)
            self._fixed.reset(self._fixed_files)
            self.cwd.mkdir(parents=True, exist_ok=True)

    def mirrored(self, word: str) -> tuple[str, Path | None]:
        """A word of a command, with any absolute path in it led into the mirror; and that path."""
        flag, equals, value = word.rpartition("=") if word.startswith("-") else ("", "", word)
        own = Path(os.path.normpath(value))
        if not own.is_absolute() or is_of_the_system(own) or self._scratch.path.is_relative_to(own):
            return word, None
        own = Path(os.path.realpath(own.parent), own.name)
        is_new = not os.path.lexists(own) and own.parent.is_dir() and own.parent != Path("/")
        if not (own.is_file() or own.is_dir() or is_new):
            return word, None
        return f"{flag}{equals}{self.mirror.path(own)}{'/' if value.endswith('/') else ''}", own

    def fixed_copy(self, own: Path, project: Snapshot) -> Path:
        """A stand-in for a path of the user's, which is the same whatever `reset` is given."""
        if not project.folder.is_relative_to(own):
            self._fixed_files |= stand_in_for(own)
        if own.is_relative_to(project.top or project.folder):
            self._fixed_files |= project.originals
        return self._fixed.path(own)


def stand_in_for(own: Path) -> dict[Path, Original]:
    """What is there, or else the folder in which it can be made."""
    if os.path.lexists(own):
        return originals_at([own])
    return {own.parent: Original(own.parent, "folder")} if own.parent.is_dir() else {}


def originals_at(paths: Iterable[Path]) -> dict[Path, Original]:
    """Every file at or below these, and whatever a link among them leads to."""
    found: dict[Path, Original] = {}
    pending = list(paths)
    while pending:
        for path in everything_below(pending.pop()):
            if path not in found and os.access(path, os.R_OK, follow_symlinks=False):
                found[path] = Original.as_it_is(path)
                target = target_of(path, path) if path.is_symlink() else path
                if not path.is_relative_to(target) and not is_of_the_system(target):
                    pending.append(target)
    return found


def words_and_scripts(words: Sequence[str], folders: Sequence[Path]) -> set[str]:
    """The words of a command, of any command inside it, and of each script that those name."""
    found = {*words, *mentions.words_of(os.fsencode(" ".join(words)))}
    for path in [folder / word for word in found for folder in folders]:
        if is_script(path) and os.access(path, os.R_OK):
            text = start_of(path)
            if text.startswith("#!") or path.suffix in (".sh", ".py") or path.name == "Makefile":
                found |= mentions.words_of(text.encode())
    return found


def is_script(path: Path) -> bool:
    """Or any other file that no linker wrote."""
    if not os.path.isfile(path):
        return False
    with path.open("rb") as file:
        return file.read(4) != b"\x7fELF"


def needed_from(
    folder: Path, words: Collection[str], names: Collection[str], programs: Iterable[Path]
) -> dict[Path, Original]:
    """What git ignores in `folder`, or has no way to hold, and yet a command may need.

    That is whatever its `words` lead to, and whatever bears a name that its source or its programs
    have.
    """
    return _needed(folder, left_out_of(folder), words, names, programs)


def surroundings_of(
    folder: Path, words: Collection[str], names: Collection[str], programs: Iterable[Path]
) -> dict[Path, Original]:
    """All of a working folder. Of a large one, such as a home folder, only what is named."""
    try:
        files = [] if is_of_the_system(folder) or folder == Path.home() else files_below(folder)
    except TooLargeError:
        files = []
    if files and sum(path.lstat().st_size for path in files) <= _MOST_UNNAMED_BYTES:
        return originals_at(files) | needed_from(folder, words, names, programs)
    entries = [path for path in folder.iterdir() if not is_of_the_system(path)]
    return _needed(folder, entries, words, names, programs, may_be_whole=True)


def _needed(
    folder: Path,
    candidates: Sequence[Path],
    words: Collection[str],
    names: Collection[str],
    programs: Iterable[Path],
    *,
    may_be_whole: bool = False,
) -> dict[Path, Original]:
    spelled = {path.name for path in candidates}
    named = set(names).union(*(mentions.named_by_program(each, spelled) for each in programs))
    patterns = [word for word in words if re.search(r"[*?]", word) and word.strip("*?/")]
    chosen = [
        path
        for path in candidates
        if path.name in named or any(fnmatch(str(path.relative_to(folder)), p) for p in patterns)
    ]
    outputs: dict[Path, Original] = {}
    for word in (word for word in words if word and not os.path.isabs(word) and "\0" not in word):
        path = Path(os.path.normpath(folder / word))
        if not os.path.lexists(path):
            outputs |= stand_in_for(path)
        elif not is_of_the_system(path) and (may_be_whole or not folder.is_relative_to(path)):
            chosen.append(path)
    return outputs | originals_at(chosen)
