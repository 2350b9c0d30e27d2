"""A project's files at one moment: those of the working tree, or of a commit."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from copy import copy as shallow_copy
from functools import cached_property
from itertools import combinations
from pathlib import Path

from labkit.errors import InputError, explained_os_errors
from labkit.files import file_sha256, repr_sha256
from labkit.project import mentions
from labkit.project.checkout import Checkout
from labkit.project.git import top_of
from labkit.project.history import head_of
from labkit.project.listing import (
    MOST_BYTES,
    MOST_FILES,
    TooLargeError,
    everything_below,
    files_below,
    is_of_the_system,
    left_out_of,
)
from labkit.project.mirror import Mirror, Original, Originals, stamp_of, target_of
from labkit.scratch import Scratch

C_SUFFIXES = (".h", ".c", ".hpp", ".cpp", ".cc", ".cmm", ".s", ".S")

EXECUTABLE = " x"  # ends the version of such a file

_MOST_LENT_BYTES = 2**28
_MODULE_SUFFIXES = (".hs", ".lhs", ".hs-boot", ".lhs-boot")
_WILDCARD = re.compile(r"/[^/]*[*?].*")


class Snapshot:
    """A frozen copy, so that the user can go on editing. Names start from `folder`.

    `files` are those that belong, with any under `../` that these name. `lent` are ignored files of
    the working tree that a build may need. With `main`, only that file belongs, and what it names.
    """

    def __init__(
        self,
        folder: Path,
        commit: str | None = None,
        *,
        main: str | None = None,
        flags: Sequence[str] = (),
    ) -> None:
        self.folder, self.main = folder, main
        self.top = top_of(folder)
        self.is_working_tree = commit is None
        self.commit = commit or head_of(folder)
        self.files: dict[str, Original] = {}
        self.lent: dict[str, Original] = {}
        # The strings in the source, any of which may be a path; and what the descriptions name.
        self.strings: set[str] = set()
        self.strings_in_splices: set[str] = set()
        self.absolute_paths: set[Path] = set()
        self.may_read_files = self.may_do_io_in_splices = False
        self.has_preprocessor = mentions.names_preprocessor(os.fsencode(" ".join(flags)))

        self._scratch = Scratch()
        self._copy = Mirror(self._scratch.path)
        self._edits: list[Scratch] = []
        self._size_bytes = 0
        self._checkout = None
        if commit and self.top:
            self._checkout = Checkout(self.top, commit, self._copy.path(self.top))
        self._flag_words = mentions.words_of(os.fsencode(" ".join(flags)))
        with explained_os_errors():
            self._gather([folder / (main or ""), *self._described(folder, self._flag_words)])
            self._borrow()

    @cached_property
    def versions(self) -> Mapping[str, str]:
        return {name: each.version for name, each in sorted((self.lent | self.files).items())}

    @cached_property
    def digest(self) -> str:
        """The same for a clean working tree and its commit."""
        return repr_sha256(self.versions)

    @cached_property
    def names(self) -> set[str]:
        """Of the files and folders that the strings may go through."""
        return mentions.names_in(self.strings)

    def is_named(self, name: str) -> bool:
        """Whether a string is the path of that file or of a folder above it, from any package."""
        parts = name.split("/")
        spans = combinations(range(len(parts) + 1), 2)
        return any("/".join(parts[start:end]) in self.strings for start, end in spans)

    @property
    def originals(self) -> Originals:
        return {self.own_path(name): each for name, each in self.files.items()}

    def copy_to(self, root: Path, *, with_lent: bool = False) -> Path:
        """Gives the place of the project's folder, in a mirror at `root`."""
        mirror = Mirror(root)
        for name, original in (self.lent | self.files if with_lent else self.files).items():
            mirror.write(self.own_path(name), original)
        mirror.path(self.folder).mkdir(parents=True, exist_ok=True)
        return mirror.path(self.folder)

    def edited(self, texts: Mapping[str, bytes]) -> "Snapshot":
        """With other content in some of its files, which must name no further files."""
        other, scratch = shallow_copy(self), Scratch()
        other.files, other._edits = dict(self.files), [*self._edits, scratch]
        for number, (name, text) in enumerate(texts.items()):
            source = Path(shutil.copy(self.files[name].source, scratch.path / str(number)))
            source.write_bytes(text)
            mode = EXECUTABLE if self.files[name].version.endswith(EXECUTABLE) else ""
            other.files[name] = Original(source, file_sha256(source) + mode)
        for cached in ("versions", "digest"):
            vars(other).pop(cached, None)
        return other

    def own_path(self, name: str) -> Path:
        return Path(os.path.normpath(self.folder / name))

    def read(self, name: str) -> bytes:
        known = self.files.get(name)
        return (known.source if known else self._copy.path(self.own_path(name))).read_bytes()

    def sources(self, *suffixes: str) -> list[str]:
        """Those inside the folder that can be read."""
        inside = (name for name in sorted(self.files) if not name.startswith("../"))
        named = (name for name in inside if name.endswith(suffixes))
        return [name for name in named if self._copy.path(self.own_path(name)).is_file()]

    def _gather(self, pending: list[Path]) -> None:
        asked = set()
        while pending:
            path = pending.pop()
            if path in asked or (is_of_the_system(path) and not path.is_relative_to(self.folder)):
                continue
            asked.add(path)
            for own in self._fetch(path):
                pending += self._add(own)

    def _is_new(self, own: Path) -> bool:
        return os.path.relpath(own, self.folder) not in self.files

    def _fetch(self, path: Path) -> list[Path]:
        """Copies a file or folder, and gives those of its files that are new."""
        if self._checkout and self.top and path.is_relative_to(self.top):
            name = str(path.relative_to(self.top))
            if not self._is_new(path) or self._has_all_of(path):
                return []
            self._count(self._checkout.count(name), 0)
            found = [self.top / each for each in self._checkout.write(name)]
            found = list(filter(self._is_new, found))
            self._count(0, sum(self._copy.path(own).lstat().st_size for own in found))
            return found
        if path.is_symlink() or path.is_file():
            found = [path]
        else:
            found = files_below(path) if path.is_dir() and not self._has_all_of(path) else []
        found = list(filter(self._is_new, found))
        self._count(len(found), sum(own.lstat().st_size for own in found))
        for own in found:
            self._copy.write(own, Original(own, ""))
        return found

    def _has_all_of(self, path: Path) -> bool:
        return not self.main and path != self.folder and path.is_relative_to(self.folder)

    def _count(self, files: int, size_bytes: int) -> None:
        self._size_bytes += size_bytes
        if len(self.files) + files > MOST_FILES or self._size_bytes > MOST_BYTES:
            raise TooLargeError(self.folder)

    def _add(self, own: Path) -> list[Path]:
        """Gives what the file leads to."""
        name, copy = os.path.relpath(own, self.folder), self._copy.path(own)
        if copy.is_symlink():
            self._copy.write(own, Original(copy.rename(self._scratch.path / "link"), ""))
            target = target_of(own, copy)
            self.files[name] = Original(copy, f"link {os.path.relpath(target, own.parent)}")
            self.strings.add(target.name)
            return [] if own.is_relative_to(target) else [target]
        if copy.is_dir():
            return []
        is_program = bool(copy.stat().st_mode & 0o100)
        self.files[name] = Original(copy, file_sha256(copy) + (EXECUTABLE if is_program else ""))
        if not is_build_input(name):
            return []
        text = copy.read_bytes()
        self.has_preprocessor |= mentions.names_preprocessor(text)
        if mentions.is_description(name):
            return list(self._described(own.parent, mentions.words_of(text)))
        return list(self._named_by_source(own, text))

    def _described(self, parent: Path, words: set[str]) -> Iterator[Path]:
        for word in words:
            if word.startswith(("/", "~/")):
                path = Path(os.path.expanduser(_WILDCARD.sub("", word) or "/"))
                if os.path.exists(path) and not is_of_the_system(path):
                    self.absolute_paths.add(path)
            elif word == ".." or word.startswith("../"):
                yield Path(os.path.normpath(parent / _WILDCARD.sub("", word)))

    def _named_by_source(self, own: Path, source: bytes) -> Iterator[Path]:
        literals = mentions.literals_of(source)
        self.strings |= set(map(os.path.normpath, literals))
        self.strings_in_splices |= mentions.literals_in_splices(source)
        self.may_do_io_in_splices |= mentions.may_do_io_in_splices(source)
        if mentions.may_read_files(source):
            self.may_read_files = True
            yield from self._files_named(literals, [own.parent, self.folder])
        if self.main:
            roots = [self.folder, *(self.folder / word for word in self._flag_words)]
            stems = [module.replace(".", "/") for module in mentions.imports_of(source)]
            modules = {stem + suffix for stem in stems for suffix in _MODULE_SUFFIXES}
            yield from self._files_named(modules, roots)

    def _files_named(self, names: set[str], parents: Sequence[Path]) -> Iterator[Path]:
        """A folder above the project's is never taken whole for a mere string."""
        for parent in parents:
            for name in (name for name in names if self.main or name.startswith("../")):
                path = Path(os.path.normpath(parent / name))
                is_relative = not os.path.isabs(name) and not self.folder.is_relative_to(path)
                if is_relative and os.path.lexists(path):
                    yield self._first_link_in(path)

    def _first_link_in(self, path: Path) -> Path:
        below = [each for each in reversed(path.parents) if not self.folder.is_relative_to(each)]
        return next((each for each in below if each.is_symlink()), path)

    def _borrow(self) -> None:
        if self.main:
            return
        described = self._flag_words.union(
            *(mentions.words_of(self.read(name)) for name in self.descriptions)
        )
        named = mentions.names_in(described) | (self.names if self.may_read_files else set())
        local = [self.folder / "cabal.project.local"]
        for path in (*filter(Path.is_file, local), *left_out_of(self.folder)):
            is_module_folder = path.is_dir() and path.name[0].isupper()
            if is_build_input(path.name) or is_module_folder or path.name in named:
                self._lend(path, is_named=path.name in named)

    def _lend(self, path: Path, *, is_named: bool) -> None:
        try:
            found = [own for own in everything_below(path) if own.is_file() and self._is_new(own)]
        except InputError:
            return
        found = [own for own in found if is_named or is_build_input(own.name)]
        if sum(own.stat().st_size for own in found) <= _MOST_LENT_BYTES:
            for own in found:
                self._copy.write(own, Original(own.resolve(), ""))
                copy = self._copy.path(own)
                # A hash of a file of passwords would be a way to guess them.
                version = file_sha256(copy) if is_build_input(own.name) else stamp_of(own)
                self.lent[os.path.relpath(own, self.folder)] = Original(copy, version)

    @property
    def descriptions(self) -> list[str]:
        found = filter(mentions.is_description, sorted(self.lent | self.files))
        return [name for name in found if self._copy.path(self.own_path(name)).is_file()]


def is_build_input(name: str) -> bool:
    return mentions.is_description(name) or mentions.is_haskell(name) or name.endswith(C_SUFFIXES)
