"""What a study hands to the runner: variants, and how to measure each of them once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

import pandas as pd

from labkit.errors import InputError
from labkit.files import hide_home
from labkit.measure.process import Launcher, Usage

if TYPE_CHECKING:
    from labkit.measure.run import Run

Unit = Literal["s", "bytes", "count", "%", "ops/s"]

EVERY_METRIC = "*"


@dataclass(frozen=True)
class Metric:
    """An `exact` metric is a count that needs no repeats; the others are samples."""

    unit: Unit
    exact: bool = False


PROCESS_METRICS = {
    "total elapsed": Metric("s"),
    "total cpu": Metric("s"),
    "peak RSS": Metric("bytes"),
}


def process_values(usage: Usage) -> dict[str, float]:
    return {
        "total elapsed": usage.elapsed_s,
        "total cpu": usage.cpu_s,
        "peak RSS": usage.peak_rss_bytes,
    }


@dataclass(frozen=True)
class Observation:
    """What one trial found. A metric that is absent is missing, never zero."""

    values: Mapping[str, float]
    answer: str | None = None
    series: Mapping[str, pd.DataFrame] = field(default_factory=dict)


@dataclass(frozen=True)
class Bench:
    """What a variant is given to measure itself with. `raw` is an empty folder that is kept."""

    launcher: Launcher
    raw: Path
    round: int
    time_limit_s: float | None

    def run(
        self,
        argv: Sequence[str | Path],
        *,
        stdin: Path | None = None,
        stdout: Path | None = None,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> Usage:
        stderr = self.raw / "stderr.txt"
        try:
            return self.launcher.run(
                argv,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                env=env,
                cwd=cwd,
                time_limit_s=self.time_limit_s,
            )
        finally:
            stderr.unlink(missing_ok=True)  # a failure carries its end


@dataclass(frozen=True)
class Variant:
    """`caveats` says why a metric, or `EVERY_METRIC`, of this variant must feed no verdict."""

    name: str
    measure: Callable[[Bench], Observation]
    caveats: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Benchmark:
    """Variants that can be compared. The first is the baseline, and its answer is the right one.

    Benchmarks with the same `answer_group` must agree with each other too. `rounds` limits this
    benchmark to the experiment's first rounds. One that times nothing need not warm up. In one
    that `may_fail`, such as a search's guesses, a failed trial is a result and not a fault.
    """

    name: str
    variants: Sequence[Variant]
    factors: Mapping[str, str | float] = field(default_factory=dict)
    answer_group: str | None = None
    rounds: int | None = None
    warms_up: bool = True
    may_fail: bool = False


class Batches(Protocol):
    """What a search measures with. `width` benchmarks of one round can run side by side."""

    @property
    def width(self) -> int: ...

    def measure_batches(self, *benchmarks: Benchmark) -> "Run": ...


@dataclass(frozen=True)
class Experiment:
    """Everything that a run measures, and everything that makes it the run it is.

    `inputs` (name to hash) and `toolchains` (label to build) are part of the run's identity. So
    are `watched` files, except those that the warm-up itself writes. `facts` is JSON that the
    report needs and that must outlive the toolchains. `products` are files for the user, by their
    path in the run folder.

    A `search` chooses its benchmarks as it goes, in place of `benchmarks`. Resuming replays it, so
    it must decide from the benchmarks that it has asked for and from nothing else.
    """

    benchmarks: Sequence[Benchmark]
    metrics: Mapping[str, Metric]
    rounds: int
    warmups: int = 1
    inputs: Mapping[str, str] = field(default_factory=dict)
    toolchains: Mapping[str, str] = field(default_factory=dict)
    watched: Mapping[str, Path] = field(default_factory=dict)
    facts: Mapping[str, Any] = field(default_factory=dict)
    products: Mapping[str, bytes] = field(default_factory=dict)
    search: Callable[[Batches], None] | None = None

    def __post_init__(self) -> None:
        has_work = self.benchmarks or self.products or self.search
        if not has_work or not all(benchmark.variants for benchmark in self.benchmarks):
            raise InputError("There is nothing to measure. Give each benchmark a variant.")
        _require_distinct("benchmark", [benchmark.name for benchmark in self.benchmarks])
        for benchmark in self.benchmarks:
            _require_distinct("variant", [variant.name for variant in benchmark.variants])


def _require_distinct(kind: str, names: list[str]) -> None:
    names = [hide_home(name) for name in names]  # as they will be stored
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The {kind} {repeated[0]!r} occurs twice. Name each once.")
