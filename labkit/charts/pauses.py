"""The collector's pauses."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from labkit.charts.theme import Chart, finish, in_order, scaled

_KINDS = ["minor", "major", "non-moving sync"]


def pauses_chart(pauses: pd.DataFrame, *, title: str, subtitle: Sequence[str] = ()) -> Chart:
    """A point for each `pause_s`, at its `total_elapsed_s`, by its `kind`."""
    table = pauses[["total_elapsed_s", "kind"]].copy()
    table["pause"], unit = scaled(pauses["pause_s"], "s")
    kinds = alt.Scale(domain=[kind for kind in _KINDS if kind in {*_KINDS[:2], *table["kind"]}])
    points = (
        alt.Chart()
        .mark_point(filled=True, size=28, opacity=0.7)
        .encode(
            x=alt.X("total_elapsed_s:Q", title="elapsed time (s)", axis=alt.Axis(tickCount=6)),
            y=alt.Y("pause:Q", title=f"pause ({unit})", axis=alt.Axis(tickCount=5)),
            color=alt.Color("kind:N", scale=kinds),
            shape=alt.Shape("kind:N", scale=kinds),
            tooltip=["kind:N", alt.Tooltip("pause:Q", title=f"pause ({unit})", format=".3~r")],
        )
    )
    notes = ["Of many pauses, each stretch's longest and shortest are drawn.", *subtitle]
    return finish([points], table, title=title, subtitle=notes, width=720, height=180)


def percentiles_chart(percentiles: pd.DataFrame, *, title: str) -> Chart:
    """A line per `run` through its `pause_s` at each `percentile`."""
    table = percentiles[["run", "percentile"]].copy()
    table["pause"], unit = scaled(percentiles["pause_s"], "s")
    order = in_order(table, "percentile")
    lines = (
        alt.Chart()
        .mark_line(point=True)
        .encode(
            x=alt.X("percentile:O", sort=order, title=None, axis=alt.Axis(labelAngle=0)),
            y=alt.Y("pause:Q", title=f"pause ({unit})", axis=alt.Axis(tickCount=5)),
            color=alt.Color("run:N", sort=in_order(table, "run")),
            tooltip=["run:N", alt.Tooltip("pause:Q", title=f"pause ({unit})", format=".3~r")],
        )
    )
    return finish([lines], table, title=title, subtitle=[], width=400, height=180)
