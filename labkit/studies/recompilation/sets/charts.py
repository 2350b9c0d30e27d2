"""The study's tables and heap graphs, beside ours."""

import math
from collections.abc import Sequence

import pandas as pd

from labkit.charts.heap import heap_chart
from labkit.charts.text import Table, disagreements_table
from labkit.charts.theme import Chart
from labkit.lsp.metrics import LOAD, PUBLISHED_METRICS
from labkit.lsp.sets import SET_2
from labkit.measure.claims import (
    JUDGED_ON_THE_SERVER,
    OUR_ENGINE,
    REAL_SERVER,
    server_and_engine,
)
from labkit.measure.run import Run
from labkit.measure.wording import WITHIN_ROUNDS
from labkit.studies.recompilation.sets.claims import (
    PUBLISHED_STRATEGIES,
    conditions,
    figure_claim,
    published_figure,
    published_repetitions,
    published_variants,
    sets_of,
    variants_of,
)
from labkit.studies.recompilation.sets.facts import SetFacts
from labkit.studies.recompilation.sets.real_server import (
    DIFFERENCES,
    large_recording,
    small_recording,
)
from labkit.units import MISSING, counted, format_number, format_quantity

# The figures are printed to 0.1 s, so a smaller gap may be rounding.
_ROUNDING_S = 0.25
_POSTS_UNITS = {"max residency": (2**20, "MiB"), "bytes allocated": (2**30, "GiB")}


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
    frame = pd.DataFrame(rows, columns=["property", "main benchmarks", "other benchmarks", "from"])
    if main.shape is None:
        return Table(frame.iloc[:, :2].set_axis(["property", "count"], axis=1), "The given project")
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
    """For each of the study's benchmarks: the real server's figures, the changes, our engine's."""
    return [
        table
        for name in sets_of(run)
        for table in (_server_figures(run, name), _changes(run, name), _engine_figures(run, name))
    ]


def _changes(run: Run, benchmark: str) -> Table:
    first, *others = variants_of(run)[benchmark]
    small, large = small_recording(benchmark), large_recording(benchmark)
    rows = []
    for metric in PUBLISHED_METRICS:
        for strategy in others:
            published, server, smaller, verdict = MISSING, MISSING, MISSING, "ours alone"
            if strategy in PUBLISHED_STRATEGIES:
                claim = figure_claim(run, benchmark, metric, strategy, first)
                published, server = claim.published_text, str(claim.measured)
                smaller, verdict = str(small.change(metric, strategy, first)), str(claim.verdict)
            engine = str(run.compare(benchmark, strategy, metric))
            rows.append([metric, strategy, published, server, smaller, engine, verdict])
    on_server, on_engine = server_and_engine(run.origin)
    sizes = [f"{on_server}, {counted(each.modules, 'module')}" for each in (large, small)]
    columns = ["metric", "strategy", "published", *sizes, on_engine, "verdict"]
    on_smaller = f"The smaller run is of {small.conditions}, and enters no verdict here."
    return Table(
        pd.DataFrame(rows, columns=columns),
        f"{benchmark}: changes from {first}, with 95% intervals",
        [JUDGED_ON_THE_SERVER, *_source_notes(run, benchmark), on_smaller, WITHIN_ROUNDS],
        folded=True,
    )


def _server_figures(run: Run, benchmark: str) -> Table:
    """In the post's layout: a row for each version, and a column for each metric."""
    server, rows = large_recording(benchmark), []
    for name in published_variants(run, benchmark):
        theirs = (published_figure(benchmark, name, metric) for metric in PUBLISHED_METRICS)
        ours = (server.run.median(server.benchmark, name, metric) for metric in PUBLISHED_METRICS)
        rows.append([name, "published", *map(_in_the_posts_unit, PUBLISHED_METRICS, theirs)])
        rows.append([name, REAL_SERVER, *map(_in_the_posts_unit, PUBLISHED_METRICS, ours)])
    return Table(
        pd.DataFrame(rows, columns=["version", "from", *PUBLISHED_METRICS]),
        f"{benchmark.partition(' x ')[0]}: published, and the real server's recorded medians",
        _source_notes(run, benchmark)[:1],
        folded=benchmark != sets_of(run)[0],
    )


def _in_the_posts_unit(metric: str, value: float) -> str:
    if PUBLISHED_METRICS[metric].unit == "count":
        return format_quantity(value, "count")
    size, name = _POSTS_UNITS.get(metric, (1, "s"))
    return MISSING if math.isnan(value) else f"{format_number(value / size)} {name}"


def _engine_figures(run: Run, benchmark: str) -> Table:
    metrics = (*PUBLISHED_METRICS, "bytecode from Core", "Python RSS", "Python cpu")
    strategies = variants_of(run)[benchmark]
    rows = [
        [metric, *(run.median_text(benchmark, name, metric) for name in strategies)]
        for metric in metrics
    ]
    return Table(
        pd.DataFrame(rows, columns=["metric", *strategies]),
        f"{benchmark}: our engine's {run.origin} medians",
        _source_notes(run, benchmark),
        folded=True,
    )


def _source_notes(run: Run, benchmark: str) -> list[str]:
    repetitions, server = published_repetitions(benchmark), large_recording(benchmark)
    return [
        f"The study ran HLS once, on about 2,000 modules with {repetitions} repetitions. The real "
        f"server ran on {server.conditions}, and our engine on {conditions(run)}, with "
        f"{run.facts(SetFacts).repetitions}. The study and the real server change a literal "
        "that nothing uses, and our engine adds white space.",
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


def server_heap_graphs(run: Run) -> list[Chart]:
    """One for each of the study's benchmarks, from the first round."""
    recordings = {name: large_recording(name) for name in sets_of(run)}
    return [
        _heap_graph(server.run, server.benchmark, variants_of(run)[name], REAL_SERVER)
        for name, server in recordings.items()
    ]


def heap_graphs(run: Run) -> list[Chart]:
    """Our engine's, for the first of the study's benchmarks."""
    benchmark = sets_of(run)[0]
    strategies = variants_of(run)[benchmark]
    charts = [_heap_graph(run, benchmark, strategies, OUR_ENGINE)]
    if strategies[0] == "baseline":  # beside it, the others are squeezed to the left
        source = f"{OUR_ENGINE}, without the baseline"
        charts.append(_heap_graph(run, benchmark, strategies[1:], source))
    return charts


def _heap_graph(run: Run, benchmark: str, strategies: Sequence[str], source: str) -> Chart:
    heaps = run.series("heap")
    heap = heaps[(heaps["benchmark"] == benchmark) & heaps["variant"].isin(strategies)]
    ends = [(name, run.values(benchmark, name, LOAD)[1]) for name in heap["variant"].unique()]
    return heap_chart(
        heap,
        title=f"Live heap, {source}: {benchmark} ({run.origin})",
        subtitle="Marks are major collections, and exact. Initial loads end at the dashed lines.",
        rules=pd.DataFrame(ends, columns=["variant", "total_elapsed_s"]),
    )


def server_trials(run: Run) -> Table:
    """A published site offers it as a CSV file, as it does every table."""
    results = large_recording(sets_of(run)[0]).run.results
    table = results[results["metric"].isin(PUBLISHED_METRICS)].pivot_table(
        "value", ["benchmark", "variant", "round"], "metric", sort=False
    )
    for metric in table:
        table[metric] = [_in_the_posts_unit(str(metric), value) for value in table[metric]]
    return Table(table.reset_index(), "Every trial of the real server (recorded)", folded=True)
