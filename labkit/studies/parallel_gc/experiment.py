"""The workloads, the RTS flags to try on them, and one measurement of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from labkit.files import folder_sha256
from labkit.formats.rts_summary import read_summary
from labkit.haskell.build import build_program
from labkit.haskell.rts import RTS_METRICS, heap_series, miscounted, rts_values
from labkit.measure.experiment import Benchmark, Harness, Observation, Variant
from labkit.measure.machine import this_machine
from labkit.measure.metrics import EVERY_METRIC, PROCESS_METRICS, process_values
from labkit.measure.parameters import option
from labkit.measure.plans import Experiment
from labkit.measure.process import Usage
from labkit.measure.records import Facts
from labkit.measure.settings import Scale, TimeLimit, time_limit
from labkit.measure.value_types import Maybe, Selection
from labkit.running.own_program import OwnProgramSettings
from labkit.toolchains.ghc import Ghc, find_ghcs, ghc_environment
from labkit.units import counted

SOURCES = Path(__file__).parent / "workloads"
BUILD_FLAGS = ("-O", "-threaded", "-rtsopts")
STUDY_CAPABILITIES = 4
LARGER_NURSERY = "-A32m"

Workload = Literal["compiler", "allocator", "parallel"]

# At paper scale the compiler's live heap is about the study's 700 MiB. The other sizes are set
# by how long a run may take.
SIZES: dict[Scale, dict[Workload, int]] = {
    "smoke": {"compiler": 300, "allocator": 1_000, "parallel": 400},
    "quick": {"compiler": 10_000, "allocator": 25_000, "parallel": 8_000},
    "paper": {"compiler": 280_000, "allocator": 500_000, "parallel": 100_000},
}
ROUNDS: dict[Scale, int] = {"smoke": 1, "quick": 5, "paper": 4}
# Rounds are planned to tell a change of this size, or the one that a pilot saw.
SMALLEST_CHANGE = 0.05
MOST_ROUNDS: dict[Scale, int] = {"smoke": 1, "quick": 10, "paper": 20}
CLOCKS = {"total elapsed": "elapsed time", "total cpu": "CPU time"}

_EVERY_COUNT_UP_TO = 8
HEAP_ROWS_KEPT = 1000


class ParallelGcSettings(OwnProgramSettings):
    workloads: Selection[Workload] = option(
        ["compiler", "allocator", "parallel"], "any of these three"
    )
    time_limit_s: Maybe[TimeLimit] = time_limit(600)


class ParallelGcFacts(Facts, frozen=True):
    """`own` names the user's program, which takes the place of all `sizes`."""

    sizes: dict[Workload, int]
    own: str | None = None


@dataclass(frozen=True)
class Job:
    ghc: Ghc
    program: Path
    workload: Workload
    size: int
    seed: int


def benchmark_name(workload: str, compiler: str) -> str:
    return f"{workload}, {compiler}"


def capability_counts(cores: int) -> list[int]:
    """Every count on a small machine; on a large one, doublings beyond the first few."""
    doublings = (2**power for power in range(cores.bit_length()))
    every = range(1, min(cores, _EVERY_COUNT_UP_TO) + 1)
    return sorted({*every, *doublings, cores, STUDY_CAPABILITIES})


def judged_capabilities(cores: int) -> int:
    """The study's own -N where the machine has the cores, and else all that it has."""
    return min(cores, STUDY_CAPABILITIES)


def without_and_with_qg(capabilities: int) -> tuple[str, str]:
    return f"-N{capabilities}", f"-N{capabilities} -qg"


def flag_sets(cores: int) -> list[str]:
    """The baseline, which is what `-N` alone means on this machine, comes first."""
    counts = sorted(capability_counts(cores), key=lambda count: count != cores)
    pairs = [flags for count in counts for flags in without_and_with_qg(count)]
    extras = ["-qg1", f"-qn{cores // 2}"] if cores > 1 else []
    return pairs[:2] + [f"-N{cores} {flag}" for flag in (*extras, LARGER_NURSERY)] + pairs[2:]


