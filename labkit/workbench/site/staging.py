"""Make a run's folder as a site will have it, away from the site: data, notebook and exports."""

import json
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import nbformat

from labkit.errors import InputError
from labkit.files import Anonymiser, without_home
from labkit.measure.csv_files import write_rows
from labkit.measure.records import MANIFEST, TRIALS, Manifest, Trial, clear_secrets
from labkit.measure.run import Run, is_unfinished
from labkit.measure.run_folder import (
    CLAIMS,
    NOTEBOOK,
    RESULTS,
    series_name,
    trial_name,
    write_manifest,
    write_trials,
)
from labkit.workbench.all_runs import recorded_folders
from labkit.workbench.authorship import is_labkits, mark
from labkit.workbench.catalog import Notebook
from labkit.workbench.kernel_process import OwnKernel
from labkit.workbench.notebook_runs import redrawn
from labkit.workbench.notebook_secrets import mask_notebook
from labkit.workbench.report import without_transients
from labkit.workbench.site.ledger import is_plain_file, series_named
from labkit.workbench.withholding import series_without_output, withhold_from, without_output

_LINKED_NOTEBOOK = "linked.json"


class Staged(NamedTuple):
    """`document` is the notebook to make the page from, with links to the exports."""

    document: Any
    was_redrawn: bool


def open_source(folder: Path, ours: dict[str, Notebook]) -> Run:
    """A run that can be published. `ours` are labkit's notebooks, by name."""
    needed = [MANIFEST, TRIALS, *series_named(folder)]
    for name in [*needed, CLAIMS, NOTEBOOK]:
        if os.path.lexists(folder / name) and not is_plain_file(folder, name):
            fault = f"{folder / name} is a link or no plain file, and publishing follows no link."
            if name in needed:
                raise InputError(f"{fault} Put the file itself there.")
            print(fault, file=sys.stderr)
    run = Run(folder)
    if is_unfinished(run):
        raise InputError(f"{folder} is unfinished. Repeat its command, then publish it.")
    if run.manifest.notebook not in ours and not is_plain_file(folder, NOTEBOOK):
        raise InputError(f"{folder} has no report. Make it with `labkit run`.")
    return run


def stage(
    source: Run, folder: Path, ours: dict[str, Notebook], kernel: OwnKernel, *, with_stderr: bool
) -> Staged:
    """Write all but the page."""
    hide = Anonymiser(source.manifest.model_dump_json())
    folder.mkdir()
    _copy_data(source, folder, hide, with_stderr=with_stderr)
    is_own = _has_own_notebook(source, ours)
    if is_own:  # shown as it is, since running it could do anything
        document = without_transients(Notebook(source.folder / NOTEBOOK).stored())
        mask_notebook(document, clear_secrets(source.folder))
        if not with_stderr:
            withhold_from(document, source)
        document = without_home(document, hide)
    else:
        executed = redrawn(Run(folder), ours[source.manifest.notebook], kernel)
        mark(executed)
        document = without_home(
            without_transients(executed), lambda text: hide(text.replace(str(folder), folder.name))
        )
    text = nbformat.writes(nbformat.from_dict(document))  # type: ignore[no-untyped-call]
    (folder / NOTEBOOK).write_text(f"{text}\n", "utf-8")
    return Staged(_with_exports(document, folder, kernel), was_redrawn=not is_own)


def _copy_data(source: Run, folder: Path, hide: Anonymiser, *, with_stderr: bool) -> None:
    manifest = without_home(source.manifest.model_dump(mode="json"), hide)
    write_manifest(folder, Manifest.model_validate(manifest | {"fingerprint": None}))
    stored = [trial for plan in source.plans for trial in source.trials(plan)]
    trials, renamed = [], {}
    for trial in stored if with_stderr else without_output(source):
        fields = without_home(trial.model_dump(), hide)
        name = trial_name(fields["benchmark"], fields["variant"], trial.round)
        for kind, file in trial.series.items():  # whose names spell out the trial's
            renamed[file] = fields["series"][kind] = series_name(name, kind)
        trials.append(Trial.model_validate(fields))
    if trials:
        write_trials(folder, sorted(trials, key=lambda trial: trial.ended))
    secrets = clear_secrets(source.folder)
    for name in [CLAIMS, *series_named(source.folder)]:
        if is_plain_file(source.folder, name):
            target = folder / renamed.get(name, name)
            target.parent.mkdir(exist_ok=True)
            text = secrets.mask(_hidden_csv(source.folder / name, hide))
            target.write_bytes((text if with_stderr else series_without_output(text)).encode())
    write_rows(folder / RESULTS, *Run(folder).result_rows())


def _hidden_csv(path: Path, hide: Anonymiser) -> str:
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is damaged: it is not UTF-8. Use another copy.") from None
    return hide(text) if "/" in text or "\\" in text else text


def _has_own_notebook(run: Run, ours: dict[str, Notebook]) -> bool:
    """Whether the run was made by any notebook but one of labkit's, unedited."""
    if not is_plain_file(run.folder, NOTEBOOK) or run.folder.resolve() in recorded_folders():
        return False
    name = run.manifest.notebook
    return name not in ours or not is_labkits(Notebook(run.folder / NOTEBOOK).document, name)


def _source(folder: Path) -> str:
    manifest = Run(folder).manifest
    title = Notebook(folder / NOTEBOOK).heading or manifest.notebook
    subject = f"{manifest.subject}: " if manifest.subject else ""
    return f"From labkit's report “{subject}{title}”, of {manifest.started[:10]}."


def _with_exports(document: Any, folder: Path, kernel: OwnKernel) -> Any:
    """In the kernel's process, since converting a chart holds the interpreter's lock."""
    path = folder / _LINKED_NOTEBOOK
    path.write_text(json.dumps(document), "utf-8")
    kernel.evaluate(
        "from labkit.workbench.site.exports import export_file\n"
        f"export_file({str(path)!r}, {_source(folder)!r})\n"
        "get_ipython().reset()"  # for the next notebook
    )
    linked = nbformat.from_dict(json.loads(path.read_bytes()))  # type: ignore[no-untyped-call]
    path.unlink()
    return linked
