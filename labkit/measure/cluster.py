"""Hand a run's rounds to the workers of an existing Dask cluster."""

import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import version
from itertools import islice
from typing import Any

from labkit.errors import InputError, MeasurementError
from labkit.measure.cluster_worker import Job, Round, prepare, take_round
from labkit.measure.experiment import Benchmark, Experiment
from labkit.measure.machine import Machine
from labkit.measure.records import Manifest
from labkit.measure.settings import Settings

_CONNECT_S, _FIRST_WORKER_S = 10, 60

Order = tuple[Manifest, Sequence[tuple[str, str, int]], Benchmark | None]


class Cluster:
    def __init__(self, client: Any, job: Job) -> None:
        self._client, self._job = client, job

    @property
    def workers(self) -> int:
        return max(len(self._client.nthreads()), 1)

    def plan(self) -> tuple[Experiment, Machine]:
        """From a worker, so that the client needs no toolchain, and its own cores do not count."""
        planned: tuple[Experiment, Machine] = self._result(self._submit(prepare))
        return planned

    def take(self, orders: Iterator[Order]) -> Iterator[Round]:
        """Rounds as they end. Dask runs a lost worker's round again, and it arrives once."""
        from distributed import as_completed

        running = as_completed(loop=self._client.loop)
        while True:
            # One for each worker, so that no round queues behind another while a machine is idle.
            room = self.workers - running.count()
            running.update(
                [self._submit(take_round, order) for order in islice(orders, max(room, 0))]
            )
            if running.is_empty():
                return
            yield self._result(next(running))

    def _submit(self, task: Callable[..., object], arguments: Sequence[object] = ()) -> Any:
        job = self._job  # in a closure, Dask leaves the arguments as they are
        return self._client.submit(lambda: task(job, *arguments), key=f"labkit-{uuid.uuid4().hex}")

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            raise MeasurementError(
                "Several workers died on one round. Look at their logs, and repeat the command."
            ) from None
        except (OSError, CancelledError) as error:
            raise MeasurementError(
                f"The cluster was lost ({error}). Finished rounds are kept; repeat the command."
            ) from None


@contextmanager
def connected(
    address: str, experiment: Callable[[Any], Experiment], settings: Settings
) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A scheduler needs Dask. Install it: pip install 'labkit[cluster]'"
        ) from None
    try:
        client: Any = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Give its address, as tcp://HOST:8786."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_S)
        except TimeoutError:
            raise InputError(
                f"The scheduler has no worker. Start one: dask worker {address}"
            ) from None
        _require_this_labkit(client)
        yield Cluster(client, Job(experiment, settings, os.getcwd(), uuid.uuid4().hex))


def _require_this_labkit(client: Any) -> None:
    ours = version("labkit")
    if set(map(str, client.run(version, "labkit", on_error="return").values())) != {ours}:
        raise InputError(f"Every worker needs labkit {ours}. Install it there, with [cluster].")
