"""Runs that are going or unfinished, as their folders tell, and how each is started or resumed."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from labkit.errors import InputError, LabkitError
from labkit.files import without_home
from labkit.measure.identity import setup_differences
from labkit.measure.owner import live_owner
from labkit.measure.records import MANIFEST, TRIALS, Manifest
from labkit.measure.run import Run
from labkit.measure.run_folder import REPORT, new_folder, runs_folder
from labkit.measure.settings import FolderSettings
from labkit.units import counted
from labkit.workbench.all_runs import folders_in
from labkit.workbench.catalog import Notebook
from labkit.workbench.jobs import Job, is_dismissed, job_of, jobs_started_in, launch


@dataclass(frozen=True)
class Pending:
    """`manifest` is None until the run has been built, and `job` unless a panel started it."""

    folder: Path
    is_running: bool
    state: str
    manifest: Manifest | None
    job: Job | None


def pending_runs() -> list[Pending]:
    """Those under `runs/`, and any that a panel here sent elsewhere. The newest come first."""
    folders = {*folders_in(runs_folder()), *(job.folder for job in jobs_started_in(Path.cwd()))}
    newest_first = sorted({folder.resolve() for folder in folders}, reverse=True)
    return [found for found in map(_pending, newest_first) if found]


def is_running(folder: Path) -> bool:
    job = job_of(folder)
    return bool(job and job.owner.is_alive()) or live_owner(folder) is not None


def percent_done(folder: Path) -> int:
    """Of its trials. It is 0 for a search, whose number of trials is not known."""
    with suppress(LabkitError, OSError):
        run = Run(folder)
        done = sum(len(run.trials(name)) for name in run.plans)
        if done and not run.manifest.searching:
            return 100 * done // (done + run.missing_trials)
    return 0


def stop(folder: Path) -> None:
    if (job := job_of(folder)) and job.owner.is_alive():
        job.stop()
    elif owner := live_owner(folder):
        owner.stop()


def start(notebook: Notebook, given: Mapping[str, Any], *, fresh: bool = False) -> Path:
    """Go on with a run of the same values, or else begin one. Gives its folder.

    With `fresh`, only with one that is running, which another panel may just have begun.
    """
    settings = notebook.settings(given)
    values = settings.model_dump(mode="json", include=set(given) - {"out"})
    if out := getattr(settings, "out", None):
        folder = Path(out).expanduser()
    else:
        open_to_us = (each for each in pending_runs() if each.is_running or not fresh)
        earlier = next(
            (each.folder for each in open_to_us if _is_same(each, notebook, values)), None
        )
        folder = earlier or new_folder(notebook.name, getattr(settings, "own_folder", None))
    folder = folder.resolve()
    if not is_running(folder):
        launch(notebook.path.absolute(), values, folder, Path.cwd())
    return folder


def resume(pending: Pending, notebooks: Sequence[Notebook]) -> None:
    """With the values that it was started with. `notebooks` are those that may have made it."""
    if is_running(pending.folder):
        return
    if (job := pending.job) and job.notebook.exists():
        launch(job.notebook, job.values, job.folder, job.cwd)
        return
    manifest = pending.manifest
    makers = [each for each in notebooks if manifest and each.name == manifest.notebook]
    if not manifest or not makers or manifest.machines is not None:
        raise InputError(f"To resume this run, repeat its command with --out {pending.folder}.")
    values = without_home(manifest.parameters, _with_home)
    launch(makers[0].path.absolute(), values, pending.folder, Path.cwd())


def _with_home(text: str) -> str:
    """Undoes `hide_home`, since a command is run without a shell to expand `~`."""
    start = r"""(^|[\s=:,'"]|(?<!\S)-[\w-]+)"""
    return re.sub(rf"""{start}~(?=[/\s'"]|$)""", lambda found: found[1] + str(Path.home()), text)


def _is_same(pending: Pending, notebook: Notebook, values: Mapping[str, Any]) -> bool:
    job, settings = pending.job, notebook.settings(values)
    if job and job.was_refused:
        return False
    if pending.manifest and notebook.study and isinstance(settings, FolderSettings):
        return not setup_differences(pending.manifest, notebook.name, settings)
    return job is not None and (job.notebook, job.values) == (notebook.path.absolute(), values)


def _pending(folder: Path) -> Pending | None:
    job, manifest, lacks = job_of(folder), None, ""
    with suppress(LabkitError, OSError):  # the viewer names a damaged run
        manifest, lacks = _progress(folder, _stamps(folder))
    if is_running(folder):
        return Pending(folder, is_running=True, state="running", manifest=manifest, job=job)
    if job and not lacks and not (folder / REPORT).exists():
        if manifest:
            lacks = "it lacks its report"
        elif job.was_stopped:
            lacks = "it was stopped before its first trial"
    if not lacks or is_dismissed(folder):
        return None
    state = f"unfinished: {lacks}"
    return Pending(folder, is_running=False, state=state, manifest=manifest, job=job)


def _stamps(folder: Path) -> tuple[tuple[int, int], ...]:
    found = (os.stat(folder / name) for name in (MANIFEST, TRIALS) if (folder / name).exists())
    return tuple((each.st_mtime_ns, each.st_size) for each in found)


@lru_cache(maxsize=4096)
def _progress(folder: Path, _stamps: object) -> tuple[Manifest, str]:
    """Read again only when the files have changed."""
    run = Run(folder)
    if run.manifest.searching:
        return run.manifest, "its search has not ended"
    lacks = f"it lacks {counted(run.missing_trials, 'trial')}" if run.missing_trials else ""
    return run.manifest, lacks
