"""Copy runs into a folder of pages that work from disk or from any web host."""

import copy
import re
import sys
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import pandas as pd

from labkit.errors import InputError, explained_os_errors
from labkit.files import anonymous, write_atomically
from labkit.measure.machine import this_machine
from labkit.measure.records import MANIFEST
from labkit.measure.run import Run
from labkit.measure.run_folder import NOTEBOOK, REPORT, existing_manifest
from labkit.workbench.all_runs import folders_in, recorded_folders
from labkit.workbench.catalog import Notebook, bundled_notebooks, tagged
from labkit.workbench.commands import draw
from labkit.workbench.index import INDEX, check_index
from labkit.workbench.report import render_page, report_page
from labkit.workbench.site.exports import export
from labkit.workbench.site.front_page import sections

_MOST_KERNELS = 4


def publish(runs: Sequence[str | Path] = (), *, out: str | Path) -> pd.DataFrame:
    """Write a site of these runs, by default the recorded ones. A row per run: `run`, `report`."""
    site = Path(out).expanduser()
    with explained_os_errors():
        sources = _open_all([runs] if isinstance(runs, str | Path) else runs)
        check_index(site)
        targets = _targets(sources, site)
        with ThreadPoolExecutor(min(this_machine().usable_cores, _MOST_KERNELS)) as pool:
            copies = []
            # Charts are exported here, one at a time, while the kernels draw the next reports.
            for published in pool.map(_copy, sources, targets):
                _write_page(published)
                copies.append(published)
                print(f"Published {published.folder}", file=sys.stderr)
        titles = {run.manifest.notebook: Notebook(run.folder / NOTEBOOK).title for run in copies}
        front = render_page(
            "site.html", title="Measured with labkit", sections=sections(copies, titles)
        )
        write_atomically(site / INDEX, anonymous(front))
    reports = [target / REPORT for target in targets]
    return pd.DataFrame({"run": [source.folder for source in sources], "report": reports})


def _open_all(given: Sequence[str | Path]) -> list[Run]:
    folders = [] if given else recorded_folders()
    for path in (Path(each).expanduser() for each in given):
        folders += [path] if (path / MANIFEST).exists() else folders_in(path) or [path]
    runs = list({run.manifest.model_dump_json(): run for run in map(Run, folders)}.values())
    ours = {notebook.name for notebook in bundled_notebooks()}
    for run in runs:
        if run.missing_trials or run.manifest.searching:
            raise InputError(f"{run.folder} is unfinished. Repeat its command, then publish it.")
        if run.manifest.notebook not in ours and not (run.folder / NOTEBOOK).exists():
            raise InputError(f"{run.folder} has no report. Make it with `labkit run`.")
    return runs


def _targets(sources: Sequence[Run], site: Path) -> list[Path]:
    """Named by the notebook, and by the time too where that is taken by another run."""
    counts = Counter(run.manifest.notebook for run in sources)
    targets = []
    for run in sources:
        target = site / re.sub(r"[^\w-]+", "-", run.manifest.notebook)
        there = existing_manifest(target)
        if counts[run.manifest.notebook] > 1 or (there and there.started != run.manifest.started):
            target = target.with_name(
                f"{target.name}-{re.sub('[^0-9]', '', run.manifest.started)[:17]}"
            )
        if any(target.resolve() == source.folder.resolve() for source in sources):
            raise InputError(f"{target} is the run itself. Publish into another folder.")
        targets.append(target)
    return targets


def _has_own_notebook(run: Run) -> bool:
    """Whether the run was made by any notebook but one of this labkit's, unedited."""
    if not (run.folder / NOTEBOOK).exists() or run.folder.resolve() in recorded_folders():
        return False

    def sources(notebook: Notebook) -> list[str]:
        return [cell.source for cell in notebook.document.cells if not tagged(cell, "lab-only")]

    return sources(Notebook(run.folder / NOTEBOOK)) not in map(sources, bundled_notebooks())


def _copy(source: Run, target: Path) -> Run:
    source.copy_to(target)
    if _has_own_notebook(source):  # shown as it is, since running it could do anything
        write_atomically(target / NOTEBOOK, (source.folder / NOTEBOOK).read_bytes())
    else:
        draw(Run(target))
    for path in [*target.glob("*.*"), *target.glob("series/*")]:
        if path.suffix in (".json", ".jsonl", ".csv", ".ipynb"):
            write_atomically(path, anonymous(path.read_text("utf-8")))
    return Run(target)


def _write_page(run: Run) -> None:
    notebook = Notebook(run.folder / NOTEBOOK)
    document = copy.deepcopy(notebook.document)
    export(document, run.folder)
    page = report_page(nbformat.from_dict(document), notebook.title, home=f"../{INDEX}")  # type: ignore[no-untyped-call]
    write_atomically(run.folder / REPORT, page)
