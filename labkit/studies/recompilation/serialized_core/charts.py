"""The tables and the chart that only this notebook has."""

import pandas as pd

from labkit.changes import TIME
from labkit.charts.ratios import ratio_chart
from labkit.charts.text import Table
from labkit.charts.theme import Chart
from labkit.lsp.metrics import LOAD
from labkit.lsp.sets import SET_2
from labkit.measure.run import Run
from labkit.studies.recompilation.sets.charts import by_strategy
from labkit.studies.recompilation.sets.claims import sets_of, variants_of
from labkit.studies.recompilation.sets.facts import SetFacts
from labkit.units import format_bytes


def start_up_table(run: Run) -> Table:
    benchmarks = [name for name in variants_of(run) if name not in SET_2]
    frame = by_strategy(run, benchmarks, LOAD, "start")
    counts = by_strategy(run, benchmarks, "GHC rebuilds", "start")
    for strategy in frame.columns[1:]:
        frame[strategy] += " (" + counts[strategy] + ")"
    modules = run.facts(SetFacts).small_project.modules
    return Table(
        frame,
        f"Initial load time (and GHC rebuilds) for {modules} modules (our engine, {run.origin})",
    )


def cache_size_table(run: Run) -> Table:
    benchmark, project = sets_of(run)[0], run.facts(SetFacts).project
    sizes = {
        "sources": (project.source_bytes, project.modules),
        "interfaces": (
            run.median(benchmark, "serialize-core", "interface files"),
            project.modules,
        ),
        "Core": (run.median(benchmark, "serialize-core", "Core files"), project.below_splices),
    }
    rows = [
        [
            kind,
            f"{files:,}",
            format_bytes(size),
            format_bytes(size / max(files, 1)),
        ]
        for kind, (size, files) in sizes.items()
    ]
    return Table(
        pd.DataFrame(rows, columns=["kind", "files", "total", "mean"]),
        f"On disk under serialize-core (our engine, {run.origin})",
        ["Core is written only for modules that a module with splices imports, directly or not."],
    )


def start_up_chart(run: Run) -> Chart:
    table = run.comparisons
    return ratio_chart(
        table[~table["benchmark"].isin(SET_2) & (table["metric"] == LOAD)],
        label="benchmark",
        color="variant",
        title=f"Initial load time, by how the session starts (our engine, {run.origin})",
        subtitle=["Bars are 95% intervals."],
        axis_title="against avoid-recompile",
        kinds=[TIME],
    )
