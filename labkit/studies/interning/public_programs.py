"""The recorded runs on programs by others."""

from dataclasses import dataclass
from functools import cache
from statistics import median

import pandas as pd

from labkit.changes import TIME, percent
from labkit.charts.text import Table
from labkit.measure.published import runs_on_public_programs
from labkit.measure.run import Run
from labkit.measure.stats import Comparison, paired_ratio
from labkit.measure.wording import speed
from labkit.studies.interning.claims import LARGE_SAVING
from labkit.studies.interning.experiment import MEMORY, benchmark_name
from labkit.studies.interning.facts import compilers_of, workloads_of
from labkit.studies.interning.savings import LIVE, TOTAL, live_ratio, timings_of
from labkit.studies.interning.wrapper import CONTROL, INT_TABLE, PER_CONSTRUCTOR, STOCK
from labkit.units import counted, format_bytes


@dataclass(frozen=True, kw_only=True)
class Program:
    """`live` and `time` are under the proposal, against the stock runtime."""

    name: str
    stock_bytes: float
    live: Comparison
    live_per_constructor: Comparison
    time: Comparison
    wrapper_time: Comparison


@cache
def programs() -> list[Program]:
    """The one that saves most comes first."""
    found = map(_program, runs_on_public_programs("interning"))
    return sorted(found, key=lambda each: each.live.ratio)


def _program(run: Run) -> Program:
    (name,), (compiler,) = workloads_of(run, "own"), compilers_of(run)
    timed = timings_of(run, name, compiler)
    return Program(
        name=name,
        stock_bytes=run.median(benchmark_name(MEMORY, compiler, name), STOCK, LIVE),
        live=live_ratio(run, name, compiler, INT_TABLE),
        live_per_constructor=live_ratio(run, name, compiler, PER_CONSTRUCTOR),
        time=run.compare(timed, INT_TABLE, TOTAL),
        wrapper_time=run.compare(timed, CONTROL, TOTAL),
    )


def on_public_programs() -> list[str]:
    found = programs()
    middle, best = median(each.live.ratio for each in found), found[0]
    subject = counted(len(found), "public program")
    change = "sharing small values as GHC shares Int"
    first = f"No: in {subject}, {change} saves at most {percent(best.live.ratio)} of the live heap."
    if best.live.ratio <= 1 - LARGE_SAVING:
        word = "Yes" if middle <= 1 - LARGE_SAVING else "Only for some"
        first = f"{word}: in the median of {subject}, {change} saves {percent(middle)} of the heap."
    time = speed(_mean([each.time for each in found]), with_interval=False)
    return [first, f"On average, those programs are {time} with it."]


def _mean(times: list[Comparison]) -> Comparison:
    """Each program counts once, so the interval is for programs like these."""
    return paired_ratio([each.ratio for each in times], [1.0] * len(times)).of(TIME)


def public_programs_table() -> Table:
    rows = [
        {
            "program": each.name,
            "live heap": format_bytes(each.stock_bytes),
            f"under {INT_TABLE}": str(each.live),
            f"under {PER_CONSTRUCTOR}": str(each.live_per_constructor),
            f"time under {INT_TABLE} (95% interval)": str(each.time),
        }
        for each in programs()
    ]
    shared = _mean([each.time for each in programs()])
    wrapper = _mean([each.wrapper_time for each in programs()])
    note = f"On average they are {shared} under {INT_TABLE}, and {wrapper} under {CONTROL}."
    return Table(
        pd.DataFrame(rows), "Public programs, against the stock runtime (recorded)", [note]
    )
