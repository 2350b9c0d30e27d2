"""Every trial's own value, so that a reader sees the spread that the intervals come from."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from labkit.charts.series import series_scales
from labkit.charts.theme import INK, MOST_ROWS, PALETTE, Chart, finish, in_order, scaled
from labkit.charts.thinning import thin_each


def trials_chart(results: pd.DataFrame, *, title: str, subtitle: Sequence[str] = ()) -> Chart:
    """A dot per round and a tick at each variant's median, for one metric of one benchmark."""
    table, axis_title = _prepared(results, ["variant"])
    base = alt.Chart().encode(y=alt.Y("variant:N", sort=in_order(table, "variant"), title=None))
    layers = [
        base.mark_circle(size=45, opacity=0.5, color=PALETTE[0]).encode(
            x=alt.X("value:Q", title=axis_title, axis=alt.Axis(tickCount=6)),
            tooltip=[
                "variant:N",
                "round:O",
                alt.Tooltip("value:Q", title=axis_title, format=".4~r"),
            ],
        ),
        base.mark_tick(color=INK, thickness=2, size=16).encode(
            x=alt.X("max(median):Q", title=axis_title)
        ),
    ]
    return finish(
        layers,
        table,
        title=title,
        subtitle=subtitle,
        width=400,
        height=alt.Step(24),
        labels="variant",
    )


def sweep_chart(
    results: pd.DataFrame,
    *,
    x: str,
    x_title: str,
    color: str,
    title: str,
    subtitle: Sequence[str] = (),
    row: str | None = None,
    column: str | None = None,
) -> Chart:
    """One metric against a swept value: a dot per round, and a line through the medians."""
    keys = [key for key in (color, x, row, column) if key]
    table, axis_title = _prepared(results, keys)
    colors, shapes = series_scales(in_order(table, color))
    base = alt.Chart().encode(
        x=alt.X(f"{x}:O", sort=in_order(table, x), title=x_title, axis=alt.Axis(labelAngle=0)),
        color=alt.Color(f"{color}:N", scale=colors),
    )
    layers = [
        base.mark_line().encode(y=alt.Y("max(median):Q", title=axis_title)),
        base.mark_point(size=35, opacity=0.7).encode(
            y=alt.Y("value:Q", title=axis_title, axis=alt.Axis(tickCount=5)),
            shape=alt.Shape(f"{color}:N", scale=shapes),
            tooltip=[
                *(f"{key}:N" for key in [*keys, "round"]),
                alt.Tooltip("value:Q", title=axis_title, format=".4~r"),
            ],
        ),
    ]
    width = min(660 // max(table[column].nunique(), 1), 400) if column else 400
    return finish(
        layers,
        table,
        title=title,
        subtitle=subtitle,
        width=width,
        height=170,
        row=row,
        column=column,
        own_y_scales=True,
    )


def _prepared(results: pd.DataFrame, keys: list[str]) -> tuple[pd.DataFrame, str]:
    """Medians are taken before thinning, which favours the extremes."""
    metric, unit = results[["metric", "unit"]].iloc[0] if len(results) else ("no results", "")
    table = results[[*keys, "round"]].copy()
    table["value"], unit = scaled(results["value"].astype(float), str(unit))
    table["median"] = table.groupby(keys)["value"].transform("median")
    return thin_each(table, keys, "value", MOST_ROWS), f"{metric} ({unit})" if unit else str(metric)
