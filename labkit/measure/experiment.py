"""Benchmarks: variants that can be compared, and how to measure each of them once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from labkit.errors import InputError
from labkit.files import hide_home
from labkit.lazy import pd
from labkit.measure.process import Launcher, Usage

# The answer of a program whose output cannot be compared, but whose exit status can.
ANY_OUTPUT = "any output"


@dataclass(frozen=True)
class Observation:
    """What one trial found. A metric that is absent is missing, never zero.

    The `exit_status` of the user's program becomes a part of the `answer`, if there is one.
    """

    values: Mapping[str, float]
    answer: str | None = None
    series: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    exit_status: int | None = None


@dataclass(frozen=True)
class Harness:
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
        stderr: Path | None = None,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        accepted: Collection[int] = (),
    ) -> Usage:
        """`stderr` is dropped unless it is given a file. `accepted` has exit statuses besides 0."""
        unkept = self.raw / "stderr.txt"
        try:
            return self.launcher.run(
                argv,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr or unkept,
                env=env,
                cwd=cwd,
                time_limit_s=self.time_limit_s,
                accepted=accepted,
            )
        finally:
            unkept.unlink(missing_ok=True)  # a failure carries both its ends


@dataclass(frozen=True)
class Variant:
    """`caveats` says why a metric, or `EVERY_METRIC`, of this variant must feed no verdict."""

    name: str
    measure: Callable[[Harness], Observation]
    caveats: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Benchmark:
    """Variants that can be compared. The first is the baseline, and its answer is the right one.

    Benchmarks with the same `answer_group` must agree with each other too. `rounds` limits this
    benchmark to the experiment's first rounds. One that times nothing need not warm up. In one
    that `may_fail`, such as a search's guesses, a failed trial is a result and not a fault.
    So is another answer, where `answers_may_differ`.
    """

    name: str
    variants: Sequence[Variant]
    factors: Mapping[str, str | float] = field(default_factory=dict)
    answer_group: str | None = None
    rounds: int | None = None
    warms_up: bool = True
    may_fail: bool = False
    answers_may_differ: bool = False

    def __post_init__(self) -> None:
        if not self.variants:
            raise InputError("There is nothing to measure. Give each benchmark a variant.")
        require_distinct("variant", [variant.name for variant in self.variants])


def require_distinct(kind: str, names: list[str]) -> None:
    counts = Counter(map(hide_home, names))  # as they will be stored
    for name, count in counts.items():
        if count > 1:
            raise InputError(f"The {kind} {name!r} occurs twice. Name each once.")
