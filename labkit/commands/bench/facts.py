"""What a run of `bench` stores: its variants, its metrics and the names of its benchmarks."""

from pydantic import BaseModel

from labkit.measure.metrics import Metric
from labkit.measure.records import Facts

# All that the runtime took from the system, which no live heap can have exceeded.
HELD = "heap held"
METRICS = {
    "time": Metric("s"),
    "cpu": Metric("s"),
    "rss": Metric("bytes"),
    "allocated": Metric("bytes", exact=True),
    "residency": Metric("bytes", exact=True),
    "instructions": Metric("count", exact=True),
    "build": Metric("s"),
    HELD: Metric("bytes", exact=True),
}
# The series of a criterion or tasty-bench suite, with a row for each of its benchmarks.
SUITE = "suite"

ALL_VARIANTS, REPEATED_BUILDS = "the comparison", "repeated builds"
# Each of these stages is a benchmark of one variant.
BUILD, FIRST_LOOK, RESIDENCY, INSTRUCTIONS = "build", "first look", "residency", "instructions"
FIRST_RUN = "first run"


def stage_of(stage: str, variant: str) -> str:
    return f"{stage}: {variant}"


class Candidate(BaseModel, frozen=True):
    """A variant that may be built. `commit` is None for the working tree, and `ghc` is a label."""

    name: str
    commit: str | None
    subject: str
    ghc: str
    options: str


class History(BaseModel, frozen=True):
    """The commits of a range under one compiler and one set of flags, oldest first."""

    title: str
    names: list[str]


class BenchFacts(Facts, frozen=True):
    """A run that `times_first_variant` does so before any other runs, for the time limit."""

    candidates: list[Candidate]
    histories: list[History]
    rss_floor_bytes: int
    times_first_variant: bool = False
