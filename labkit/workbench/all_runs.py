"""Every run at hand: the user's own, and labkit's recorded ones."""

import sys
from pathlib import Path

import pandas as pd

from labkit.errors import LabkitError
from labkit.files import bundled
from labkit.measure.records import MANIFEST
from labkit.measure.run import RESULT_COLUMNS, Run
from labkit.measure.run_folder import runs_folder

_ABOUT = ["run", "notebook", "started", "scale", "cpu", "cores"]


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
    """The results of every run under `folder`, by default `runs/`, and of the recorded ones."""
    tables = []
    for label, path in run_folders(Path(folder).expanduser() if folder else runs_folder()).items():
        try:
            run = Run(path)
        except LabkitError as error:
            print(f"Left out: {error}", file=sys.stderr)
            continue
        manifest, machine = run.manifest, run.manifest.machine
        about = (label, manifest.notebook, manifest.started, manifest.parameters.get("scale"))
        values = dict(zip(_ABOUT, (*about, machine.cpu, machine.usable_cores), strict=True))
        tables += [run.results[RESULT_COLUMNS].assign(**values)] * bool(len(run.results))
    columns = [*_ABOUT, *RESULT_COLUMNS]
    return (
        pd.concat(tables, ignore_index=True)[columns] if tables else pd.DataFrame(columns=columns)
    )
