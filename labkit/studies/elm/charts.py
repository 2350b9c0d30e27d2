"""The study's tables and charts."""

from itertools import product

import pandas as pd

from labkit.changes import SPEED, format_change
from labkit.charts.ratios import ratio_chart
from labkit.charts.text import NOT_RUN, Prose, Table, disagreements_table
from labkit.charts.theme import Chart
from labkit.measure.run import Run
from labkit.measure.wording import WITHIN_ROUNDS
from labkit.studies.elm.claims import (
    STEPS,
    browsers,
    is_own,
    published_figure,
    published_ratio,
    speed_up,
)
from labkit.studies.elm.code_claims import (
    PUBLISHED_INLINED,
    has_code,
    has_names_and_stubs,
    inlined,
    v8_engines,
)
from labkit.studies.elm.experiment import (
    JUDGED_LENGTH,
    THROUGHPUT,
    V8_FUNCTIONS,
    ElmFacts,
    benchmark_name,
    code_benchmark_name,
)
from labkit.studies.elm.rewrites import DIRECT, DOT_F, LOOPS, ORIGINAL, SHAPES, STUDY_VARIANTS
from labkit.studies.elm.v8_log import CALL_STUB
from labkit.units import MISSING, format_number, format_quantity

_BEYOND = f"{LOOPS} is labkit's own, and beyond the study."


def rewrites_table(run: Run) -> Table:
    facts = run.facts(ElmFacts)
    rows = [
        [what, *(f"{counts[what]:,}" for counts in facts.rewrites.values())]
        for what in facts.rewrites[ORIGINAL]
    ]
    return Table(
        pd.DataFrame(rows, columns=["what", *facts.rewrites]),
        f"What each variant changes in {facts.program}",
        notes=[_BEYOND] if LOOPS in facts.rewrites else [],
    )


def published_tables(run: Run) -> list[Table | Prose]:
    return [NOT_RUN] if is_own(run) else [_published_table(run, *step) for step in STEPS]


def _published_table(run: Run, workload: str, variant: str, over: str) -> Table:
    rows = []
    for engine, browser in browsers(run).items():
        name = benchmark_name(workload, engine, JUDGED_LENGTH)
        theirs = [published_figure(workload, browser, each) for each in (over, variant)]
        ours = [run.median(name, each, THROUGHPUT) for each in (over, variant)]
        published = [*map(format_number, theirs), format_change(theirs[1] / theirs[0], SPEED)]
        ratio = str(speed_up(run, workload, engine, variant, over))
        rows.append([browser, *published, engine, *map(format_number, ours), ratio])
    columns = [
        f"{source} {what}"
        for source in ("published", run.origin)
        for what in ("on", over, variant, "change")
    ]
    return Table(
        pd.DataFrame(rows, columns=columns),
        f"{workload}: {variant} against {over}, in operations a second",
        notes=[WITHIN_ROUNDS],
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
    subtitle = ["Each variant includes those before it. Bars are 95% intervals."]
    if LOOPS in set(rows["variant"]):
        subtitle.append(_BEYOND)
    return ratio_chart(
        rows,
        label="engine",
        color="variant",
        row="case" if has_lengths else None,
        title=title,
        subtitle=subtitle,
        axis_title="against the original",
        kinds=[SPEED],
    )


def code_table(run: Run) -> Table | Prose:
    if is_own(run) or not v8_engines(run):
        return NOT_RUN
    rows = [
        row
        for function in V8_FUNCTIONS
        for metric in ("optimised instruction size", "inlined functions", "call stubs")
        for row in _code_rows(run, function, metric)
    ]
    return Table(
        pd.DataFrame(rows, columns=["function", "metric", "source", *STUDY_VARIANTS]),
        "V8's optimised code",
        notes=[
            "A dash in our rows means that V8 compiled that function only as part of a caller.",
            f"Call stubs are the lines of the listing that name {CALL_STUB}.",
        ],
    )


def _code_rows(run: Run, function: str, metric: str) -> list[list[str]]:
    sources = {"published": [published_figure(function, "Node", v, metric) for v in STUDY_VARIANTS]}
    for engine in v8_engines(run):
        name = code_benchmark_name(function, engine)
        sources[f"{run.origin}, {engine}"] = [run.median(name, v, metric) for v in STUDY_VARIANTS]
    label = metric.replace("size", "bytes")
    return [
        [function, label, source, *(format_quantity(value, "count") for value in values)]
        for source, values in sources.items()
        if pd.notna(values).any()
    ]


def inlined_table(run: Run) -> Table | Prose:
    if is_own(run) or not v8_engines(run) or not has_names_and_stubs(run):
        return NOT_RUN
    rows = []
    for function, variant in product(V8_FUNCTIONS, (ORIGINAL, DOT_F, DIRECT)):
        cells = [", ".join(PUBLISHED_INLINED.get((function, variant), [MISSING]))]
        for engine in v8_engines(run):
            names = ", ".join(inlined(run, function, engine, variant)) or "nothing"
            cells.append(names if has_code(run, function, engine, variant) else MISSING)
        rows.append([function, variant, *cells])
    ours = [f"{run.origin}, {engine}" for engine in v8_engines(run)]
    columns = ["function", "variant", "published", *ours]
    return Table(pd.DataFrame(rows, columns=columns), "The functions that V8 inlined")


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
