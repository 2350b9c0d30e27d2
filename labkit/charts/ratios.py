"""Ratios with their intervals, on a log axis around 1."""

import math
from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from labkit.charts.series import series_scales
from labkit.charts.theme import INK, Chart, finish, in_order
from labkit.units import format_ratio


def ratio_chart(
    table: pd.DataFrame,
    *,
    label: str,
    color: str,
    title: str,
    axis_title: str,
    subtitle: Sequence[str] = (),
    row: str | None = None,
    column: str | None = None,
    width: int = 400,
) -> Chart:
    """A point and bar for each row's `ratio`, `low` and `high`; faint where it has a `caveat`.

    Its tooltip has the column `in words`, if there is one.
    """
    keys = list(dict.fromkeys(key for key in (label, color, row, column) if key))
    table = table.assign(caveat=table.get("caveat", ""))
    table = table[np.isfinite(table["ratio"].astype(float)) & (table["ratio"] > 0)]
    readings = list(map(format_ratio, table["ratio"], table["low"], table["high"]))
    reading_title = "change" if "in words" in table else "ratio"
    table = table.assign(reading=table.get("in words", readings))
    table = table[[*keys, "ratio", "low", "high", "caveat", "reading"]]

    # An interval from very few rounds can be huge; it runs off the edge, not the points.
    points = [1.0, *table["ratio"]]
    ends = [*points, *table["low"].dropna(), *table["high"].dropna()]
    low, high = max(min(ends), min(points) / 2) / 1.05, min(max(ends), max(points) * 2) * 1.05
    scale = alt.Scale(type="log", domain=[low, high], nice=False, clamp=True)
    axis = alt.Axis(
        values=_ticks(low, high),
        format="~g",
        labelOverlap="greedy",
        labelSeparation=5,
        labelFlush=False,
    )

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
            alt.Tooltip("reading:N", title=reading_title),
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


def _ticks(low: float, high: float) -> list[float]:
    """The finest of a few round ladders whose labels have room, so that none is dropped."""
    ladders: list[Sequence[float]] = [
        [*np.arange(1, 2, 0.02), *np.arange(2, 10, 0.2)],
        [1, 1.05, 1.1, 1.15, 1.2, 1.3, 1.4, 1.5, 2, 3, 4, 5, 6, 7, 7.5, 8, 8.5, 9, 9.5],
        [1, 1.1, 1.2, 1.3, 1.5, 2, 3, 4, 5, 6, 7, 8, 9],
        [1, 1.2, 1.5, 2, 3, 4, 5, 6, 8],
        [1, 1.5, 2, 3, 5, 7],
        [1, 2, 5],
        [1],
    ]
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for ladder in ladders:
        ticks = [float(f"{step * 10.0**power:.3g}") for power in powers for step in ladder]
        ticks = [tick for tick in ticks if low <= tick <= high]
        if len(ticks) <= 9 and all(np.diff(np.log(ticks)) >= math.log(high / low) / 12):
            break
    return ticks
