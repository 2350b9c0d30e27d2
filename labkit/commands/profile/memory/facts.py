"""What a run folder keeps of the memory profile, as records."""

from labkit.commands.profile.series import series_of
from labkit.commands.profile.settings import HEAP
from labkit.measure.records import Facts
from labkit.measure.run import Run


class Holding(Facts, frozen=True):
    source: str
    name: str
    text: str
    holds: str
    beside: str
    peak_bytes: int
    growing: bool


class MemoryProfile(Facts, frozen=True):
    heap: list[Holding]
    peak_bytes: float | None


def memory_of(run: Run) -> MemoryProfile:
    peaks = [value for trial in run.trials(HEAP) for value in trial.values.values()]
    return MemoryProfile(
        heap=list(map(Holding.model_validate, series_of(run, HEAP, "sites").to_dict("records"))),
        peak_bytes=peaks[0] if peaks else None,
    )
