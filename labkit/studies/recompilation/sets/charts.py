"""The study's tables and heap graphs, beside ours."""

from collections.abc import Sequence

import pandas as pd

from labkit.charts.heap import heap_chart
from labkit.charts.text import Table, disagreements_table
from labkit.charts.theme import Chart, with_last
from labkit.lsp.metrics import LOAD, PUBLISHED_METRICS
from labkit.lsp.sets import SET_2
from labkit.lsp.settings import SIZES
from labkit.measure.claims import JUDGED_ON_THE_SERVER, SIZE_NOT_JUDGED, server_and_engine
from labkit.measure.run import Run
from labkit.measure.wording import WITHIN_ROUNDS
from labkit.studies.recompilation.sets.claims import (
    PUBLISHED_STRATEGIES,
    conditions,
    figure_claim,
    published_figure,
    sets_of,
    variants_of,
)
from labkit.studies.recompilation.sets.facts import SetFacts
from labkit.studies.recompilation.sets.real_server import (
    DIFFERENCES,
    server_benchmark,
    server_conditions,
    server_run,
)
from labkit.units import MISSING, format_number, format_quantity

# The figures are printed to 0.1 s, so a smaller gap may be rounding.
_ROUNDING_S = 0.25


def project_table(run: Run) -> Table:
    facts = run.facts(SetFacts)
    main, small = facts.project, facts.small_project
    rows = [
        [label, f"{count:,}", f"{small_count:,}", source]
        for label, count, small_count, source in (
            ("modules", main.modules, small.modules, "the study: about 2,000"),
            ("lines", main.lines, small.lines, "the study: about 200,000"),
            ("levels of imports", main.levels, small.levels, "our choice"),
            ("imports within the project", main.imports, small.imports, "our choice"),
            ("modules with splices", main.with_splices, small.with_splices, "our choice"),
            (
                "modules that those import, directly or not",
                main.below_splices,
                small.below_splices,
                "follows from these",
            ),
        )
    ]
    frame = pd.DataFrame(rows, columns=["", "main benchmarks", "other benchmarks", "from"])
    if main.shape is None:
        return Table(frame.iloc[:, :2].set_axis(["", "count"], axis=1), "The given project")
    shape = main.shape
    note = (
        f"Also our choice: {shape.helper_share:.0%} of the modules (at least one) are splice "
        f"helpers, and through them splices reach {shape.reach:.0%} of the modules."
    )
    return Table(frame, "The generated projects", [note])


def files_table(run: Run) -> Table:
    facts = run.facts(SetFacts)
    rows = [
        [
            file.module,
            f"{file.level} of {facts.project.levels}",
            "yes" if file.has_splices else "no",
            f"{file.dependents:,}",
            f"{file.dependents_with_splices:,}",
        ]
        for file in facts.files
    ]
    columns = ["module", "level", "has splices", "modules above it", "of those, with splices"]
    return Table(pd.DataFrame(rows, columns=columns), f"Edited {facts.repetitions} times each")


def published_tables(run: Run) -> list[Table]:
    """For each of the study's benchmarks: its figures beside ours, then ratios and verdicts."""
    return [table for name in sets_of(run) for table in (_figures(run, name), _ratios(run, name))]


def _ratios(run: Run, benchmark: str) -> Table:
    first, *others = variants_of(run)[benchmark]
    rows = []
    for metric in PUBLISHED_METRICS:
        for strategy in others:
            published, server, verdict = MISSING, MISSING, "ours alone"
            if strategy in PUBLISHED_STRATEGIES:
                claim = figure_claim(run, benchmark, metric, strategy, first)
                published, server = format_number(claim.published), str(claim.measured)
                verdict = str(claim.verdict)
            engine = str(run.compare(benchmark, strategy, metric))
            head = metric if strategy == others[0] else ""
            rows.append([head, strategy, published, server, engine, verdict])
    columns = ["metric", "strategy", *_sources(run), "verdict"]
    return Table(
        pd.DataFrame(rows, columns=columns),
        f"{benchmark}: ratios to {first}, with 95% intervals",
        [JUDGED_ON_THE_SERVER, *_source_notes(run, benchmark), WITHIN_ROUNDS, SIZE_NOT_JUDGED],
        folded=benchmark != sets_of(run)[0],
    )


def _figures(run: Run, benchmark: str) -> Table:
    strategies, recorded = variants_of(run)[benchmark], server_benchmark(benchmark)
    rows = []
    for metric in (*PUBLISHED_METRICS, "bytecode from Core", "Python RSS", "Python cpu"):
        for strategy in strategies:
            published, server = MISSING, MISSING
            if metric in PUBLISHED_METRICS:
                figure = published_figure(benchmark, strategy, metric)
                published = format_quantity(figure, PUBLISHED_METRICS[metric].unit)
                server = server_run().median_text(recorded, strategy, metric)
            engine = run.median_text(benchmark, strategy, metric)
            head = metric if strategy == strategies[0] else ""
            rows.append([head, strategy, published, server, engine])
    return Table(
        pd.DataFrame(rows, columns=["metric", "strategy", *_sources(run)]),
        f"{benchmark}: the figures, of which ours are medians",
        _source_notes(run, benchmark),
        folded=True,
    )


def _sources(run: Run) -> list[str]:
    return ["published", *server_and_engine(run.origin)]


def _source_notes(run: Run, benchmark: str) -> list[str]:
    sizes = SIZES["paper"]
    repetitions = sizes.set_2_repetitions if benchmark in SET_2 else sizes.set_1_repetitions
    return [
        f"The study ran HLS once, on about 2,000 modules with {repetitions} repetitions. The real "
        f"server ran on {server_conditions()}, and our engine on {conditions(run)}, with "
        f"{run.facts(SetFacts).repetitions}.",
        *(
            f"Our {strategy} differs from the real server's. {DIFFERENCES[strategy]}"
            for strategy in PUBLISHED_STRATEGIES[:2]
            if strategy in variants_of(run)[benchmark]
        ),
    ]


def by_strategy(run: Run, benchmarks: Sequence[str], metric: str, head: str) -> pd.DataFrame:
    strategies = variants_of(run)[benchmarks[0]]
    rows = [
        [name.removeprefix("edit: "), *(run.median_text(name, each, metric) for each in strategies)]
        for name in benchmarks
    ]
    return pd.DataFrame(rows, columns=[head, *strategies])


def disagreements(run: Run) -> Table:
    """What is odd about the published figures of this run's set."""
    rows = [
        (
            "One run",
            "Every figure is a single run on a private code base, so none has an interval. The "
            "authors note that the gain over baseline grows with the number of edits.",
        )
    ]
    for benchmark in sets_of(run):
        for strategy in PUBLISHED_STRATEGIES:
            waiting, after, total = (
                published_figure(benchmark, strategy, metric)
                for metric in list(PUBLISHED_METRICS)[:3]
            )
            if abs(excess := waiting + after - total) > _ROUNDING_S:
                text = f"Waiting and time after responding add up to {excess:.1f} s over the total."
                rows.append((f"{benchmark}, {strategy}", text))
    if SET_2[0] in sets_of(run):
        text = 'Bytes allocated is printed as "198iB". It is read here as 198 GiB.'
        rows.append(("completions after edit, on-demand-bytecode", text))
    return disagreements_table(rows)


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
