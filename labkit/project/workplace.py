"""Where the user's command runs: a copy of its files, which is put back before every run."""

import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from labkit.errors import InputError, explained_os_errors
from labkit.files import start_of
from labkit.project import mentions
from labkit.project.listing import (
    MOST_BYTES,
    TooLargeError,
    everything_below,
    files_below,
    is_of_the_system,
    left_out_of,
)
from labkit.project.mirror import Mirror, Original, Originals, target_of
from labkit.project.snapshot import Snapshot
from labkit.scratch import Scratch
from labkit.units import format_bytes


class Workplace:
    """One path for every variant and run, so that no path tells them apart."""

    def __init__(self, folder: Path) -> None:
        self._scratch = Scratch()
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
        is_new = not os.path.lexists(own) and os.path.isdir(own.parent) and own.parent != Path("/")
        if not (os.path.isfile(own) or os.path.isdir(own) or is_new):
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
    return {own.parent: Original(own.parent, "folder")} if os.path.isdir(own.parent) else {}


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
    if (size_bytes := _size_bytes(found)) > shutil.disk_usage(tempfile.gettempdir()).free:
        raise InputError(
            f"The command's files, {format_bytes(size_bytes)} such as {min(found)}, do not fit "
            "into the temporary folder. Set TMPDIR to one with more room."
        )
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
    folder: Path, words: Collection[str], snapshot: Snapshot | None, programs: Iterable[Path]
) -> dict[Path, Original]:
    """What git ignores in `folder`, or has no way to hold, and yet a command may need.

    That is whatever its `words` lead to, and whatever its source or its programs name.
    """
    named = _named_among(left_out_of(folder), folder, words, snapshot, programs)
    return named | _at_words(folder, words, but_for=folder)


def surroundings_of(
    folder: Path, words: Collection[str], snapshot: Snapshot | None, programs: Iterable[Path]
) -> dict[Path, Original]:
    """All of a working folder. Of a large one, such as a home folder, only what is named."""
    is_common = is_of_the_system(folder) or folder in (Path.home(), Path(tempfile.gettempdir()))
    with suppress(TooLargeError):
        if not is_common and _size_bytes(files := files_below(folder)) <= MOST_BYTES:
            return originals_at(files) | needed_from(folder, words, snapshot, programs)
    entries = [path for path in folder.iterdir() if not is_of_the_system(path)]
    named = _named_among(entries, folder, words, snapshot, programs)
    return named | _at_words(folder, words, but_for=folder.parent)


def _named_among(
    candidates: Sequence[Path],
    folder: Path,
    words: Collection[str],
    snapshot: Snapshot | None,
    programs: Iterable[Path],
) -> dict[Path, Original]:
    """A name is only a hint. So of a very large folder, just the files that are named are taken."""
    strings, names = (snapshot.strings, snapshot.names) if snapshot else (set(), set())
    spelled = {path.name for path in candidates}
    names = names.union(
        map(os.path.basename, words),
        *(mentions.named_by_program(each, spelled) for each in programs),
    )
    patterns = [word for word in words if re.search(r"[*?]", word) and word.strip("*?/")]
    found: dict[Path, Original] = {}
    for path in candidates:
        relative = str(path.relative_to(folder))
        if any(fnmatch(relative, each) or each.startswith(f"{relative}/") for each in patterns):
            found |= originals_at([path])
        elif path.name in names:
            with suppress(InputError):
                if _size_bytes(whole := originals_at([path])) <= MOST_BYTES or path.is_file():
                    found |= whole
            inside = (folder / each for each in strings if each.startswith(f"{relative}/"))
            found |= originals_at(filter(os.path.isfile, inside))
    return found


def _at_words(folder: Path, words: Collection[str], but_for: Path) -> dict[Path, Original]:
    """`but_for`, and the folders above it, are not taken whole."""
    found: dict[Path, Original] = {}
    for word in (word for word in words if word and not os.path.isabs(word) and "\0" not in word):
        path = Path(os.path.normpath(folder / word))
        if not is_of_the_system(path) and not but_for.is_relative_to(path):
            found |= stand_in_for(path)
    return found


def _size_bytes(paths: Iterable[Path]) -> int:
    return sum(path.lstat().st_size for path in paths)
