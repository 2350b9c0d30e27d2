"""What a run of `bench` stores: its variants, its metrics and the names of its benchmarks."""

from pydantic import BaseModel

from labkit.measure.metrics import Metric
from labkit.measure.records import Facts

# All that the runtime took from the system, which no live heap can have exceeded.
HELD = "heap held"
# Of a profile: the totals of one run of the command, and the samples of all its `RUNS`.
SAMPLED_TIME, SAMPLED_ALLOCATION = "sampled time", "sampled allocation"
SAMPLES, ALLOCATION_SAMPLES, RUNS = "samples", "allocation samples", "runs"
WORKING_TREE_NAME = "working tree"
METRICS = {
    "time": Metric("s"),
    "cpu": Metric("s"),
    "rss": Metric("bytes"),
    "allocated": Metric("bytes", exact=True),
    "residency": Metric("bytes", exact=True),
    "instructions": Metric("count", exact=True),
    "build": Metric("s"),
    HELD: Metric("bytes", exact=True),
    SAMPLED_TIME: Metric("s"),
    SAMPLED_ALLOCATION: Metric("bytes"),
    **dict.fromkeys([SAMPLES, ALLOCATION_SAMPLES, RUNS], Metric("count")),
}
# The series of a criterion or tasty-bench suite, with a row for each of its benchmarks.
SUITE = "suite"
# The series of a profile, with a row for each line that has a cost.
COSTS = "costs"

ALL_VARIANTS, REPEATED_BUILDS = "the comparison", "repeated builds"
# Each of these stages is a benchmark of one variant.
BUILD, FIRST_LOOK, RESIDENCY, INSTRUCTIONS = "build", "first look", "residency", "instructions"
FIRST_RUN, PROFILES = "first run", "profiles"


def stage_of(stage: str, variant: str) -> str:
    return f"{stage}: {variant}"


def profiles_of(older: str, newer: str) -> str:
    return stage_of(PROFILES, f"{newer} against {older}")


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
