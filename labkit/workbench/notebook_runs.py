"""Run one notebook into a run folder, and leave its report there."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from labkit.errors import InputError, explained_os_errors
from labkit.files import file_sha256
from labkit.measure.identity import refuse_differences, unmeasured_manifest
from labkit.measure.parameters import Parameters
from labkit.measure.records import MANIFEST
from labkit.measure.run import Run
from labkit.measure.run_folder import existing_manifest, new_folder, write_manifest
from labkit.measure.settings import FolderSettings, secrets_of
from labkit.measure.study import Study
from labkit.workbench import JUST_MEASURED, WITHHOLDING
from labkit.workbench.authorship import is_todays
from labkit.workbench.catalog import Notebook, find_notebook
from labkit.workbench.execution import execute
from labkit.workbench.kernel_process import OwnKernel, drawing_kernel
from labkit.workbench.report import prepare_pages, write_report
from labkit.workbench.vega_bundle import bundling


def run(
    notebook: str | Path,
    parameters: Mapping[str, object] | None = None,
    *,
    scale: str | None = None,
    out: str | Path | None = None,
    scheduler: str | None = None,
) -> Run:
    """Execute a notebook, by name or path, into `out` or a new folder under `runs/`.

    The same call with the same `out` resumes. Failed trials are in the result's `failures`.
    """
    with explained_os_errors():
        found = find_notebook(notebook)
        options = {"scale": scale, "scheduler": scheduler}
        given = dict(parameters or {}) | {name: value for name, value in options.items() if value}
        if out and "out" in found.parameters.model_fields:
            given["out"] = str(out)
        settings = found.settings(given)
        with _run_folder(found.name, settings, out) as folder:
            if found.study is None or not isinstance(settings, FolderSettings):
                return _run_plain(found, settings, given, folder)
            if settings.redraw:
                return _redraw(found, found.study, settings, given, folder)
            found.study.check_folder(folder, settings)
            values = _values(settings, found) | {"out": str(folder)}
            executed = execute(found, values | _withholding(found))
            return _reported(folder, executed, found)


def draw(finished: Run) -> None:
    """Write the report of a run into its own folder with labkit's notebook, measuring nothing."""
    with drawing_kernel() as kernel, bundling():
        notebook = find_notebook(finished.manifest.notebook)
        prepare_pages()  # while the kernel loads its libraries
        values = _redrawing(finished, notebook) | _withholding(notebook)
        write_report(finished, execute(notebook, values, kernel), notebook)


def redrawn(finished: Run, notebook: Notebook, kernel: OwnKernel) -> Any:
    """One of labkit's own notebooks, executed on a finished run."""
    return execute(notebook, _redrawing(finished, notebook), kernel)


def _redrawing(finished: Run, notebook: Notebook) -> dict[str, Any]:
    recorded = finished.manifest.parameters
    values = {name: recorded[name] for name in notebook.declared if name in recorded}
    return values | {"redraw": str(finished.folder), JUST_MEASURED: finished.origin == "measured"}


def _withholding(notebook: Notebook) -> dict[str, Any]:
    """Another notebook may compute with stderr, so it is taken out of that one's page instead."""
    return {WITHHOLDING: True} if is_todays(notebook.document, notebook.name) else {}


def _reported(folder: Path, executed: Any, notebook: Notebook) -> Run:
    finished = Run(folder, just_measured=True)
    write_report(finished, executed, notebook)
    return finished


@contextmanager
def _run_folder(name: str, settings: Parameters, out: str | Path | None) -> Iterator[Path]:
    chosen, own_folder = (
        out or getattr(settings, "out", None),
        getattr(settings, "own_folder", None),
    )
    folder = Path(chosen).expanduser() if chosen else new_folder(name, own_folder)
    try:
        yield folder
    finally:
        if not chosen:
            with suppress(OSError):
                folder.rmdir()  # succeeds only if the run never began


def _values(settings: Parameters, notebook: Notebook) -> dict[str, Any]:
    """What to inject. A default that the notebook computes for itself is left to it."""
    computed = {name for name, found in notebook.declared.items() if not found.is_literal}
    return settings.model_dump(exclude=computed - settings.model_fields_set)


def _redraw(
    notebook: Notebook,
    study: Study[Any, Any],
    settings: FolderSettings,
    given: Mapping[str, Any],
    folder: Path,
) -> Run:
    """Draw a copy of the run, unless `folder` is the run's own."""
    source = study.open(Path(str(settings.redraw)))
    recorded = source.manifest.parameters
    conflicts = [
        f"parameter {name} was {recorded[name]!r}, not {value!r}"
        for name, value in secrets_of(settings).masked(settings.identity()).items()
        if name in given and name in recorded and recorded[name] != value
    ]
    if conflicts:
        raise InputError(f"A redraw measures nothing, and {conflicts[0]}. Leave that out.")
    if (stored := existing_manifest(folder)) and stored != source.manifest:
        refuse_differences(folder, [f"it is not the one in {source.folder}"])
    if stored is None:
        source.copy_to(folder)
    copied = Run(folder)
    executed = execute(notebook, _redrawing(copied, notebook) | _withholding(notebook))
    study.write_claims(copied)
    write_report(copied, executed, notebook)
    return copied


def _run_plain(
    notebook: Notebook, settings: Parameters, given: Mapping[str, Any], folder: Path
) -> Run:
    """A notebook that names no study can resume only if it hands `out` to one of its own."""
    stored = existing_manifest(folder)
    if stored and not (stored.benchmarks and "out" in notebook.declared):
        raise InputError(f"{folder} already holds a run. Choose another folder.")
    values = settings.model_dump(mode="json", include=set(given))  # a Path becomes its text
    if "out" in notebook.declared:
        values["out"] = str(folder)
    if values.get("redraw") and not stored:
        Run(values["redraw"]).copy_to(folder)
    folder.mkdir(parents=True, exist_ok=True)
    executed = execute(notebook, values)
    if not (folder / MANIFEST).exists():
        inputs = {notebook.path.name: file_sha256(notebook.path)}
        write_manifest(folder, unmeasured_manifest(notebook.name, values, inputs))
    return _reported(folder, executed, notebook)
