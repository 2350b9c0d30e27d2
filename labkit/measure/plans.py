"""The three things that a study can hand to the runner: an experiment, a search or an archive."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from labkit.errors import InputError
from labkit.measure.experiment import Benchmark, require_distinct
from labkit.measure.metrics import Metric
from labkit.measure.records import Facts
from labkit.measure.run import Run

# Given a run and one of its benchmarks: the rounds that it is to have in all, or None for no more.
MoreRounds = Callable[[Run, str], int | None]


@dataclass(frozen=True, kw_only=True)
class _Setup:
    """What makes a run the run it is, and what its folder keeps besides trials.

    `inputs` (name to hash) and `toolchains` (label to build) are part of the run's identity. So
    are `watched` files, except those that the warm-up itself writes. `facts` are what the report
    needs and must outlive the toolchains. `products` are files for the user, by their path in the
    run folder. `fingerprint` stands for the secrets, once they are masked.
    """

    inputs: Mapping[str, str] = field(default_factory=dict)
    toolchains: Mapping[str, str] = field(default_factory=dict)
    watched: Mapping[str, Path] = field(default_factory=dict)
    facts: Facts = field(default_factory=Facts)
    products: Mapping[str, bytes] = field(default_factory=dict)
    fingerprint: str | None = None


@dataclass(frozen=True)
class Experiment(_Setup):
    """Benchmarks that are known before the first is measured.

    `when_finished` removes whatever was kept only for resuming.
    """

    benchmarks: Sequence[Benchmark]
    metrics: Mapping[str, Metric]
    rounds: int
    warmups: int = 1
    more_rounds: MoreRounds | None = None
    when_finished: Sequence[Callable[[], None]] = ()

    def __post_init__(self) -> None:
        if not self.benchmarks:
            raise InputError("There is nothing to measure. Give a benchmark.")
        require_distinct("benchmark", [benchmark.name for benchmark in self.benchmarks])


class Batches(Protocol):
    """What a search measures with. `width` benchmarks of one round can run side by side."""

    @property
    def width(self) -> int: ...

    def measure_batches(self, *benchmarks: Benchmark) -> Run: ...

    def extend(self, benchmark: Benchmark, more_rounds: MoreRounds) -> None: ...


@dataclass(frozen=True)
class Search(_Setup):
    """Benchmarks that are chosen as the results come in, each for at most `rounds` rounds.

    Resuming replays `choose`, so it must decide from the benchmarks that it has asked for and from
    nothing else.
    """

    choose: Callable[[Batches], None]
    metrics: Mapping[str, Metric]
    rounds: int
    warmups: int = 1


@dataclass(frozen=True)
class Archive(_Setup):
    """Facts and products to keep in a run folder, with nothing to measure."""


Plan = Experiment | Search | Archive
