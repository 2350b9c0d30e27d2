"""The study's table beside ours, and what is odd about the study's."""

import math

import pandas as pd

from labkit.changes import format_change, kind_of
from labkit.charts.text import Table, disagreements_table
from labkit.measure.published import load_published
from labkit.measure.run import Run
from labkit.studies.parallel_gc.claims import (
    PUBLISHED_AFTER,
    PUBLISHED_BEFORE,
    before_and_after_flags,
    own_program,
    published_figures,
    published_ratio,
    qg_effect,
    workloads_of,
)
from labkit.studies.parallel_gc.experiment import ParallelGcFacts, benchmark_name, lead_workload
from labkit.studies.parallel_gc.planned_rounds import judged_benchmark
from labkit.units import MISSING, format_bytes, format_number, format_quantity

_UNRELIABLE = "\N{DAGGER}"
_ALLOCATION_RATE = "allocation rate"


def before_and_after(run: Run) -> list[Table]:
    """For each compiler, every row of the study's `+RTS -s` table, published beside ours."""
    workload = lead_workload(workloads_of(run))
    return [_before_and_after(run, workload, compiler) for compiler in run.manifest.toolchains]


def _before_and_after(run: Run, workload: str, compiler: str) -> Table:
    benchmark, flags = judged_benchmark(run, workload, compiler), before_and_after_flags(run)
    units = load_published("parallel_gc").groupby("metric", sort=False)["unit"].first()
    published = [published_figures(variant) for variant in (PUBLISHED_BEFORE, PUBLISHED_AFTER)]
    rows, caveats = [], set()
    for metric, unit in units.replace("bytes/MUT s", "bytes/s").to_dict().items():
        before, after = (figures.get(str(metric), math.nan) for figures in published)
        cells = [format_quantity(before, unit), format_quantity(after, unit)]
        cells.append(format_change(after / before, kind_of(str(metric), unit)))
        for variant in flags:
            value, caveat = _median(run, benchmark, variant, str(metric))
            cells.append(format_quantity(value, unit) + (f" {_UNRELIABLE}" if caveat else ""))
            caveats.add(caveat)
        ratio = MISSING
        if not caveat:
            effect = qg_effect(run, workload, compiler, str(metric))
            ratio = str(effect)
        rows.append([metric, *cells, ratio])
    ours = own_program(run) or f"our {workload} workload"
    columns = ["metric", f"published {PUBLISHED_BEFORE}", f"published {PUBLISHED_AFTER}"]
    columns += ["published change", *(f"{run.origin} {variant}" for variant in flags)]
    return Table(
        pd.DataFrame(rows, columns=[*columns, f"{run.origin} change (95% interval)"]),
        f"The study's compiler beside {ours} on {compiler}",
        [
            "Published figures are one run; ours are medians, with changes taken within rounds.",
            *(f"{_UNRELIABLE} Unreliable: {caveat}." for caveat in sorted(caveats) if caveat),
        ],
    )


def _median(run: Run, benchmark: str, variant: str, metric: str) -> tuple[float, str]:
    if metric != _ALLOCATION_RATE:
        return run.median(benchmark, variant, metric), run.caveat(benchmark, variant, metric)
    mutator_s = run.median(benchmark, variant, "MUT cpu") or math.nan
    rate = run.median(benchmark, variant, "allocated") / mutator_s
    return rate, run.caveat(benchmark, variant, "MUT cpu")


def disagreements(run: Run) -> Table:
    """Where the published figures disagree with each other or with the study's text."""
    before, after = published_figures(PUBLISHED_BEFORE), published_figures(PUBLISHED_AFTER)
    workload = lead_workload(workloads_of(run))
    ours = " and ".join(
        f"{format_number(qg_effect(run, workload, compiler, 'allocated').ratio)} on {compiler}"
        for compiler in run.manifest.toolchains
    )

    rows = {
        "Allocation": (
            f"The two runs allocate {format_bytes(before['allocated'])} and "
            f"{format_bytes(after['allocated'])}, a "
            f"ratio of {format_number(published_ratio('allocated'))}. A collector flag should not "
            f"change allocation, so they may have done different work. Our {run.origin} ratio is "
            f"{ours}."
        ),
        "Bytes copied": (
            f"With -qg, one thread copies {format_bytes(after['copied'])} in "
            f"{after['GC elapsed']:.1f} s. "
            f"That is {format_quantity(after['copied'] / after['GC elapsed'], 'bytes/s')}, and "
            f"{after['copied'] / after['allocated']:.1f} times all that the run allocated: "
            "probably a counting fault of that runtime."
        ),
        "CPU cycles": (
            "The text puts the cycles used with -qg at about 25%. That is the ratio of elapsed "
            f"times, {format_number(published_ratio('total elapsed'))}; the ratio of CPU times is "
            f"{format_number(published_ratio('total cpu'))}."
        ),
        "Minutes": (
            "The text has the run fall from 12 minutes to 2. Its figures give "
            f"{before['total elapsed'] / 60:.1f} and {after['total elapsed'] / 60:.1f}."
        ),
        "Time in GC": (
            "The text has over 300 s of elapsed time spent collecting. Its figures give "
            f"{before['GC elapsed']:.0f} s."
        ),
    }
    return disagreements_table(rows.items())


def workloads_table(run: Run) -> Table:
    """What each workload turned out to be like, at the baseline flags."""
    before, _ = before_and_after_flags(run)
    meanings = {"compiler": "definitions", "allocator": "records", "parallel": "keys per index"}
    sizes: dict[str, str] = {
        name: f"{size:,} {meanings[name]}"
        for name, size in run.facts(ParallelGcFacts).sizes.items()
    }
    shown = ["total elapsed", "total cpu", "allocated", "max residency", "work balance"]
    rows = [
        [workload, sizes.get(workload, MISSING), compiler]
        + [run.median_text(benchmark_name(workload, compiler), before, metric) for metric in shown]
        for workload in workloads_of(run)
        for compiler in run.manifest.toolchains
    ]
    return Table(
        pd.DataFrame(rows, columns=["workload", "size", "compiler", *shown]),
        f"The workloads at {before} ({run.origin} medians)",
    )
