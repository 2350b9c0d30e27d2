"""Ratios with their intervals, on a log axis around 1."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from labkit.changes import format_change
from labkit.charts.change_axis import change_axis
from labkit.charts.series import series_scales
from labkit.charts.theme import INK, Chart, finish, in_order


def ratio_chart(
    table: pd.DataFrame,
    *,
    label: str,
    color: str,
    title: str,
    axis_title: str,
    kinds: Sequence[str],
    subtitle: Sequence[str] = (),
    row: str | None = None,
    column: str | None = None,
    width: int = 400,
) -> Chart:
    """A point and bar for each row's `ratio`, `low` and `high`; faint where it has a `caveat`.

    The axis is in the words of `kinds`. If those differ, a row needs its own `in words`.
    """
    keys = list(dict.fromkeys(key for key in (label, color, row, column) if key))
    table = table.assign(caveat=table.get("caveat", ""))
    table = table[np.isfinite(table["ratio"].astype(float)) & (table["ratio"] > 0)]
    if "in words" in table:
        readings = list(table["in words"])
    else:
        figures = zip(table["ratio"], table["low"], table["high"], strict=True)
        readings = [format_change(ratio, kinds[0], low, high) for ratio, low, high in figures]
    table = table.assign(reading=readings)
    table = table[[*keys, "ratio", "low", "high", "caveat", "reading"]]

    # An interval from very few rounds can be huge; it runs off the edge, not the points.
    points = [1.0, *table["ratio"]]
    ends = [*points, *table["low"].dropna(), *table["high"].dropna()]
    low, high = max(min(ends), min(points) / 2) / 1.05, min(max(ends), max(points) * 2) * 1.05
    scale = alt.Scale(type="log", domain=[low, high], nice=False, clamp=True)
    axis = change_axis(low, high, kinds)

    series = in_order(table, color)
    color_scale, shape_scale = series_scales(series)
    colors = alt.Color(f"{color}:N", scale=color_scale)
    between_rows = alt.Axis(grid=True, tickBand="extent")
    marks = alt.Chart().encode(
        y=alt.Y(f"{label}:N", sort=in_order(table, label), title=None, axis=between_rows),
        yOffset=alt.YOffset(f"{color}:N", scale=alt.Scale(domain=series)),
        opacity=alt.when("datum.caveat").then(alt.value(0.35)).otherwise(alt.value(1)),
        tooltip=[
            *(f"{key}:N" for key in keys),
            alt.Tooltip("reading:N", title="change"),
            *(["caveat:N"] if table["caveat"].any() else []),
        ],
    )
    x = alt.X("ratio:Q", scale=scale, axis=axis, title=axis_title)
    layers = [
        alt.Chart().mark_rule(color=INK, strokeWidth=0.7).encode(x=alt.datum(1)),
        marks.mark_rule(strokeWidth=2)
        .transform_filter("isValid(datum.low)")
        .encode(x=alt.X("low:Q", title=axis_title), x2="high:Q", color=colors),
        marks.mark_point(filled=True, size=55).encode(
            x=x, color=colors, shape=alt.Shape(f"{color}:N", scale=shape_scale)
        ),
    ]
    height = (10 * len(series) + 8) * max(table[label].nunique(), 1)
    return finish(
        layers,
        table,
        title=title,
        subtitle=subtitle,
        width=290 if column else width,
        height=height,
        labels=label,
        row=row,
        column=column,
    )
