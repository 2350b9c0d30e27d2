"""The study's tables and charts."""

import math

import altair as alt
import pandas as pd

from labkit.changes import COUNT, TIME
from labkit.charts.bars import bars_chart
from labkit.charts.ratios import ratio_chart
from labkit.charts.text import NOT_RUN, Prose, Table
from labkit.charts.theme import Chart, finish, in_order
from labkit.measure.run import Run
from labkit.measure.wording import WITHIN_ROUNDS
from labkit.studies.rustc.compiling import FUNCTIONS_KEPT
from labkit.studies.rustc.costs import (
    compilers,
    crates,
    distinct_crates,
    function_changes,
    gross,
    growth,
    growth_exponent,
    median,
    net,
    net_ratio,
    wall_ratio,
)
from labkit.studies.rustc.crates import APPEND, EMPTY, OWN, REAL, TOPICS
from labkit.studies.rustc.experiment import RustcFacts
from labkit.units import MISSING, format_number, format_quantity

_FUNCTIONS_SHOWN = 8
_LABEL_LENGTH = 70


def _millions(count: float) -> str:
    return MISSING if math.isnan(count) else f"{format_number(count / 1e6)} M"


def costs_table(run: Run, metric: str) -> Table | Prose:
    """Start-up, then each crate's cost without it, and the ratios to the first compiler."""
    unit, (first, *others) = run.manifest.metrics[metric].unit, compilers(run)

    def cells(costs: list[dict[int, float]]) -> list[str]:
        medians = map(median, costs)
        return [
            _millions(v) if metric == "instructions" else format_quantity(v, unit) for v in medians
        ]

    rows = [
        [name, *cells(costs), *(str(net_ratio(run, name, each, metric)) for each in others)]
        for name in crates(run)
        if any(costs := [net(run, name, each, metric) for each in compilers(run)])
    ]
    start_up = cells([gross(run, EMPTY, each, metric) for each in compilers(run)])
    ratios = [_ratio_heading(each, first) for each in others]
    table = [["start-up", *start_up, *[""] * len(others)], *rows]
    frame = pd.DataFrame(table, columns=["crate", *compilers(run), *ratios])
    name = metric.replace("total elapsed", "wall time").capitalize()
    tokens = run.facts(RustcFacts).tokens.get(APPEND)
    is_shown = APPEND in frame["crate"].tolist()
    notes = [f"Where no size is given, concatenation is of {tokens:,} tokens."] if is_shown else []
    if metric == "total elapsed" and frame[ratios].eq(MISSING).any(axis=None):
        notes.append("No change is given where, in some round, start-up took as long as the crate.")
    return Table(frame, f"{name}, net of start-up ({run.origin})", notes=notes) if rows else NOT_RUN


def wall_times_table(run: Run) -> Table:
    """Whole compiles, as in the study's table."""
    first, *others = compilers(run)
    rows = []
    for crate in distinct_crates(run):
        times = (median(gross(run, crate, each, "total elapsed")) for each in compilers(run))
        ratios = (wall_ratio(run, crate, each) for each in others)
        rows.append([crate, *(format_quantity(time, "s") for time in times), *map(str, ratios)])
    columns = ["crate", *compilers(run), *(_ratio_heading(each, first) for each in others)]
    caption = f"Wall time of the whole check, start-up included ({run.origin})"
    return Table(pd.DataFrame(rows, columns=columns), caption, notes=[WITHIN_ROUNDS])


def _ratio_heading(compiler: str, first: str) -> str:
    return f"{compiler.removeprefix('rustc ')} against {first.removeprefix('rustc ')}"


def ratios_chart(run: Run) -> Chart:
    rows = [
        (name, compiler, words, found.ratio, found.low, found.high, str(found))
        for metric, words in (("instructions", "instructions"), ("total elapsed", "wall time"))
        for name in distinct_crates(run)
        for compiler in compilers(run)[1:]
        for found in [net_ratio(run, name, compiler, metric)]
    ]
    return ratio_chart(
        pd.DataFrame(
            rows, columns=["crate", "compiler", "metric", "ratio", "low", "high", "in words"]
        ),
        label="crate",
        color="compiler",
        column="metric",
        title=f"Cost net of start-up, against {compilers(run)[0]} ({run.origin})",
        subtitle=[
            "Bars are 95% intervals. Instructions are counted once, and have none.",
            "A time too short to tell from start-up has no ratio.",
        ],
        axis_title=f"against {compilers(run)[0]}",
        kinds=[TIME, COUNT],
    )


def growth_chart(run: Run) -> Chart | Prose:
    table = growth(run)
    if table.empty:
        return NOT_RUN
    slopes = {name: growth_exponent(rows) for name, rows in table.groupby("compiler")}
    table = table.assign(
        compiler=[f"{name}: exponent {slopes[name]:.2f}" for name in table["compiler"]],
        millions=table["instructions"] / 1e6,
    )
    series, log = (
        alt.Scale(domain=in_order(table, "compiler")),
        alt.Scale(type="log", nice=False, padding=20),
    )
    base = alt.Chart().encode(
        x=alt.X("tokens:Q", scale=log, axis=alt.Axis(values=sorted(set(table["tokens"])))),
        y=alt.Y("millions:Q", scale=log, title="million instructions, net of start-up"),
        color=alt.Color("compiler:N", scale=series),
    )
    marks = base.mark_point(filled=True, size=60).encode(
        shape=alt.Shape("compiler:N", scale=series),
        tooltip=["compiler:N", "tokens:Q", alt.Tooltip("instructions:Q", format=",")],
    )
    return finish(
        [base.mark_line(), marks],
        table,
        title=f"Appending tokens one at a time ({run.origin})",
        subtitle=["On these log axes, a slope of 1 is linear and 2 is quadratic."],
        width=520,
        height=280,
    )


def function_differences(run: Run) -> list[Chart | Table | Prose]:
    """A chart and a table for each main crate, between the first two compilers."""
    first, second = compilers(run)[:2]
    shown: list[Chart | Table | Prose] = []
    for crate in (*TOPICS, REAL, OWN):
        changes = function_changes(run, crate, second).head(_FUNCTIONS_SHOWN)
        if len(changes):
            title = f"Largest changes by function: {crate} ({run.origin})"
            shown += [_changes_chart(changes, title, f"{second} less {first}")]
            shown += [_changes_table(changes, first, second)]
    return shown or [NOT_RUN]


def _changes_table(changes: pd.DataFrame, first: str, second: str) -> Table:
    cells = changes[["before", "after", "change"]].map(_millions)
    frame = pd.concat([changes["function"], cells], axis=1)
    note = f"A dash: not among the {FUNCTIONS_KEPT} largest there, so the change is at least this."
    return Table(
        frame.set_axis(["function", first, second, "change"], axis=1),
        notes=[note] if changes.isna().any(axis=None) else [],
    )


def _brief(function: str) -> str:
    """The end of a path says most about it."""
    is_short = len(function) <= _LABEL_LENGTH
    return function if is_short else f"\N{HORIZONTAL ELLIPSIS}{function[1 - _LABEL_LENGTH :]}"


def _changes_chart(changes: pd.DataFrame, title: str, subject: str) -> Chart:
    labels = [f"{place}. {_brief(name)}" for place, name in enumerate(changes["function"], 1)]
    table = pd.DataFrame({"label": labels, "value": changes["change"].to_numpy()})
    return bars_chart(table, "count", title=title, axis_title=f"instructions, {subject}")
