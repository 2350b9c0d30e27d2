"""The tables and charts of the `ide` notebook. Each list is empty if there is nothing to show."""

import pandas as pd

from labkit.charts.heap import heap_chart
from labkit.charts.text import Prose, Table
from labkit.charts.theme import Chart
from labkit.charts.trials import trials_chart
from labkit.commands.ide.facts import COLD_START, WARM_START, IdeFacts
from labkit.commands.ide.result import conclude, edit_benchmark
from labkit.lsp.metrics import LOAD, PER_EDIT
from labkit.measure.run import Run
from labkit.units import MISSING, counted


def overview(run: Run) -> list[Table | Chart]:
    if not run.plans:
        return []
    result, results = run.derived(conclude), run.results
    head, *rows = result.overview
    shown: list[Table | Chart] = [Table(pd.DataFrame(rows, columns=head), notes=result.notes)]
    charted = [
        ("From an edit to idle", edit_benchmark(run), PER_EDIT),
        ("Start-up on a warm cache", WARM_START, LOAD),
        ("Start-up on an empty cache", COLD_START, LOAD),
    ]
    for title, benchmark, metric in charted:
        trials = results[(results["benchmark"] == benchmark) & (results["metric"] == metric)]
        if len(trials):
            subtitle = ["A dot per round; the tick is the median."]
            shown.append(trials_chart(trials, title=f"{title} ({run.origin})", subtitle=subtitle))
    return shown


def heap_graph(run: Run) -> list[Chart | Prose]:
    """Of the first round of the benchmark that the overview's memory comes from."""
    benchmark, heaps = edit_benchmark(run) or COLD_START, run.series("heap")
    heap = heaps[heaps["benchmark"] == benchmark]
    if heap.empty:
        return [Prose(["No server gave a log of its garbage collections."])]
    ends = [(label, run.values(benchmark, label, LOAD)[1]) for label in heap["variant"].unique()]
    rules = pd.DataFrame(ends, columns=["variant", "total_elapsed_s"])
    title = f"Live heap, {benchmark} ({run.origin}; initial loads end at the dashed lines)"
    return [heap_chart(heap, title=title, rules=rules)]


def every_figure(run: Run) -> list[Table]:
    tables = []
    for plan in run.plans.values():
        first, *others = plan.variants
        rows = [
            [
                metric,
                *(run.median_text(plan.name, label, metric) for label in plan.variants),
                *(str(run.compare(plan.name, label, metric)) for label in others),
            ]
            for metric in run.manifest.metrics
            if any(run.values(plan.name, label, metric) for label in plan.variants)
        ]
        columns = ["metric", *plan.variants, *(f"{label} against {first}" for label in others)]
        caption = f"{plan.name} ({plan.factors['start']} cache)"
        if rows:
            tables.append(Table(pd.DataFrame(rows, columns=columns), caption, folded=True))
    return tables


def servers(run: Run) -> list[Table]:
    facts = run.facts(IdeFacts)
    if not (project := facts.project):
        return []
    rows = [
        [
            each.label,
            " ".join([each.command, *each.added_flags]),
            *(text or MISSING for text in (each.version, each.commit, each.compiler)),
        ]
        for each in facts.servers
    ]
    whose = "The generated project" if project.shape else "The project"
    note = (
        f"{whose} has {counted(project.modules, 'module')}, {project.with_splices} of them with "
        f"splices, and was loaded by {facts.cradle}."
    )
    columns = ["server", "command", "version", "commit", "built with"]
    return [Table(pd.DataFrame(rows, columns=columns), notes=[note])]