def capabilities_of(variant: str) -> int:
    return int(variant.split()[0].removeprefix("-N"))


def experiment(settings: ParallelGcSettings) -> Experiment:
    cores = this_machine().usable_cores
    ghcs = find_ghcs(settings.named_compilers)
    sizes = {workload: SIZES[settings.scale][workload] for workload in settings.workloads}
    jobs = [
        Job(ghc, build_program(ghc, SOURCES, "Main.hs", BUILD_FLAGS), workload, size, settings.seed)
        for workload, size in sizes.items()
        for ghc in ghcs
    ]
    logged = [job for job in jobs if job.workload == lead_workload(settings.workloads)]
    return Experiment(
        benchmarks=[_timings(job, cores) for job in jobs]
        + [_heap_log(job, cores) for job in logged],
        metrics=PROCESS_METRICS | RTS_METRICS,
        rounds=settings.rounds or ROUNDS[settings.scale],
        # At paper scale a trial takes seconds, in which loading the program is lost.
        warmups=1 if settings.scale == "quick" else 0,
        inputs={
            "the workloads' source": folder_sha256(SOURCES),
            "the workloads' size or build": repr((sizes, BUILD_FLAGS)),
        },
        toolchains={ghc.label: ghc.build for ghc in ghcs},
        facts=ParallelGcFacts(sizes=sizes),
    )


def lead_workload(workloads: Sequence[str]) -> str:
    """The one that stands beside the study's program."""
    return "compiler" if "compiler" in workloads else workloads[0]


def _timings(job: Job, cores: int) -> Benchmark:
    return Benchmark(
        name=benchmark_name(job.workload, job.ghc.label),
        variants=[
            Variant(flags, partial(_time, job, flags), caveats_of(job.ghc, flags, cores))
            for flags in flag_sets(cores)
        ],
        factors={"workload": job.workload, "compiler": job.ghc.label},
        answer_group=job.workload,
    )


def _heap_log(job: Job, cores: int) -> Benchmark:
    """Apart from the timings, because writing a row at every collection costs time."""
    return Benchmark(
        name=f"GC log: {benchmark_name(job.workload, job.ghc.label)}",
        variants=[Variant(flags, partial(_log_heap, job, flags)) for flags in flag_sets(cores)[:2]],
        factors={"workload": job.workload, "compiler": job.ghc.label},
        answer_group=job.workload,
        rounds=1,
        warms_up=False,
    )


def caveats_of(ghc: Ghc, flags: str, cores: int) -> dict[str, str]:
    capabilities = capabilities_of(flags)
    caveats = miscounted(ghc.version_numbers, capabilities, flags.split())
    if capabilities > cores:
        caveats[EVERY_METRIC] = f"-N{capabilities} oversubscribes {counted(cores, 'usable core')}"
    return caveats


def _time(job: Job, flags: str, harness: Harness) -> Observation:
    usage, checksum, statistics = _execute(job, flags, "-s", harness)
    return Observation(process_values(usage) | rts_values(read_summary(statistics)), checksum)


def _log_heap(job: Job, flags: str, harness: Harness) -> Observation:
    _, checksum, statistics = _execute(job, flags, "-S", harness)
    return Observation({}, checksum, {"heap": heap_series(statistics, HEAP_ROWS_KEPT)})


def _execute(
    job: Job, flags: str, statistics_flag: str, harness: Harness
) -> tuple[Usage, str, str]:
    checksum, statistics = harness.raw / "checksum.txt", harness.raw / "rts.txt"
    rts = ["+RTS", *flags.split(), f"{statistics_flag}{statistics.name}"]
    usage = harness.run(
        [job.program, job.workload, str(job.size), str(job.seed), *rts],
        stdout=checksum,
        env=ghc_environment(),
        cwd=harness.raw,
    )
    # The runtime starts the file with the program's path, which names the user.
    text = statistics.read_text("utf-8").replace(str(job.program), "workloads")
    statistics.write_text(text, "utf-8")
    return usage, checksum.read_text("utf-8").strip(), text
