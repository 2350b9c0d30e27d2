"""The study's charts."""

import pandas as pd

from labkit.charts.heap import heap_chart
from labkit.charts.ratios import ratio_chart
from labkit.charts.text import Prose
from labkit.charts.theme import Chart, with_last
from labkit.haskell.module_graph import ModuleGraph
from labkit.measure.run import Run
from labkit.studies.recompilation.claims import LOAD, sets_of, variants_of
from labkit.studies.recompilation.experiment import SET_2, SWEEP_CENTRE, SWEPT_VALUES
from labkit.studies.recompilation.rebuild_chart import rebuild_chart
from labkit.studies.recompilation.tables import GENERATED_ONLY


def heap_graphs(run: Run) -> list[Chart]:
    """One for each of the study's benchmarks, from the first round."""
    heaps = run.series("heap")
    charts = []
    for benchmark in sets_of(run):
        heap = with_last(heaps[heaps["benchmark"] == benchmark], variants_of(run)[benchmark][0])
        ends = [
            (strategy, run.values(benchmark, strategy, LOAD)[1])
            for strategy in heap["variant"].unique()
        ]
        rules = pd.DataFrame(ends, columns=["variant", "total_elapsed_s"])
        title = f"Live heap, {benchmark} ({run.origin}; initial loads end at the dashed lines)"
        charts.append(heap_chart(heap, title=title, rules=rules))
        others = heap[heap["variant"] != "baseline"]
        if 0 < len(others) < len(heap):  # beside the baseline, the others are squeezed to the left
            title = "The same without the baseline"
            charts.append(
                heap_chart(others, title=title, rules=rules[rules["variant"] != "baseline"])
            )
    return charts


def edits_chart(run: Run) -> Chart | Prose:
    table = run.comparisons
    if "edit" not in table:
        return Prose([])
    table = table[table["edit"].notna() & (table["metric"] == "time per edit")]
    return ratio_chart(
        table,
        label="edit",
        color="variant",
        title=f"Time from an edit until idle ({run.origin})",
        subtitle=["Bars are 95% intervals."],
        axis_title="as a multiple of baseline (lower is faster)",
    )


def rebuilds_chart(run: Run, edit: str) -> Chart | Prose:
    benchmark = f"edit: {edit}"
    rebuilds = run.series("rebuilds")
    rebuilds = rebuilds[rebuilds["benchmark"] == benchmark]
    if rebuilds.empty:
        return Prose([])
    return rebuild_chart(
        ModuleGraph(run.manifest.facts["imports"]),
        rebuilds[rebuilds["phase"] == "edits"].rename(columns={"variant": "strategy"}),
        list(rebuilds["variant"].unique()),
        f"Modules rebuilt after an edit: {edit} ({run.origin})",
    )


def sweep_chart(run: Run) -> Chart | Prose:
    if SWEEP_CENTRE not in variants_of(run):
        return GENERATED_ONLY
    table = run.comparisons[run.comparisons["metric"].isin(["total time", LOAD])]
    panels = []
    for parameter in SWEPT_VALUES:
        names = table["benchmark"].astype(str)
        swept = table[(names == SWEEP_CENTRE) | names.str.startswith(f"sweep: {parameter}")]
        swept = swept.sort_values(parameter, kind="stable")
        labels = [f"{parameter.replace('_', ' ')} {value:.0%}" for value in swept[parameter]]
        panels.append(swept.assign(shape=labels))
    modules = run.manifest.facts["small_project"]["modules"]
    return ratio_chart(
        pd.concat(panels),
        label="shape",
        color="variant",
        column="metric",
        title=f"The gains in other projects of {modules} modules ({run.origin})",
        subtitle=["One property is changed at a time. Bars are 95% intervals."],
        axis_title="as a multiple of baseline (lower is faster)",
    )


def start_up_chart(run: Run) -> Chart:
    table = run.comparisons
    return ratio_chart(
        table[~table["benchmark"].isin(SET_2) & (table["metric"] == LOAD)],
        label="benchmark",
        color="variant",
        title=f"Initial load time, by how the session starts ({run.origin})",
        subtitle=["Bars are 95% intervals."],
        axis_title="as a multiple of avoid-recompile (lower is faster)",
    )
