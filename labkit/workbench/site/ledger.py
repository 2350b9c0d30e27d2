"""Which files of a site `publish` wrote. It changes no other, and goes through no link."""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, ValidationError

from labkit.errors import InputError
from labkit.files import file_sha256, write_atomically
from labkit.measure.records import MANIFEST, TRIALS, Manifest
from labkit.workbench.index import INDEX

LEDGER = ".labkit-site.json"


class _Stored(BaseModel):
    """A file has two hashes while it is being replaced, so that a crash disowns nothing."""

    written_by_labkit: dict[str, list[str]]


def is_plain_file(root: Path, name: str) -> bool:
    """Whether `name` is a regular file below `root`, with no link on the way."""
    path = root / name
    return Path(os.path.realpath(path)) == root.resolve() / name and path.is_file()


def folder_names(manifest: Manifest) -> tuple[str, str]:
    """What a run's folder in a site may be called: as its notebook, or with its time too."""
    plain = re.sub(r"[^\w-]+", "-", manifest.notebook) or "run"
    return plain, f"{plain}-{re.sub('[^0-9]', '', manifest.started)[:17]}"


def series_named(folder: Path) -> list[str]:
    """The files in `series/` that a run's manifest or trials refer to."""
    names: set[str] = set()
    for record in (MANIFEST, TRIALS):
        if is_plain_file(folder, record):
            text = (folder / record).read_text("utf-8", "replace")
            names.update(re.findall(r'"(series/[^"/\\]+\.csv)"', text))
    return sorted(names)


class Ledger:
    def __init__(self, site: Path) -> None:
        self._site = site
        self._hashes: dict[str, list[str]] = {}
        if site.exists() and not site.is_dir():
            raise InputError(f"{site} is a file. Name a folder for the site.")
        if os.path.lexists(site / LEDGER):
            self._hashes = self._read()
        self._require_ours(INDEX)

    def folders(self) -> list[str]:
        """Those that hold a published run."""
        names = [name.split("/")[0] for name in self._hashes if name.endswith(f"/{MANIFEST}")]
        return [name for name in names if is_plain_file(self._site, f"{name}/{MANIFEST}")]

    def require_no_links(self, folder: str) -> None:
        for name in self._names_in(folder):
            if os.path.lexists(self._site / name) and not is_plain_file(self._site, name):
                raise InputError(f"{self._site / name} is a link, which publishing never follows.")

    def write_front_page(self, page: str) -> None:
        # Any such file is a second copy of a run's files, which would outlive their censoring.
        copies = [name for name in self._hashes if name.endswith("/downloads.js")]
        self._write({INDEX: page.encode()}, stale=copies)

    def write_folder(self, source: Path) -> None:
        """Make the site's folder of that name hold what `source` does, beside the user's files."""
        files = {
            path.relative_to(source.parent).as_posix(): path.read_bytes()
            for path in sorted(source.rglob("*"))
            if path.is_file()
        }
        self._write(files, stale=self._names_in(source.name) - files.keys())

    def _write(self, files: dict[str, bytes], stale: Iterable[str]) -> None:
        for name in files:
            self._require_ours(name)
        hashes = {name: [hashlib.sha256(content).hexdigest()] for name, content in files.items()}
        self._hashes |= {name: self._hashes.get(name, []) + new for name, new in hashes.items()}
        self._save()
        for name, content in files.items():
            (self._site / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._site / name, content)
        for name in stale:
            if self._is_ours(name):
                (self._site / name).unlink()
            del self._hashes[name]
        self._hashes |= hashes
        self._save()

    def _names_in(self, folder: str) -> set[str]:
        return {name for name in self._hashes if name.startswith(f"{folder}/")}

    def _is_ours(self, name: str) -> bool:
        hashes = self._hashes.get(name, [])
        return is_plain_file(self._site, name) and file_sha256(self._site / name) in hashes

    def _require_ours(self, name: str) -> None:
        """Or else free to be written."""
        cure = "Move it away, or choose another folder."
        for part in [*map(str, PurePosixPath(name).parents[-2::-1]), name]:
            path = self._site / part
            if path.is_symlink():
                raise InputError(f"{path} is a link, which publishing never follows. {cure}")
            if path.exists() and not (self._is_ours(name) if part == name else path.is_dir()):
                fault = "was edited, so it is" if part in self._hashes else "is"
                raise InputError(f"{path} {fault} not labkit's to overwrite. {cure}")

    def _read(self) -> dict[str, list[str]]:
        if is_plain_file(self._site, LEDGER):
            with suppress(ValidationError):
                stored = _Stored.model_validate_json((self._site / LEDGER).read_bytes())
                return {
                    name: hashes
                    for name, hashes in stored.written_by_labkit.items()
                    if re.fullmatch(r"(?:[\w-]+/)*[^/\0]+", name)  # so, within the site
                }
        raise InputError(f"{self._site / LEDGER} is damaged or is a link. Choose another folder.")

    def _save(self) -> None:
        self._site.mkdir(parents=True, exist_ok=True)
        stored = _Stored(written_by_labkit=dict(sorted(self._hashes.items())))
        write_atomically(self._site / LEDGER, stored.model_dump_json(indent=1) + "\n")
