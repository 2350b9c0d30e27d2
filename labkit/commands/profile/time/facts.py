"""What a run folder keeps of the time profile, as records."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd

from labkit.commands.profile.series import series_of
from labkit.commands.profile.settings import TIME
from labkit.measure.metrics import Metric
from labkit.measure.records import Facts
from labkit.measure.run import Run

# What the shares are shares of. Earlier releases also counted `instructions`.
SECONDS, TICKS = "sampled time", "ticks"
SAMPLES, ALLOCATED, ALLOCATION_SAMPLES = "samples", "sampled allocation", "allocation samples"
IN_HASKELL, WITH_STACK = "samples in Haskell", "samples with a stack"
TIME_METRICS = {
    SECONDS: Metric("s"),
    ALLOCATED: Metric("bytes"),
    **dict.fromkeys([TICKS, SAMPLES, ALLOCATION_SAMPLES, IN_HASKELL, WITH_STACK], Metric("count")),
}


class Cost(Facts, frozen=True):
    """A function or a line. `share` is its own, and `total_share` has what it calls too.

    Only the user's code has a `share_with_libraries`, and its `allocation_share` has theirs too.
    Other code has the user's line that it is most often `called_from`.
    """

    source: str
    name: str
    text: str
    share: float
    total_share: float | None = None
    role: str = ""
    share_with_libraries: float | None = None
    allocation_share: float | None = None
    calls: int | None = None
    called_from: str = ""

    @property
    def charged_share(self) -> float:
        return self.share if self.share_with_libraries is None else self.share_with_libraries


class FlameFrame(Facts, frozen=True):
    """In a list of them, each is followed by those that it calls."""

    depth: int
    start: float
    end: float
    name: str
    source: str
    role: str = ""


class Stacked(Facts, frozen=True):
    """`path` is the costliest through the user's code. `collector` has the parts of its time."""

    samples: float = 0
    allocated_bytes: float = 0
    allocation_samples: float = 0
    path: Sequence[Cost] = ()
    collector: Sequence[Cost] = ()
    flame: Sequence[FlameFrame] = ()


class TimeProfile(Facts, frozen=True):
    """`work` is what the shares of time are shares of, counted in `work_unit`."""

    time: list[Cost]
    work: float | None
    work_unit: str
    stacked: Stacked = Stacked()


def time_of(run: Run) -> TimeProfile:
    values = {name: each for trial in run.trials(TIME) for name, each in trial.values.items()}
    unit = SECONDS if SECONDS in values else TICKS if TICKS in values else next(iter(values), "")
    stacked = Stacked(
        samples=values.get(SAMPLES, values.get(TICKS, 0)),
        allocated_bytes=values.get(ALLOCATED, 0),
        allocation_samples=values.get(ALLOCATION_SAMPLES, 0),
        path=list(map(Cost.model_validate, _rows(run, "path"))),
        collector=list(map(Cost.model_validate, _rows(run, "collector"))),
        flame=list(map(FlameFrame.model_validate, _rows(run, "flame"))),
    )
    costs = list(map(Cost.model_validate, _rows(run, "costs")))
    return TimeProfile(time=costs, work=values.get(unit), work_unit=unit, stacked=stacked)


def _rows(run: Run, kind: str) -> list[dict[Hashable, Any]]:
    rows = series_of(run, TIME, kind, ("role", "called_from")).to_dict("records")
    return [{key: value for key, value in row.items() if not pd.isna(value)} for row in rows]
