"""The one path from settings to a result, for a shell, Python, a panel and papermill alike."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stderr
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from labkit.errors import InputError
from labkit.masking.finding import MASK
from labkit.masking.streams import MaskedStream
from labkit.measure.claims import CLAIM_COLUMNS, claim_rows
from labkit.measure.cluster import Cluster, connected
from labkit.measure.csv_files import write_rows
from labkit.measure.identity import (
    WatchedFiles,
    experiment_differences,
    new_manifest,
    refuse_differences,
    setup_differences,
)
from labkit.measure.masked_plan import masked_plan
from labkit.measure.plans import Plan
from labkit.measure.records import Manifest
from labkit.measure.results import Result
from labkit.measure.run import Run
from labkit.measure.run_folder import CLAIMS, RESULTS, existing_manifest, new_folder
from labkit.measure.runner import carry_out
from labkit.measure.settings import ClusterSettings, FolderSettings, secrets_of
from labkit.toolchains.pins import Pin

S = TypeVar("S", bound=FolderSettings)
R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Study(Generic[S, R]):
    """A published study, or a command for the user's own work.

    `name` is its notebook's. Only `plan` may install or build: `conclude` works from a run folder
    alone. `pins` says what `plan` would install.
    """

    name: str
    settings: type[S]
    plan: Callable[[S], Plan]
    conclude: Callable[[Run], R]
    pins: Callable[[S], Sequence[Pin]] = lambda _: ()

    def run(self, settings: S) -> Run:
        """Measure, or resume measuring, into `settings.out`; or open `settings.redraw`."""
        if settings.redraw:
            return self.open(Path(settings.redraw))
        if mask := MASK.search(repr(settings.identity())):
            raise InputError(f"{mask[0]} only stands for a secret. Put the secret in its place.")
        folder = Path(settings.out).expanduser() if settings.out else None
        if folder:
            self.check_folder(folder, settings)
        with _discreetly(settings), self._planned(settings) as (plan, manifest, cluster):
            folder = folder or new_folder(self.name, settings.own_folder)
            carry_out(plan, manifest, settings, folder, cluster)
        run = Run(folder, just_measured=True).made_with(settings)
        write_rows(folder / RESULTS, *run.result_rows())
        if failures := run.tolerated_failures():  # any other ends the command, which shows it
            print(failures, file=sys.stderr)
        self.write_claims(run)
        return run

    def write_claims(self, run: Run) -> None:
        """Judge the trials by this labkit's rules, which may be stricter than the run's own."""
        write_rows(run.folder / CLAIMS, CLAIM_COLUMNS, claim_rows(self.result(run).claims))

    def result(self, run: Run) -> R:
        return run.derived(self.conclude)

    def perform(self, settings: S) -> tuple[R, Run | None]:
        """What a command or a Python call does. A job that needs no run folder may override it."""
        run = self.run(settings)
        return self.result(run), run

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
        with self._planned(settings) as (plan, wanted, cluster):
            files = None if cluster else WatchedFiles(plan.watched)
            return not experiment_differences(stored, wanted, files)

    @contextmanager
    def _planned(self, settings: S) -> Iterator[tuple[Plan, Manifest, Cluster | None]]:
        make = partial(masked_plan, self.plan)
        if not isinstance(settings, ClusterSettings) or not settings.scheduler:
            plan = make(settings)
            yield plan, new_manifest(self.name, settings, plan), None
            return
        with connected(settings.scheduler, make, settings) as cluster:
            plan, machine = cluster.plan()
            manifest = new_manifest(self.name, settings, plan)
            theirs = {"machine": machine, "machines": {}, "workers": cluster.workers}
            yield plan, manifest.model_copy(update=theirs), cluster


@contextmanager
def _discreetly(settings: FolderSettings) -> Iterator[None]:
    """Mask the secrets in what is said or raised meanwhile."""
    secrets = secrets_of(settings)
    masked = MaskedStream(sys.stderr, secrets.mask)
    with secrets.masking_errors(), redirect_stderr(masked) if secrets else nullcontext():
        yield
