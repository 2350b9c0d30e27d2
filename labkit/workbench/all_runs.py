"""Every run at hand: the user's own, and labkit's recorded ones."""

import sys
from pathlib import Path

import pandas as pd

from labkit.errors import LabkitError, explained_os_errors
from labkit.files import bundled
from labkit.measure.records import MANIFEST
from labkit.measure.run import RESULT_COLUMNS, Run, is_unfinished
from labkit.measure.run_folder import runs_folder

_ABOUT = ["run", "notebook", "started", "scale", "cpu", "cores"]
_COLUMNS = [*_ABOUT, *RESULT_COLUMNS, "busy", "unfinished", "unreliable", "caveat"]


def folders_in(root: Path) -> list[Path]:
    """The run folders in `root`, and in its folders of several studies."""
    manifests = [*root.glob(f"*/{MANIFEST}"), *root.glob(f"*/*/{MANIFEST}")]
    return sorted(path.parent for path in manifests)


def recorded_folders() -> list[Path]:
    return folders_in(bundled("data").resolve() / "recorded")


def run_folders(root: Path) -> dict[str, Path]:
    """By label: the newest first, then the recorded ones."""
    own = {str(folder.relative_to(root)): folder.absolute() for folder in folders_in(root)[::-1]}
    return own | {f"recorded: {folder.name}": folder for folder in recorded_folders()}


def runs(folder: str | Path | None = None) -> pd.DataFrame:
    """The results of every run under `folder`, by default `runs/`, and of the recorded ones.

    `busy`, `unfinished` and `unreliable` say when to distrust a row, and `caveat` why it is
    unreliable. A column for each factor follows.
    """
    opened, damaged = open_runs(Path(folder).expanduser() if folder else runs_folder())
    for cause in damaged:
        print(f"Left out: {cause}", file=sys.stderr)
    tables = [_rows(label, run) for label, run in opened.items() if len(run.results)]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_COLUMNS)


def open_runs(root: Path) -> tuple[dict[str, Run], list[str]]:
    """The runs by label, and why any other does not open."""
    opened, damaged = {}, []
    for label, path in run_folders(root).items():
        try:
            with explained_os_errors():
                opened[label] = Run(path)
        except LabkitError as error:
            damaged.append(str(error))
    return opened, damaged


def _rows(label: str, run: Run) -> pd.DataFrame:
    manifest = run.manifest
    factors = {
        name: f"factor {name}" if name in _COLUMNS else name
        for name in run.results.columns.drop(RESULT_COLUMNS)
    }
    figures = run.results[["benchmark", "variant", "metric"]].itertuples(index=False)
    caveats = [run.caveat(*figure) for figure in figures]
    table = run.results.rename(columns=factors).assign(
        run=label,
        notebook=manifest.notebook,
        started=manifest.started,
        scale=manifest.parameters.get("scale"),
        cpu=manifest.machine.cpu,
        cores=manifest.machine.usable_cores,
        busy=bool(run.load_warning),
        unfinished=is_unfinished(run),
        unreliable=list(map(bool, caveats)),
        caveat=caveats,
    )
    return table[[*_COLUMNS, *factors.values()]]
