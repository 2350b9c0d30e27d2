"""The notebook's tables and charts."""

import pandas as pd

from labkit.changes import COUNT, TIME
from labkit.charts.ratios import ratio_chart
from labkit.charts.text import NOT_RUN, Prose, Table
from labkit.charts.theme import Chart
from labkit.measure.run import Run
from labkit.measure.wording import WITHIN_ROUNDS
from labkit.studies.recompilation.stock_ghc.building import ELAPSED, REBUILDS
from labkit.studies.recompilation.stock_ghc.cross_check import PAIRS, checks, differences
from labkit.studies.recompilation.stock_ghc.experiment import (
    NEW,
    OLD,
    SPLICE_CODE,
    START_UP,
    WITH_PLUGIN,
    BuiltProject,
    StockFacts,
)


def _size(project: BuiltProject) -> str:
    return f"{project.shape.modules:,} modules, {len(project.splicing):,} with splices"


def edits_tables(run: Run) -> list[Table]:
    columns = [f"{what}, {ghc}" for what in ("rebuilds", "time") for ghc in (OLD, NEW)]
    facts, tables = run.facts(StockFacts), []
    for part, head, project in (
        ("height", "white space", facts.project),
        ("kind", "edit", facts.small_project),
    ):
        rows = [
            [plan.factors["edit"]]
            + [
                run.median_text(plan.name, ghc, m)
                for m in (REBUILDS, ELAPSED)
                for ghc in (OLD, NEW)
            ]
            for plan in run.manifest.benchmarks
            if plan.factors["part"] == part
        ]
        caption = f"{_size(project)} ({run.origin} medians)"
        tables.append(Table(pd.DataFrame(rows, columns=[head, *columns]), caption))
    return tables


def edits_chart(run: Run) -> Chart:
    table = run.comparisons
    table = table[
        table["part"].isin(["height", "kind"]) & table["metric"].isin([ELAPSED, REBUILDS])
    ]
    table = table[table["variant"] == NEW]
    return ratio_chart(
        table.assign(benchmark=table["benchmark"].str.removeprefix("edit: ")),
        label="benchmark",
        color="metric",
        title=f"{NEW} against {OLD}, edit by edit ({run.origin})",
        subtitle=["Bars are 95% intervals. Counts are exact."],
        axis_title=f"against {OLD}",
        kinds=[TIME, COUNT],
    )


def plugin_table(run: Run) -> Table | Prose:
    variants = {NEW: NEW, WITH_PLUGIN: "plugin"}
    rows = [
        [
            name.removeprefix("edit: "),
            *(run.median_text(name, v, m) for m in (REBUILDS, ELAPSED) for v in variants),
            str(run.compare(name, WITH_PLUGIN, ELAPSED, NEW)),
        ]
        for name, plan in run.plans.items()
        if WITH_PLUGIN in plan.variants
    ]
    if not rows:
        return NOT_RUN
    columns = [f"{what}, {each}" for what in ("rebuilds", "time") for each in variants.values()]
    frame = pd.DataFrame(rows, columns=["edit", *columns, "change (95% interval)"])
    caption = f"{NEW} without and with labkit's splice plugin ({run.origin} medians)"
    return Table(frame, caption, [WITHIN_ROUNDS])


def start_up_table(run: Run) -> Table:
    metrics = {"modules compiled": REBUILDS, "time": ELAPSED, "peak RSS": "peak RSS"}
    return _variants_table(run, START_UP, "on disk", metrics, run.facts(StockFacts).project)


def splice_code_table(run: Run) -> Table | Prose:
    if SPLICE_CODE not in run.plans:
        return NOT_RUN
    metrics = {"time": ELAPSED, "CPU": "total cpu", "peak RSS": "peak RSS"}
    project = run.facts(StockFacts).small_project
    return _variants_table(run, SPLICE_CODE, "splices run", metrics, project)


def _variants_table(
    run: Run, benchmark: str, head: str, metrics: dict[str, str], project: BuiltProject
) -> Table:
    rows = [
        [
            name,
            *(run.median_text(benchmark, name, metric) for metric in metrics.values()),
            str(run.compare(benchmark, name, ELAPSED)) if place else "",
        ]
        for place, name in enumerate(run.plans[benchmark].variants)
    ]
    frame = pd.DataFrame(rows, columns=[head, *metrics, "change (95% interval)"])
    return Table(frame, f"{_size(project)} ({run.origin} medians)", [WITHIN_ROUNDS])


def check_table(run: Run) -> Table:
    rows: dict[str, dict[str, str]] = {}
    for check in checks(run):
        row = rows.setdefault(check.edit, {"edit": check.edit})
        for name, reasons in ((PAIRS[check.strategy], check.stock), (check.strategy, check.ours)):
            row[name] = f"{len(check.splicing & reasons.keys())} of {len(reasons)}"
        row[f"{check.strategy}: the same ones"] = "yes" if check.agrees else "no"
    note = "Each cell is the rebuilt modules with splices, of all that were rebuilt."
    return Table(
        pd.DataFrame(list(rows.values())),
        f"{_size(run.facts(StockFacts).small_project)} ({run.origin})",
        [note],
    )


def differences_table(run: Run) -> Table | Prose:
    found = differences(run)
    if found.empty:
        return Prose(["Both sides of every check rebuilt the very same modules."])
    found["reason"] = found["reason"].str.replace(r"\bM\d{4}\b", "M", regex=True)
    found["splices"] = found["splices"].map({True: "yes", False: "no"})
    keys = ["edit", "by", "not_by", "splices", "reason"]
    table = found.groupby(keys, sort=False).size().astype(str).reset_index()
    columns = ["edit", "rebuilt by", "but not by", "with splices", "its reason", "modules"]
    return Table(
        table.set_axis(columns, axis=1),
        "Every difference",
        ["M stands for any module."],
        folded=True,
    )
