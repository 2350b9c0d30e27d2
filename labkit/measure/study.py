"""What a notebook runs: its settings, its experiment, and what it makes of the results."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from labkit.errors import InputError
from labkit.measure.claims import Claim, claims_table
from labkit.measure.cluster import Cluster, connected
from labkit.measure.experiment import Experiment
from labkit.measure.identity import (
    WatchedFiles,
    experiment_differences,
    new_manifest,
    refuse_differences,
    setup_differences,
)
from labkit.measure.records import Manifest
from labkit.measure.run import Run
from labkit.measure.run_folder import CLAIMS, RESULTS, existing_manifest, new_folder, write_table
from labkit.measure.runner import run_experiment
from labkit.measure.settings import ClusterSettings, FolderSettings
from labkit.toolchains.pins import Pin

S = TypeVar("S", bound=FolderSettings)


@dataclass(frozen=True)
class Study(Generic[S]):
    """A published study, or an analysis of the user's own work.

    `name` is its notebook's. Only `experiment` may install or build: `claims` and `answer`, the
    result in a few computed sentences, work from a run folder alone. A study with many claims
    names the few that open its report in `headlines`. `pins` says what `experiment` would install.
    """

    name: str
    settings: type[S]
    experiment: Callable[[S], Experiment]
    claims: Callable[[Run], Sequence[Claim]]
    answer: Callable[[Run], Sequence[str]]
    headlines: Callable[[Run], Sequence[Claim]] | None = None
    pins: Callable[[S], Sequence[Pin]] = lambda _: ()

    def run(self, settings: S) -> Run:
        """Measure, or resume measuring, into `settings.out`; or open `settings.redraw`."""
        if settings.redraw:
            return self.open(Path(settings.redraw))
        folder = Path(settings.out).expanduser() if settings.out else None
        if folder:
            self.check_folder(folder, settings)
        with self._planned(settings) as (experiment, manifest, cluster):
            folder = folder or new_folder(self.name, settings.untouchable)
            run_experiment(manifest, settings, experiment, folder, cluster)
        run = Run(folder, just_measured=True)
        write_table(folder / RESULTS, run.results)
        write_table(folder / CLAIMS, claims_table(self.claims(run)))
        return run

    def open(self, folder: Path) -> Run:
        run = Run(folder)
        if run.manifest.notebook != self.name:
            raise InputError(
                f"{folder} is a run of {run.manifest.notebook}. Redraw it with that notebook."
            )
        return run

    def check_folder(self, folder: Path, settings: S) -> None:
        """Refuse, before anything is installed, a folder that plainly holds something else."""
        if stored := existing_manifest(folder):
            refuse_differences(folder, setup_differences(stored, self.name, settings))

    def is_same_run(self, stored: Manifest, settings: S) -> bool:
        if setup_differences(stored, self.name, settings):
            return False
        with self._planned(settings) as (experiment, wanted, cluster):
            files = None if cluster else WatchedFiles(experiment.watched)
            return not experiment_differences(stored, wanted, files)

    @contextmanager
    def _planned(self, settings: S) -> Iterator[tuple[Experiment, Manifest, Cluster | None]]:
        if not isinstance(settings, ClusterSettings) or not settings.scheduler:
            experiment = self.experiment(settings)
            yield experiment, new_manifest(self.name, settings, experiment), None
            return
        with connected(settings.scheduler, self.experiment, settings) as cluster:
            experiment, machine = cluster.plan()
            manifest = new_manifest(self.name, settings, experiment)
            theirs = {"machine": machine, "machines": {}, "workers": cluster.workers}
            yield experiment, manifest.model_copy(update=theirs), cluster
