"""What each strategy rebuilds and why, drawn on the module graph."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from labkit.charts.theme import PALETTE, Chart, finish
from labkit.haskell.module_graph import ModuleGraph

_KEPT = "not rebuilt"
_COLORS = {
    "edited": PALETTE[6],
    "splice input changed": PALETTE[1],
    "import changed": PALETTE[0],
    "needs bytecode": PALETTE[2],
    "dependent file changed": PALETTE[3],
    "open in the editor": PALETTE[4],
    "not in the cache": PALETTE[5],
    _KEPT: "#c8d1da",
}


def rebuild_chart(
    graph: ModuleGraph, rebuilds: pd.DataFrame, strategies: Sequence[str], title: str
) -> Chart:
    """`rebuilds` has `strategy`, `module`, `cause` and `detail`."""
    places = pd.DataFrame(sorted(graph.levels.items()), columns=["module", "level"])
    rows = places.groupby("level")["module"]
    places["x"] = ((rows.cumcount() + 0.5) / rows.transform("size")).round(3)
    imports = pd.DataFrame(
        [(module, name) for module, names in graph.imports.items() for name in names],
        columns=["module", "imported"],
    )
    lower = places.set_axis(["imported", "level2", "x2"], axis=1)
    edges = imports.merge(places).merge(lower)[["x", "level", "x2", "level2"]]

    reasons = rebuilds[["strategy", "module", "cause", "detail"]].drop_duplicates(
        ["strategy", "module"]
    )
    nodes = pd.DataFrame({"strategy": strategies}).merge(places, how="cross")
    nodes = nodes.merge(reasons, how="left").fillna({"cause": _KEPT, "detail": ""})
    counts = (nodes["cause"] != _KEPT).groupby(nodes["strategy"]).transform("sum")
    nodes["panel"] = nodes["strategy"] + ": " + counts.astype(str)

    causes = [cause for cause in _COLORS if cause in set(nodes["cause"])]
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, 1]))
    y = alt.Y(
        "level:Q",
        axis=None,
        scale=alt.Scale(domain=[-0.7, places["level"].max() + 0.7], nice=False),
    )
    layers = [
        alt.Chart(edges)
        .mark_rule(color="#57606a", strokeWidth=0.3, opacity=min(0.4, 100 / max(len(edges), 1)))
        .encode(x=x, y=y, x2="x2:Q", y2="level2:Q"),
        alt.Chart()
        .mark_circle(opacity=1)
        .encode(
            x=x,
            y=y,
            color=alt.Color(
                "cause:N", scale=alt.Scale(domain=causes, range=[_COLORS[c] for c in causes])
            ),
            size=alt.when(f"datum.cause == '{_KEPT}'").then(alt.value(18)).otherwise(alt.value(55)),
            tooltip=["module:N", "cause:N", "detail:N"],
        ),
    ]
    subtitle = ["Each module lies above those that it imports. Point at one to see what changed."]
    return finish(
        layers, nodes, title=title, subtitle=subtitle, width=155, height=280, column="panel"
    )
