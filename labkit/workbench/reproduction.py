"""Run the published studies side by side, and gather their verdicts."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from labkit.errors import InputError, LabkitError, explained_os_errors
from labkit.measure.claims import claims_table
from labkit.measure.parameters import Parameters
from labkit.measure.run import Run
from labkit.measure.run_folder import existing_manifest, new_folder, runs_folder
from labkit.toolchains.install import missing
from labkit.units import format_bytes
from labkit.workbench.catalog import Notebook, published_studies
from labkit.workbench.index import check_index, write_index
from labkit.workbench.notebook_runs import run
from labkit.workbench.overview import in_a_few_lines

_FOLDER_NAME = "reproduce"


def reproduce(
    names: Sequence[str] = (),
    *,
    scale: str | None = None,
    out: str | Path | None = None,
    fresh: bool = False,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Run the named studies, by default all, into `out/NAME/`, and write `out/index.html`.

    Without `out`, the latest matching folder under `runs/` is resumed, unless `fresh`. Returns a
    row per claim, with its `study`. One study failing does not stop the others: `attrs["errors"]`
    maps each that did to its error, and `attrs["folder"]` is where the reports are.
    `attrs["answers"]` has a few paragraphs on each study.
    """
    with explained_os_errors():
        chosen = _choose([names] if isinstance(names, str) else names)
        given = {"scheduler": scheduler} | ({"scale": scale} if scale else {})
        settings = {each: each.settings(given) for each in chosen}
        if out and fresh:
            raise InputError("A fresh run never overwrites a folder. Leave out --fresh or --out.")
        if not scheduler:
            _announce_downloads(settings)
        folder = Path(out).expanduser() if out else None if fresh else _latest_matching(settings)
        folder = folder or new_folder(_FOLDER_NAME)
        check_index(folder)
        for notebook, study_settings in settings.items():
            assert notebook.study
            notebook.study.check_folder(folder / notebook.name, study_settings)

        finished: dict[str, Run] = {}
        errors: dict[str, LabkitError] = {}
        for notebook in chosen:
            name = notebook.name
            print(f"{name}: {notebook.title}", file=sys.stderr)
            try:
                finished[name] = run(notebook.path, given, out=folder / name)
                finished[name].require_no_failures()
            except LabkitError as error:
                errors[name] = error
                print(f"{name} failed: {error}", file=sys.stderr)
            write_index(folder, finished, errors)
    tables = [each.claims.assign(study=name) for name, each in finished.items()]
    table = pd.concat(tables or [claims_table([]).assign(study="")], ignore_index=True)
    table = table[["study", *table.columns[:-1]]]
    answers = {
        each.name: in_a_few_lines(each.study, finished[each.name])
        for each in chosen
        if each.study and each.name in finished
    }
    table.attrs = {"folder": folder, "errors": errors, "answers": answers}
    return table


def _choose(names: Sequence[str]) -> list[Notebook]:
    studies = {notebook.name: notebook for notebook in published_studies()}
    for name in names:
        if name not in studies:
            raise InputError(f"No study {name!r}. The studies are: {', '.join(studies)}.")
    return [studies[name] for name in dict.fromkeys(names or studies)]


def _announce_downloads(settings: dict[Notebook, Parameters]) -> None:
    absent = missing(
        pin for each, given in settings.items() if each.study for pin in each.study.pins(given)
    )
    if absent:
        download = format_bytes(sum(pin.download_bytes for pin in absent))
        disk = format_bytes(sum(pin.disk_bytes for pin in absent))
        names = ", ".join(pin.name for pin in absent)
        print(f"To download: {download}, which takes {disk} on disk ({names}).", file=sys.stderr)


def _latest_matching(settings: dict[Notebook, Parameters]) -> Path | None:
    """The newest folder that holds some of these very runs, and no other run in their place."""
    folders = runs_folder().glob(f"*-{_FOLDER_NAME}*")
    named = (path for path in folders if re.fullmatch(rf"[\d-]+{_FOLDER_NAME}[\d-]*", path.name))
    for folder in sorted(named, reverse=True):
        # A damaged folder matches nothing, and a study that cannot be set up will say so itself.
        with suppress(LabkitError):
            matches = [
                notebook.study and notebook.study.is_same_run(stored, study_settings)
                for notebook, study_settings in settings.items()
                if (stored := existing_manifest(folder / notebook.name))
            ]
            if matches and all(matches):
                return folder
    return None
