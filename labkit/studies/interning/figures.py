"""The study's charts."""

import pandas as pd

from labkit.changes import AMOUNT, TIME
from labkit.charts.bands import bands_chart
from labkit.charts.heap import heap_chart
from labkit.charts.ratios import ratio_chart
from labkit.charts.text import NOT_RUN, Prose
from labkit.charts.theme import Chart
from labkit.charts.trials import sweep_chart
from labkit.measure.run import Run
from labkit.studies.interning.experiment import SHARE, TIMINGS
from labkit.studies.interning.facts import InterningFacts, compilers_of, programs_of, workloads_of
from labkit.studies.interning.savings import (
    LIVE,
    METRIC_WORDS,
    TOTAL,
    live_ratio,
    savings,
    timings_of,
)
from labkit.studies.interning.wrapper import CONTROL, INT_TABLE, POLICIES


def _comparisons(run: Run, part: str, metric: str) -> pd.DataFrame:
    table = run.comparisons
    return table[(table["part"] == part) & (table["metric"] == metric)]


def answer_chart(run: Run) -> Chart | Prose:
    """The proposal's memory and time on the last compiler, with the wrapper's own time."""
    compiler = compilers_of(run)[-1]
    best_case = ["Word"] if workloads_of(run, "types") else []
    rows = []
    for workload in (*programs_of(run), *best_case):
        timed = timings_of(run, workload, compiler)
        ratios = {
            LIVE: live_ratio(run, workload, compiler, INT_TABLE),
            "total time": run.compare(timed, INT_TABLE, TOTAL),
            "total time, wrapper alone": run.compare(timed, CONTROL, TOTAL),
        }
        rows += [(workload, name, r.ratio, r.low, r.high, str(r)) for name, r in ratios.items()]
    table = pd.DataFrame(rows, columns=["workload", "metric", "ratio", "low", "high", "in words"])
    if table["ratio"].isna().all():
        return NOT_RUN
    return ratio_chart(
        table,
        label="workload",
        color="metric",
        title=f"The proposal against the stock runtime, on {compiler} ({run.origin})",
        subtitle=["Bars are 95% intervals. Live bytes repeat exactly, and have none."],
        axis_title="against stock",
        kinds=[TIME, AMOUNT],
    )


def variants_chart(run: Run, metric: str, runtime: str | None = None) -> Chart | Prose:
    """Every workload and variant against stock, under one runtime or under each."""
    table = _comparisons(run, TIMINGS, metric)
    if runtime in set(table["runtime"]):
        table = table[table["runtime"] == runtime]
    threaded = f"threaded, -N{run.facts(InterningFacts).capabilities}"
    name = METRIC_WORDS[metric]
    if table.empty:
        return NOT_RUN
    return ratio_chart(
        table.replace({"runtime": {"threaded": threaded}}),
        label="workload",
        color="variant",
        row="runtime",
        column="compiler",
        title=f"{name[0].upper()}{name[1:]} against stock ({run.origin})",
        subtitle=["Bars are 95% intervals. A figure that repeats exactly has none."],
        axis_title=f"{name} against stock",
        kinds=[run.change_kind(metric)],
    )


def heap_graphs(run: Run) -> list[Chart | Prose]:
    heaps = run.series("heap")
    charts: list[Chart | Prose] = [
        heap_chart(log, column="compiler", title=f"Live heap: {workload} ({run.origin})")
        for workload, log in heaps.groupby("workload", sort=False)
    ]
    return charts or [NOT_RUN]


def constructor_charts(run: Run) -> list[Chart | Prose]:
    bands = run.series("bands")
    bands["variant"] = [str(name).partition(" ")[0] for name in bands["variant"]]
    charts: list[Chart | Prose] = [
        bands_chart(
            rows, column="compiler", title=f"Heap by constructor: {workload} ({run.origin})"
        )
        for workload, rows in bands.groupby("workload", sort=False)
    ]
    return charts or [NOT_RUN]


def range_chart(run: Run) -> Chart | Prose:
    table = savings(run).sort_values("high", kind="stable")
    table = table[table["workload"].isin(programs_of(run))]
    if table.empty:
        return NOT_RUN
    return sweep_chart(
        table.assign(value=table["net_pct"], metric="net saving", unit="%", round=1),
        x="high",
        x_title="highest value shared",
        color="policy",
        row="workload",
        column="compiler",
        title=f"Live bytes saved against the range, less the tables' own memory ({run.origin})",
    )


def share_charts(run: Run) -> list[Chart | Prose]:
    live, total = (_comparisons(run, SHARE, metric) for metric in (LIVE, TOTAL))
    if not workloads_of(run, "types") or live.empty:
        return [NOT_RUN]
    live, total = (
        table.assign(in_range=[f"{share:.0%}" for share in table["share"]])
        for table in (live, total)
    )
    live = live[live["variant"].isin(POLICIES)]
    saved = sweep_chart(
        live.assign(value=100 * (1 - live["ratio"]), metric="live bytes saved", unit="%", round=1),
        x="in_range",
        x_title="values in range (steps not to scale)",
        color="variant",
        column="compiler",
        title=f"Live bytes saved against the share in range: a list of Word ({run.origin})",
        subtitle=["The two policies share the same closures here, so their lines coincide."],
    )
    time = ratio_chart(
        total,
        label="in_range",
        color="variant",
        column="compiler",
        title=f"Total time against the share in range: a list of Word ({run.origin})",
        subtitle=["Bars are 95% intervals."],
        axis_title="total time against stock",
        kinds=[TIME],
    )
    return [saved, time]
