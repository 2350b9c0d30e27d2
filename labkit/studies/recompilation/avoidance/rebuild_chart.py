"""What each strategy rebuilds and why, drawn on the module graph."""

from collections.abc import Sequence

import pandas as pd

from labkit.charts.module_map import KEPT, module_map
from labkit.charts.theme import PALETTE, Chart
from labkit.haskell.module_graph import ModuleGraph

_COLORS = {
    "edited": PALETTE[6],
    "splice input changed": PALETTE[1],
    "import changed": PALETTE[0],
    "needs bytecode": PALETTE[2],
    "dependent file changed": PALETTE[3],
    "open in the editor": PALETTE[4],
    "not in the cache": PALETTE[5],
}


def rebuild_chart(
    graph: ModuleGraph, rebuilds: pd.DataFrame, strategies: Sequence[str], title: str
) -> Chart:
    """`rebuilds` has `strategy`, `module`, `cause` and `detail`."""
    places = pd.DataFrame(sorted(graph.levels.items()), columns=["module", "level"])
    reasons = rebuilds[["strategy", "module", "cause", "detail"]].drop_duplicates(
        ["strategy", "module"]
    )
    nodes = pd.DataFrame({"strategy": strategies}).merge(places, how="cross")
    nodes = nodes.merge(reasons, how="left").fillna({"cause": KEPT, "detail": ""})
    counts = (nodes["cause"] != KEPT).groupby(nodes["strategy"]).transform("sum")
    nodes["panel"] = nodes["strategy"] + ": " + counts.astype(str)
    edges = [(module, name) for module, names in graph.imports.items() for name in names]
    subtitle = ["Each module lies above those that it imports. Point at one to see what changed."]
    return module_map(
        nodes, edges, _COLORS, title=title, subtitle=subtitle, width=155, column="panel"
    )
