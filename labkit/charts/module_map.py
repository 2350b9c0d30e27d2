"""Modules as points, each above those that it imports."""

from collections.abc import Mapping, Sequence

import altair as alt
import pandas as pd

from labkit.charts.theme import INK, Chart, finish

KEPT = "not rebuilt"

_KEPT_COLOR = "#c8d1da"
_CROWD = 300
_MOST_NAMED_IN_A_ROW, _MOST_NAMED_ROWS = 6, 25


def module_map(
    nodes: pd.DataFrame,
    edges: Sequence[tuple[str, str]],
    colors: Mapping[str, str],
    *,
    title: str,
    subtitle: Sequence[str],
    width: int,
    column: str | None = None,
) -> Chart:
    """`nodes` has `module`, `level` and `cause`; its other columns show on pointing at one."""
    details = [name for name in nodes if name not in ("level", column)]
    places = nodes[["module", "level"]].drop_duplicates().sort_values("module")
    rows = places.groupby("level")["module"]
    places["x"] = ((rows.cumcount() + 0.5) / rows.transform("size")).round(4)
    lower = places.set_axis(["imported", "level2", "x2"], axis=1)
    lines = (
        pd.DataFrame(edges, columns=["module", "imported"], dtype=str).merge(places).merge(lower)
    )

    shown = {
        c: color for c, color in {**colors, KEPT: _KEPT_COLOR}.items() if c in set(nodes["cause"])
    }
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, 1]))
    levels = alt.Scale(domain=[-0.7, places["level"].max() + 0.7], nice=False)
    y = alt.Y("level:Q", axis=None, scale=levels)
    small, large = (18, 55) if len(places) <= _CROWD else (6, 22)
    size = alt.when(f"datum.cause == '{KEPT}'").then(alt.value(small)).otherwise(alt.value(large))
    layers = [
        alt.Chart(lines[["x", "level", "x2", "level2"]])
        .mark_rule(color="#57606a", strokeWidth=0.3, opacity=min(0.5, 100 / max(len(lines), 1)))
        .encode(x=x, y=y, x2="x2:Q", y2="level2:Q"),
        alt.Chart()
        .mark_circle(opacity=1)
        .encode(
            x=x,
            y=y,
            color=alt.Color("cause:N", scale=alt.Scale(domain=[*shown], range=[*shown.values()])),
            size=size,
            tooltip=[f"{name}:N" for name in details],
        ),
    ]
    if not column and rows.size().max() <= _MOST_NAMED_IN_A_ROW and len(rows) <= _MOST_NAMED_ROWS:
        names = alt.Chart().mark_text(align="left", dx=7, fontSize=10, color=INK, limit=55)
        layers.append(names.encode(x=x, y=y, text="name:N"))
        # A name that several modules have is followed by the file.
        places["name"] = places["module"].str.partition(" ")[0].str.split(".").str[-1]
    table = nodes.merge(places)
    height = 280 if column else int(min(max(26 * (places["level"].max() + 1), 120), 420))
    return finish(
        layers, table, title=title, subtitle=subtitle, width=width, height=height, column=column
    )
