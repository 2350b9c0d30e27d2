"""Each metric over the commits of a range, with its steps and the commits that do not work."""

import math

import altair as alt
import pandas as pd

from labkit.changes import format_change
from labkit.charts.theme import INK, PALETTE, Chart, finish
from labkit.commands.bench.facts import History
from labkit.commands.bench.result import BenchResult

_MOST_PANELS = 12
_ROOM_FOR_LABEL = 18  # pixels above the highest dot


def history_chart(result: BenchResult, history: History, origin: str) -> Chart:
    place = alt.X(
        "place:Q",
        title="commits since the start of the range",
        scale=alt.Scale(domain=[0, len(history.names) - 1], nice=False, padding=14),
        axis=alt.Axis(tickMinStep=1, format="d", grid=False),
    )
    base = alt.Chart().encode(x=place, tooltip=["variant:N", "subject:N", "reading:N"])
    percent = alt.Y(
        "percent:Q",
        title="change, %",
        scale=alt.Scale(padding=_ROOM_FOR_LABEL),
        axis=alt.Axis(tickCount=3),
    )
    measured = base.transform_filter("isValid(datum.percent)")
    stepped = base.transform_filter("datum.step")
    layers = [
        stepped.mark_rule(color=PALETTE[1]),
        stepped.mark_text(color=PALETTE[1], align="right", baseline="top", dx=-4, dy=3).encode(
            y=alt.value(0), text="step:N"
        ),
        base.transform_filter("datum.failed").mark_rule(color=INK, strokeDash=[2, 3]),
        measured.mark_line(interpolate="step-after", color=PALETTE[5]).encode(y=percent),
        base.transform_filter("isValid(datum.low)")
        .mark_rule(color=PALETTE[0])
        .encode(y=alt.Y("low:Q", title="change, %"), y2="high:Q"),
        measured.mark_point(filled=True, opacity=1, color=PALETTE[0]).encode(y=percent),
    ]
    return finish(
        layers,
        _points(result, history),
        title=f"Each metric over {history.title} ({origin})",
        subtitle=[
            "A dot per commit that was built, against the baseline. Lower is better.",
            "An orange line is a step; a dotted one is a commit that does not work.",
        ],
        width=560,
        height=96,
        row="metric",
        own_y_scales=True,
    )


def _points(result: BenchResult, history: History) -> pd.DataFrame:
    """Metrics that stepped come first, and counts before times."""
    steps = {(step.newer.name, step.figure): step.change.ratio for step in result.steps}
    stepped = {figure for _, figure in steps}
    figures = sorted(result.figures, key=lambda f: (f not in stepped, f.metric != "allocated"))
    rows = []
    for figure in figures[:_MOST_PANELS]:
        for outcome in (each for each in result.outcomes if each.name in history.names):
            step = steps.get((outcome.name, figure))
            row = {
                "metric": str(figure),
                "place": history.names.index(outcome.name),
                "variant": outcome.name,
                "subject": outcome.candidate.subject,
                "failed": bool(outcome.failure),
                "reading": outcome.failure,
                "step": "" if step is None else format_change(step, figure.kind),
            }
            if found := outcome.figures.get(figure):
                change = found.change
                ratios = (change.ratio, change.low, change.high) if change else (1, 1, 1)
                for key, ratio in zip(("percent", "low", "high"), ratios, strict=True):
                    row[key] = 100 * (ratio - 1) if math.isfinite(ratio) else None
                row["reading"] = str(change) if change else "the baseline"
            rows.append(row)
    table = pd.DataFrame(rows)
    if "percent" not in table:
        return pd.DataFrame()
    return table[table.groupby("metric")["percent"].transform("count") > 1]
