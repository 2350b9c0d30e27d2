"""Choose a run folder and write to it, one process at a time."""

from __future__ import annotations

import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from labkit.errors import InputError
from labkit.files import cache_folder, repr_sha256, without_home, write_atomically
from labkit.lazy import pd
from labkit.masking.fingerprint import fingerprint
from labkit.measure.csv_files import write_table
from labkit.measure.owner import measuring_here
from labkit.measure.records import (
    MANIFEST,
    TRIALS,
    Manifest,
    Trial,
    clear_secrets,
    read_manifest,
    read_trials,
)

REPORT = "report.html"
NOTEBOOK = "notebook.ipynb"
RESULTS = "results.csv"
CLAIMS = "claims.csv"

# A notebook's kernel takes a second or two to notice that its parent was killed.
_LOCK_WAIT_S = 5


def runs_folder() -> Path:
    return Path(os.environ.get("LABKIT_RUNS") or "runs").expanduser()


def new_folder(name: str, own_folder: Path | None = None) -> Path:
    """Make a folder that no other process has been given: under `runs/`, or in the cache if that
    is inside `own_folder`."""
    is_inside = own_folder and runs_folder().resolve().is_relative_to(own_folder.resolve())
    root = cache_folder() / "runs" if is_inside else runs_folder()
    stem = f"{datetime.now().astimezone():%Y-%m-%d-%H%M%S}-{name}"
    for attempt in count(1):
        folder = root / (stem if attempt == 1 else f"{stem}-{attempt}")
        if not folder.exists():
            with suppress(FileExistsError):
                folder.mkdir(parents=True)
                break
    return folder


def existing_manifest(folder: Path) -> Manifest | None:
    """The manifest of the run in `folder`; None if a run can start there and overwrite nothing."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the run.")
    if (folder / MANIFEST).exists():
        return read_manifest(folder)
    for name in (TRIALS, RESULTS, CLAIMS, REPORT, NOTEBOOK, "series", "raw"):
        if (folder / name).exists():
            raise InputError(f"{folder} is not a run folder but holds {name}. Choose another.")
    return None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=_LOCK_WAIT_S)
    except Timeout:
        raise InputError(
            f"Another labkit is measuring into {folder}. Wait for it, or choose another folder."
        ) from None
    with lock, measuring_here(folder):
        yield


def copy_data(source: Path, folder: Path) -> None:
    """Copy a run's data, without `raw/` and the report."""
    folder.mkdir(parents=True, exist_ok=True)
    named = (source / name for name in (TRIALS, RESULTS, CLAIMS, MANIFEST))
    for path in [*source.glob("series/*.csv"), *named]:
        if path.exists():
            target = folder / path.relative_to(source)
            target.parent.mkdir(exist_ok=True)
            write_atomically(target, path.read_bytes())
    mask_clear_secrets(folder)


def mask_clear_secrets(folder: Path) -> None:
    """Rewrite a run in which an earlier release stored secrets.

    The manifest comes last, since until then it tells what is to be masked.
    """
    if not list(secrets := clear_secrets(folder)):
        return
    manifest, trials = read_manifest(folder), read_trials(folder)
    written = [folder / name for name in (RESULTS, CLAIMS, NOTEBOOK, REPORT)]
    mask_files([*written, *folder.glob("series/*")], secrets.mask)
    mask_files(folder.glob("raw/**/*"), secrets.mask_known)
    for trial in trials:  # whose files' names spell out the variant's
        for kind, file in trial.series.items():
            trial.series[kind] = series_name(trial_name(*trial.key), kind)
            with suppress(FileNotFoundError):
                (folder / "series" / Path(file).name).rename(folder / trial.series[kind])
    names = {trial_name(*trial.key) for trial in trials}
    for raw in list(folder.glob("raw/*-round-*")):
        if raw.name not in names:
            raw.rename(raw.with_name(f"masked-{uuid.uuid4().hex[:8]}"))
    if trials:
        write_trials(folder, trials)
    write_manifest(folder, manifest.model_copy(update={"fingerprint": fingerprint(secrets)}))


def mask_files(paths: Iterable[Path], mask: Callable[[str], str]) -> None:
    for path in list(paths):
        if path.is_file() and not path.is_symlink():
            content = path.read_bytes()
            if (masked := mask_bytes(content, mask)) != content:
                write_atomically(path, masked)


def mask_bytes(content: bytes, mask: Callable[[str], str]) -> bytes:
    return mask(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_atomically(folder / MANIFEST, manifest.model_dump_json(indent=1) + "\n")


def write_trials(folder: Path, trials: Iterable[Trial]) -> None:
    write_atomically(folder / TRIALS, b"".join(map(_line, trials)))


def trial_name(benchmark: str, variant: str, round_: int) -> str:
    """A file name that is readable, short, and differs even where names differ only in case."""
    words = re.sub(r"[^A-Za-z0-9.]+", "-", f"{benchmark} {variant}").strip("-.")[:60]
    digest = repr_sha256((benchmark, variant))[:8]
    return f"{words}-{digest}-round-{round_}"


def series_name(trial: str, kind: str) -> str:
    return f"series/{trial}.{kind}.csv"


class TrialLog:
    """Appends trials to a locked run folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.trials = {trial.key: trial for trial in read_trials(folder)}
        path = folder / TRIALS
        if path.exists() and not path.read_bytes().endswith(b"\n"):
            write_trials(folder, self.trials.values())

    @contextmanager
    def raw_folder(self, name: str, *, keep: bool) -> Iterator[Path]:
        raw = (self._folder / "raw" / name).absolute()
        shutil.rmtree(raw, ignore_errors=True)  # left by an attempt that was killed
        raw.mkdir(parents=True)
        try:
            yield raw
        finally:
            if not keep or not any(raw.iterdir()):
                shutil.rmtree(raw)

    def write_series(self, name: str, series: Mapping[str, pd.DataFrame]) -> dict[str, str]:
        files = {kind: series_name(name, kind) for kind in series}
        for kind, table in series.items():
            (self._folder / "series").mkdir(exist_ok=True)
            write_table(self._folder / files[kind], table)
        return files

    def append(self, trial: Trial) -> None:
        trial = Trial.model_validate(without_home(trial.model_dump()))
        with (self._folder / TRIALS).open("ab") as file:
            file.write(_line(trial))
            file.flush()
            os.fsync(file.fileno())
        self.trials[trial.key] = trial

    def append_together(self, trials: Sequence[Trial]) -> None:
        """All or none of them survive a crash."""
        cleaned = (Trial.model_validate(without_home(trial.model_dump())) for trial in trials)
        every = self.trials | {trial.key: trial for trial in cleaned}
        write_trials(self._folder, every.values())
        self.trials = every


def _line(trial: Trial) -> bytes:
    return trial.model_dump_json(exclude_defaults=True).encode() + b"\n"
