"""At paper scale the sweep of flags is a pilot, and each claim gets fresh rounds of its own."""

from dataclasses import replace
from functools import partial

from labkit.measure.experiment import Benchmark
from labkit.measure.plans import Batches, Experiment, Search
from labkit.measure.run import Run
from labkit.measure.stats import rounds_to_decide
from labkit.studies.parallel_gc.experiment import (
    CLOCKS,
    MOST_ROUNDS,
    SMALLEST_CHANGE,
    benchmark_name,
    judged_capabilities,
    without_and_with_qg,
)

PLANNED = "planned rounds: "
# The study makes no claim about parallel programs.
_CLAIMED_WORKLOADS = ("compiler", "allocator")


def with_planned_rounds(sweep: Experiment) -> Search:
    return Search(
        choose=partial(_measure, sweep),
        metrics=sweep.metrics,
        rounds=MOST_ROUNDS["paper"],
        warmups=sweep.warmups,
        inputs=sweep.inputs,
        toolchains=sweep.toolchains,
        facts=sweep.facts,
    )


def judged_benchmark(run: Run, workload: str, compiler: str) -> str:
    """Where rounds were planned, the pilot's own enter no verdict."""
    name = benchmark_name(workload, compiler)
    return PLANNED + name if PLANNED + name in run.plans else name


def _measure(sweep: Experiment, batches: Batches) -> None:
    piloted = [replace(each, rounds=each.rounds or sweep.rounds) for each in sweep.benchmarks]
    pilot = batches.measure_batches(*piloted)
    claimed = {
        benchmark_name(workload, compiler)
        for workload in _CLAIMED_WORKLOADS
        for compiler in sweep.toolchains
    }
    batches.measure_batches(*(_planned(each, pilot) for each in piloted if each.name in claimed))


def _planned(benchmark: Benchmark, pilot: Run) -> Benchmark:
    cores = pilot.manifest.machine.usable_cores
    before, after = without_and_with_qg(judged_capabilities(cores))
    seen = [pilot.compare(benchmark.name, after, clock, before) for clock in CLOCKS]
    kept = {before, after, *without_and_with_qg(cores)}
    return replace(
        benchmark,
        name=PLANNED + benchmark.name,
        variants=[variant for variant in benchmark.variants if variant.name in kept],
        rounds=max(
            rounds_to_decide(each, SMALLEST_CHANGE, most=MOST_ROUNDS["paper"]) for each in seen
        ),
    )
