"""A `labkit run` that a panel started. It outlives the kernel, and all about it is on disk.

The record and the log are in the cache, since they name paths that a run folder must not.
"""

import hashlib
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from labkit.errors import InputError
from labkit.files import cache_folder, write_atomically
from labkit.masking.finding import MASK
from labkit.masking.secrets import Secrets
from labkit.measure.owner import Owner
from labkit.measure.run_folder import REPORT

_LOG_END_BYTES = 16_384
_DISMISSED = ".dismissed"

# A record's secrets are masked, so only the kernel that started a job has them, by its folder.
_given: dict[Path, dict[str, Any]] = {}


class Job(BaseModel, frozen=True):
    """`values` are the parameters that were passed, and `cwd` is where their paths start."""

    folder: Path
    notebook: Path
    values: dict[str, Any]
    cwd: Path
    owner: Owner
    was_stopped: bool = False

    def stop(self) -> None:
        """Only once, since a second signal would cut its clearing up short."""
        if not self.was_stopped:
            _save(self.model_copy(update={"was_stopped": True}))
            self.owner.stop()

    def last_lines(self) -> list[str]:
        with suppress(FileNotFoundError), _file(self.folder, ".log").open("rb") as log:
            log.seek(max(log.seek(0, os.SEEK_END) - _LOG_END_BYTES, 0))
            lines = log.read().decode("utf-8", "replace").splitlines()
            return [line.strip() for line in lines if line.strip()]
        return []

    @property
    def has_reported(self) -> bool:
        report = self.folder / REPORT
        return report.exists() and report.stat().st_mtime >= self.owner.since

    @property
    def was_refused(self) -> bool:
        """Its folder holds a run of another program, input or toolchain."""
        return any("holds a different run" in line for line in self.last_lines())


def launch(notebook: Path, values: Mapping[str, Any], folder: Path, cwd: Path) -> None:
    if MASK.search(repr(values)):
        raise InputError(
            f"Its secrets were not stored. To resume, repeat its command with --out {folder}."
        )
    _given[folder] = dict(values)
    argv = [sys.executable, "-P", "-m", "labkit", "run", str(notebook), f"--out={folder}"]
    for name, value in values.items():
        word = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        argv += ["-p", name, word]
    _jobs_folder().mkdir(parents=True, exist_ok=True)
    _file(folder, _DISMISSED).unlink(missing_ok=True)
    with _file(folder, ".log").open("wb") as log:
        process = subprocess.Popen(
            argv,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            start_new_session=True,  # or restarting the kernel would kill it
        )
    threading.Thread(target=process.wait, daemon=True).start()
    owner = Owner.of(process.pid, signal.SIGTERM)  # an idle kernel's children ignore SIGINT
    _save(Job(folder=folder, notebook=notebook, values=dict(values), cwd=cwd, owner=owner))


def dismiss(folder: Path) -> None:
    """No panel lists it until it is started again. Its folder stays as it is."""
    _jobs_folder().mkdir(parents=True, exist_ok=True)
    _file(folder, _DISMISSED).touch()


def is_dismissed(folder: Path) -> bool:
    return _file(folder, _DISMISSED).exists()


def job_of(folder: Path) -> Job | None:
    return _load(_file(folder, ".json"))


def jobs_started_in(cwd: Path) -> list[Job]:
    """Those whose folders have been deleted are forgotten."""
    found = []
    for job in filter(None, map(_load, _jobs_folder().glob("*.json"))):
        if not job.folder.exists() and not job.owner.is_alive():
            for suffix in (".json", ".log", _DISMISSED):
                _file(job.folder, suffix).unlink(missing_ok=True)
        elif job.cwd == cwd:
            found.append(job)
    return found


def _load(path: Path) -> Job | None:
    with suppress(OSError, ValidationError):
        job = Job.model_validate_json(path.read_bytes())
        given = _given.get(job.folder, {})
        return job.model_copy(update={"values": given}) if _masked(given) == job.values else job
    return None


def _save(job: Job) -> None:
    stored = job.model_copy(update={"values": _masked(job.values)})
    write_atomically(_file(job.folder, ".json"), stored.model_dump_json())


def _masked(values: dict[str, Any]) -> Any:
    return Secrets(values).masked(values)


def _jobs_folder() -> Path:
    return cache_folder() / "jobs"


def _file(folder: Path, suffix: str) -> Path:
    return _jobs_folder() / (hashlib.sha256(bytes(folder.resolve())).hexdigest()[:24] + suffix)
