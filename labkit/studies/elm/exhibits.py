"""The study's tables and charts."""

import pandas as pd

from labkit.charts.ratios import ratio_chart
from labkit.charts.text import NOT_RUN, Prose, Table, disagreements_table
from labkit.charts.theme import Chart
from labkit.measure.run import Run
from labkit.studies.elm.claims import (
    STEPS,
    browsers,
    is_own,
    published_figure,
    published_ratio,
    speed_up,
)
from labkit.studies.elm.experiment import (
    JUDGED_LENGTH,
    THROUGHPUT,
    V8_FUNCTIONS,
    benchmark_name,
    code_benchmark_name,
)
from labkit.studies.elm.rewrites import COUNTED, DOT_F, ORIGINAL, SHAPES, VARIANTS
from labkit.units import format_number, format_quantity


def rewrites_table(run: Run) -> Table:
    counts = run.manifest.facts["rewrites"]
    rows = [
        [what, *(f"{counts[variant][what]:,}" for variant in VARIANTS)]
        for what in (*COUNTED, "bytes")
    ]
    caption = f"What each variant changes in {run.manifest.facts['program']}"
    return Table(pd.DataFrame(rows, columns=["", *VARIANTS]), caption)


def published_tables(run: Run) -> list[Table | Prose]:
    return [NOT_RUN] if is_own(run) else [_published_table(run, *step) for step in STEPS]


def _published_table(run: Run, workload: str, variant: str, over: str) -> Table:
    rows = []
    for engine, browser in browsers(run).items():
        name = benchmark_name(workload, engine, JUDGED_LENGTH)
        theirs = [published_figure(workload, browser, each) for each in (over, variant)]
        ours = [run.median(name, each, THROUGHPUT) for each in (over, variant)]
        published = map(format_number, [*theirs, theirs[1] / theirs[0]])
        ratio = str(speed_up(run, workload, engine, variant, over))
        rows.append([browser, *published, engine, *map(format_number, ours), ratio])
    columns = ["published on", over, variant, "ratio", f"{run.origin} on", over, variant]
    return Table(
        pd.DataFrame(rows, columns=[*columns, "ratio (95% interval)"]),
        f"{workload}: {variant} against {over}, in operations a second",
    )


def speed_charts(run: Run, *workloads: str) -> list[Chart | Prose]:
    """A chart for each of `workloads` that was measured."""
    table = run.comparisons[run.comparisons["metric"] == THROUGHPUT]
    charts: list[Chart | Prose] = []
    for workload in workloads if len(table) else ():
        rows = table[table["workload"] == workload]
        if len(rows):
            charts.append(_speed_chart(rows, f"Speed-up of {workload} ({run.origin})"))
    return charts or [NOT_RUN]


def _speed_chart(rows: pd.DataFrame, title: str) -> Chart:
    has_lengths = "length" in rows and rows["length"].notna().all()
    if has_lengths:
        rows = rows.assign(case=[f"{length:,.0f} elements" for length in rows["length"]])
    return ratio_chart(
        rows,
        label="engine",
        color="variant",
        row="case" if has_lengths else None,
        title=title,
        subtitle=["Each variant includes those before it. Bars are 95% intervals."],
        axis_title="operations a second, as a multiple of the original's (higher is faster)",
    )


def code_table(run: Run) -> Table | Prose:
    engines = [name for name, browser in browsers(run).items() if browser == "Chrome"]
    if is_own(run) or not engines:
        return NOT_RUN
    rows = []
    for function in V8_FUNCTIONS:
        for metric in ("optimised instruction size", "inlined functions"):
            sources = {
                "published": [published_figure(function, "Node", v, metric) for v in VARIANTS]
            }
            for engine in engines:
                name = code_benchmark_name(function, engine)
                sources[f"{run.origin}, {engine}"] = [run.median(name, v, metric) for v in VARIANTS]
            label = metric.replace("size", "bytes")
            rows += [
                [function, label, source, *(format_quantity(value, "count") for value in values)]
                for source, values in sources.items()
                if pd.notna(values).any()
            ]
    return Table(
        pd.DataFrame(rows, columns=["function", "metric", "source", *VARIANTS]),
        notes=["A dash in our rows means that V8 compiled that function only as part of a caller."],
    )


def disagreements() -> Table:
    """Where the study's text disagrees with its figures."""
    shapes = published_ratio("foldl", "Chrome", SHAPES, ORIGINAL) - 1
    chrome, safari = (
        published_ratio("map", each, DOT_F, ORIGINAL) - 1 for each in ("Chrome", "Safari")
    )
    rows = {
        "Uniform shapes": f"The text has Chrome gain about 4%. Its figures give {shapes:.1%}.",
        "Calls through .f": (
            "The text has Chrome and Safari gain about 30%. Its figures give "
            f"{chrome:.0%} and {safari:.0%}."
        ),
        "Direct calls": "The author found Safari's figures to vary widely from run to run.",
    }
    return disagreements_table(rows.items())
