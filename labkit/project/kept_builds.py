"""The cache of builds: whole build folders, by project, compiler and flags.

Cabal and Stack write absolute paths, so a shelf's builds are all made in its one folder `work`.
"""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from labkit.errors import InputError
from labkit.files import cache_folder, exclusively, folder_sha256, folder_size_bytes
from labkit.project.interfaces import Interface
from labkit.project.layout import Component

LIMIT_VARIABLE, DEFAULT_LIMIT_GIB = "LABKIT_BUILDS_GIB", 10

_RECORD, _FOLDER = "record.json", "folder"


class BuildRecord(BaseModel, frozen=True):
    """What went into a build, and what came of it. Paths start from the build's folder.

    `versions` are the snapshot's, and `outside` those of all else that the build may have read.
    `programs` have the hash of each beside its path.
    """

    versions: dict[str, str]
    commit: str | None
    outside: dict[str, str]
    link_flags: list[str]
    interfaces: dict[str, Interface]
    components: list[Component]
    built: list[Component]
    programs: dict[str, tuple[str, str]]
    data_folders: dict[str, str]
    is_optimised: bool = True
    folder_sha256: str = ""
    size_bytes: int = 0


@dataclass(frozen=True)
class KeptBuild:
    place: Path
    record: BuildRecord

    @property
    def folder(self) -> Path:
        return self.place / _FOLDER

    def mark_used(self) -> None:
        (self.place / _RECORD).touch()

    def discard(self) -> None:
        shutil.rmtree(self.place, ignore_errors=True)


class Shelf:
    def __init__(self, folder: Path) -> None:
        self._folder, self.work = folder, folder / "work"

    def builds(self) -> list[KeptBuild]:
        """Whatever else is here is damaged, or was left by a killed run, and is removed."""
        found = []
        for place in sorted(self._folder.iterdir()):
            try:
                record = BuildRecord.model_validate_json((place / _RECORD).read_bytes())
                found.append(KeptBuild(place, record))
            except (OSError, ValidationError):
                shutil.rmtree(place, ignore_errors=True)
        return found

    def start_from(self, kept: KeptBuild) -> bool:
        """Unless it is damaged."""
        if folder_sha256(kept.folder) != kept.record.folder_sha256:
            kept.discard()
            return False
        shutil.copytree(kept.folder, self.work, symlinks=True)
        kept.mark_used()
        return True

    def keep(self, record: BuildRecord) -> None:
        """Takes `work` away."""
        sealed = {
            "folder_sha256": folder_sha256(self.work),
            "size_bytes": folder_size_bytes(self.work),
        }
        place = self._folder / uuid.uuid4().hex[:12]
        place.mkdir()
        self.work.rename(place / _FOLDER)
        with suppress(ValueError):  # a name that is not Unicode: the build is not kept
            (place / _RECORD).write_text(
                record.model_copy(update=sealed).model_dump_json(), "utf-8"
            )


@contextmanager
def open_shelf(key: str) -> Iterator[Shelf]:
    limit_bytes, folder = _limit_bytes(), builds_folder() / key
    folder.parent.mkdir(parents=True, exist_ok=True)
    with exclusively(folder.with_suffix(".lock"), "another labkit to build this project"):
        folder.mkdir(exist_ok=True)
        shelf = Shelf(folder)
        try:
            yield shelf
        finally:
            shutil.rmtree(shelf.work, ignore_errors=True)
    _evict(limit_bytes)


def builds_folder() -> Path:
    return cache_folder() / "builds"


def _limit_bytes() -> float:
    try:
        return float(os.environ.get(LIMIT_VARIABLE) or DEFAULT_LIMIT_GIB) * 2**30
    except ValueError:
        raise InputError(f"{LIMIT_VARIABLE} is not a number. Set it to one, such as 20.") from None


def _evict(limit_bytes: float) -> None:
    """The builds that were used longest ago go first. A shelf that is in use is passed over."""
    kept = []
    for folder in (path for path in builds_folder().iterdir() if path.is_dir()):
        with _if_free(folder) as is_free:
            if is_free and folder.exists():
                builds = Shelf(folder).builds()
                kept += [((each.place / _RECORD).stat().st_mtime_ns, each) for each in builds]
                if not builds:
                    shutil.rmtree(folder, ignore_errors=True)
    size_bytes = sum(each.record.size_bytes for _, each in kept)
    for _, oldest in sorted(kept, key=lambda pair: pair[0]):
        if size_bytes <= limit_bytes:
            break
        with _if_free(oldest.place.parent) as is_free:
            if is_free:
                oldest.discard()
                size_bytes -= oldest.record.size_bytes


@contextmanager
def _if_free(folder: Path) -> Iterator[bool]:
    lock = FileLock(folder.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()
