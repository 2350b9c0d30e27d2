"""What the study says, and what a run makes of it."""

from dataclasses import replace
from functools import cache

from labkit.changes import SPEED, TIME
from labkit.measure.claims import Claim, as_check, direction_claim, not_testable, ratio_claim
from labkit.measure.published import load_published
from labkit.measure.run import Run
from labkit.measure.stats import Comparison, quotients, ratio_by_round
from labkit.studies.parallel_gc.experiment import (
    CLOCKS,
    STUDY_CAPABILITIES,
    ParallelGcFacts,
    ParallelGcSettings,
    judged_capabilities,
    without_and_with_qg,
)
from labkit.studies.parallel_gc.planned_rounds import judged_benchmark
from labkit.units import counted

PUBLISHED_BEFORE, PUBLISHED_AFTER = "-N4", "-N4 -qg"

# The study's rate is by CPU time, which the runtime can miscount. Its figures give the other too.
_RATES = {"allocation rate": "MUT cpu", "allocation rate, elapsed": "MUT elapsed"}
_OTHER_CHANGES = {
    "productivity cpu": "is more productive, by CPU time,",
    "productivity elapsed": "is more productive, by elapsed time,",
    "allocation rate": "allocates faster, per MUT second of CPU time,",
    "allocation rate, elapsed": "allocates faster, per elapsed MUT second,",
    "allocated": "allocates about half as much",
}
ONE_CORE = "with one usable core there is no parallel collection to turn off"


@cache
def published_figures(variant: str) -> dict[str, float]:
    table = load_published("parallel_gc")
    table = table[table["variant"] == variant]
    figures = dict(zip(table["metric"], table["value"], strict=True))
    return figures | {"allocation rate, elapsed": figures["allocated"] / figures["MUT elapsed"]}


def published_ratio(metric: str) -> float:
    return published_figures(PUBLISHED_AFTER)[metric] / published_figures(PUBLISHED_BEFORE)[metric]


def before_and_after_flags(run: Run) -> tuple[str, str]:
    return without_and_with_qg(run.manifest.machine.usable_cores)


def qg_effect(run: Run, workload: str, compiler: str, metric: str) -> Comparison:
    cores = run.manifest.machine.usable_cores
    return _effect_at(run, judged_benchmark(run, workload, compiler), metric, cores)


def own_program(run: Run) -> str | None:
    return run.facts(ParallelGcFacts).own


def workloads_of(run: Run) -> list[str]:
    own = own_program(run)
    return [own] if own else list(run.settings(ParallelGcSettings).workloads)


def own_checks(run: Run, program: str) -> list[Claim]:
    """The study says nothing of the user's program, so these are no verdicts on it."""
    return [
        as_check(
            direction_claim(
                f"{program} takes less {clock} with -qg ({compiler})",
                "lower",
                qg_effect(run, program, compiler, metric),
            )
        )
        for compiler in run.manifest.toolchains
        for metric, clock in CLOCKS.items()
    ]


def main_claims(run: Run) -> list[Claim]:
    found = [
        _compiler_claim(run, compiler, f"takes less {clock}", metric)
        for compiler in run.manifest.toolchains
        for metric, clock in CLOCKS.items()
    ]
    cores = run.manifest.machine.usable_cores
    if cores < STUDY_CAPABILITIES:
        statement = f"The gain in elapsed time at the study's own {PUBLISHED_BEFORE}"
        reason = f"that oversubscribes {counted(cores, 'usable core')}"
        found.append(not_testable(statement, reason, published_ratio("total elapsed"), words=TIME))
    return found


def other_claims(run: Run) -> list[Claim]:
    found = [
        _compiler_claim(run, compiler, change, metric)
        for metric, change in _OTHER_CHANGES.items()
        for compiler in run.manifest.toolchains
    ]
    cores = run.manifest.machine.usable_cores
    for compiler in run.manifest.toolchains if "allocator" in workloads_of(run) else []:
        statement = f"Other sequential programs speed up too: allocator ({compiler}, -N{cores})"
        measured = qg_effect(run, "allocator", compiler, "total elapsed")
        claim = direction_claim(statement, "lower", measured)
        found.append(claim if cores > 1 else not_testable(statement, ONE_CORE))
    return found


def _compiler_claim(run: Run, compiler: str, change: str, metric: str) -> Claim:
    capabilities = judged_capabilities(run.manifest.machine.usable_cores)
    statement = f"A sequential compiler {change} with -qg ({compiler}, -N{capabilities})"
    published = published_ratio(metric)
    if capabilities == 1:
        return not_testable(statement, ONE_CORE, published)
    if "compiler" not in workloads_of(run):
        return not_testable(statement, "that workload was left out", published)
    measured = _effect_at(run, judged_benchmark(run, "compiler", compiler), metric, capabilities)
    is_like_study = (
        capabilities == STUDY_CAPABILITIES and run.settings(ParallelGcSettings).scale == "paper"
    )
    # What a program allocates depends on neither the cores nor the size of its input.
    judge_size = is_like_study or metric == "allocated"
    return ratio_claim(statement, published, measured, judge_size=judge_size)


def _effect_at(run: Run, benchmark: str, metric: str, capabilities: int) -> Comparison:
    before, after = without_and_with_qg(capabilities)
    if metric not in _RATES:
        return run.compare(benchmark, after, metric, before)
    clock = _RATES[metric]
    rates = [
        quotients(run.values(benchmark, flags, "allocated"), run.values(benchmark, flags, clock))
        for flags in (after, before)
    ]
    return replace(ratio_by_round(*rates).of(SPEED), caveat=run.caveat(benchmark, after, clock))
