"""The table and charts that only this notebook has."""

import pandas as pd

from labkit.changes import TIME
from labkit.charts.ratios import ratio_chart
from labkit.charts.text import Prose, Table
from labkit.charts.theme import Chart
from labkit.files import bundled
from labkit.haskell.module_graph import ModuleGraph
from labkit.lsp.metrics import LOAD, PER_EDIT
from labkit.measure.claims import OUR_ENGINE, REAL_SERVER
from labkit.measure.run import Run
from labkit.studies.recompilation.avoidance.experiment import SWEEP_CENTRE, SWEPT_VALUES
from labkit.studies.recompilation.avoidance.rebuild_chart import rebuild_chart
from labkit.studies.recompilation.sets.charts import by_strategy
from labkit.studies.recompilation.sets.claims import PUBLISHED_SET_1, variants_of
from labkit.studies.recompilation.sets.facts import SetFacts
from labkit.studies.recompilation.sets.real_server import DIFFERENCES, small_recording

GENERATED_ONLY = Prose(["Not measured: this needs a generated project, whose contents are known."])


def edits_table(run: Run) -> Table | Prose:
    benchmarks = [name for name in variants_of(run) if name.startswith("edit: ")]
    if not benchmarks:
        return GENERATED_ONLY
    frame = by_strategy(run, benchmarks, "rebuilds per edit", "edit")
    ratios = (run.compare(n, "per-definition", PER_EDIT, "on-demand-bytecode") for n in benchmarks)
    frame["per-definition against on-demand"] = [str(r) for r in ratios]
    modules = run.facts(SetFacts).small_project.modules
    return Table(frame, f"Modules rebuilt per edit, of {modules} (our engine, {run.origin})")


def edits_chart(run: Run) -> Chart | Prose:
    table = run.comparisons
    if "edit" not in table:
        return Prose([])
    table = table[table["edit"].notna() & (table["metric"] == PER_EDIT)]
    return ratio_chart(
        table,
        label="edit",
        color="variant",
        title=f"Time from an edit until idle (our engine, {run.origin})",
        subtitle=["Bars are 95% intervals."],
        axis_title="against baseline",
        kinds=[TIME],
    )


def differences_table() -> Table:
    """From the two recorded runs, which both play Set 1's edits on one and the same project."""
    engine = Run(bundled("data") / "recorded" / "recompilation")
    server = small_recording(PUBLISHED_SET_1)
    metric = "rebuilds per edit"
    rows = [
        [
            strategy,
            server.run.median_text(server.benchmark, strategy, metric),
            engine.median_text(SWEEP_CENTRE, strategy, metric),
            reason,
        ]
        for strategy, reason in DIFFERENCES.items()
    ]
    return Table(
        pd.DataFrame(rows, columns=["strategy", REAL_SERVER, OUR_ENGINE, "why they differ"]),
        f"Rebuilds per repetition of Set 1, of {server.modules} modules (recorded)",
    )


def rebuilds_chart(run: Run, edit: str) -> Chart | Prose:
    benchmark = f"edit: {edit}"
    rebuilds = run.series("rebuilds")
    rebuilds = rebuilds[rebuilds["benchmark"] == benchmark]
    if rebuilds.empty:
        return Prose([])
    return rebuild_chart(
        ModuleGraph(run.facts(SetFacts).imports),
        rebuilds[rebuilds["phase"] == "edits"].rename(columns={"variant": "strategy"}),
        list(rebuilds["variant"].unique()),
        f"Modules rebuilt after an edit: {edit} (our engine, {run.origin})",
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
    modules = run.facts(SetFacts).small_project.modules
    return ratio_chart(
        pd.concat(panels),
        label="shape",
        color="variant",
        column="metric",
        title=f"The gains in other projects of {modules} modules (our engine, {run.origin})",
        subtitle=["One property is changed at a time. Bars are 95% intervals."],
        axis_title="against baseline",
        kinds=[TIME],
    )
