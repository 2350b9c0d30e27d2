"""What the study says of GHC itself."""

import math

from labkit.haskell.start_up import WITH_CORE, WITHOUT_CORE
from labkit.measure.claims import Claim, direction_claim, not_testable, range_claim
from labkit.measure.run import Run
from labkit.measure.stats import paired_ratio
from labkit.studies.recompilation.stock.building import REBUILDS
from labkit.studies.recompilation.stock.cross_check import checks, rebuilt
from labkit.studies.recompilation.stock.experiment import (
    HEIGHTS,
    NEW,
    OLD,
    START_UP,
    UNUSED_BODY,
    height_benchmark,
)
from labkit.units import counted

ELAPSED = "total elapsed"
DEEP = height_benchmark(HEIGHTS[0])


def claims(run: Run) -> list[Claim]:
    unused = f"edit: {UNUSED_BODY}"
    spares = f"{NEW} rebuilds fewer modules after an edit to one that no splice uses"
    return [
        _old_rule(run),
        direction_claim(spares, "lower", run.compare(unused, NEW, REBUILDS))
        if unused in run.plans
        else not_testable(spares, "splices use every module of this project"),
        direction_claim(
            f"{NEW} is done sooner than {OLD} after a deep edit",
            "lower",
            run.compare(DEEP, NEW, ELAPSED),
        ),
        direction_claim(
            f"Serialized Core shortens a fresh start of {NEW}",
            "lower",
            run.compare(START_UP, WITH_CORE, ELAPSED),
        ),
    ]


def _old_rule(run: Run) -> Claim:
    statement = f"{OLD} rebuilds every module with splices above an edit"
    facts, found = run.manifest.facts, rebuilt(run, DEEP, OLD)
    if found is None or not facts["splicing_above_deep"]:
        return not_testable(statement, "no module with splices lies above a measured edit")
    edited = run.plans[DEEP].factors["module"]
    count = len((found.keys() - {edited}) & set(facts["project"]["splicing"]))
    share = paired_ratio([count], [facts["splicing_above_deep"]], exact=True)
    return range_claim(statement, math.nan, share, low=1, high=1)


def _change(run: Run, benchmark: str, before: str, after: str) -> str:
    counts = [run.median_text(benchmark, v, REBUILDS) for v in (before, after)]
    times = [run.median_text(benchmark, v, ELAPSED) for v in (before, after)]
    return (
        f"modules compiled go from {counts[0]} to {counts[1]}, and the time from {times[0]} to "
        f"{times[1]}, a ratio of {run.compare(benchmark, after, ELAPSED)}"
    )


def answer(run: Run) -> list[str]:
    modules = counted(run.manifest.facts["project"]["shape"]["modules"], "module")
    found = checks(run)
    deep = run.median(DEEP, NEW, REBUILDS)
    is_used = f" Splices use that module, and {NEW} found its object file changed." * (deep > 1)
    agreed = sum(check.agrees for check in found)
    return [
        f"From {OLD} to {NEW}, after a white-space edit deep in a project of {modules}, "
        f"{_change(run, DEEP, OLD, NEW)}.{is_used}",
        *(
            f"After an edit to a module that no splice uses, {_change(run, plan.name, OLD, NEW)}."
            for plan in run.manifest.benchmarks
            if plan.name == f"edit: {UNUSED_BODY}"
        ),
        f"With serialized Core, on a fresh start of {NEW}, "
        f"{_change(run, START_UP, WITHOUT_CORE, WITH_CORE)}.",
        f"labkit's own worker agrees with the stock compilers on the modules with splices in "
        f"{agreed} of {counted(len(found), 'check')}.",
    ]
