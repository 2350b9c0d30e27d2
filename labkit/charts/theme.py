"""One look for every chart, and the way charts reach a notebook without the network."""

import re
from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from labkit.charts import FONT, VEGA_LITE_MIME
from labkit.units import readable_unit

# Okabe and Ito's palette for colour-blind readers, with the pale yellow last.
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442"]
INK = "#24292f"

# Altair refuses 5,000 rows, and a page with more is slow.
MOST_ROWS = 4000

Chart = alt.TopLevelMixin

_LABEL_LINE = r"(.{1,72})(?:\s+|$)|(.{72})"
_LABEL_LINES = f"split(trim(replace(datum.label, /{_LABEL_LINE}/g, '$1$2\\n')), '\\n')"
_LINE_PX = 13

# A report's charts.js has the dark counterpart of each colour.
_CONFIG: dict[str, Any] = {
    "font": FONT,
    "background": "#ffffff",
    "padding": 7,
    "rule": {"color": INK},
    "text": {"color": INK},
    "view": {"stroke": "#d8dee4"},
    "range": {"category": PALETTE},
    "title": {
        "anchor": "start",
        "fontSize": 14,
        "color": INK,
        "subtitleColor": "#57606a",
        "subtitleFontSize": 12,
        "offset": 10,
    },
    "axis": {
        "gridColor": "#eaeef2",
        "domain": False,
        "tickColor": "#d8dee4",
        "labelFontSize": 11,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "labelLimit": 900,
        "labelColor": INK,
        "titleColor": INK,
    },
    "header": {"labelFontSize": 12, "labelFontWeight": "bold", "labelColor": INK, "title": None},
    "legend": {
        "orient": "top",
        "labelFontSize": 12,
        "labelLimit": 400,
        "labelColor": INK,
        "symbolBaseFillColor": INK,
        "title": None,
    },
}


def draw_offline() -> None:
    """Altair's own renderer loads scripts from the network."""
    alt.renderers.register("labkit", lambda spec, **_: mime_bundle(spec))
    alt.renderers.enable("labkit")


def mime_bundle(spec: dict[str, Any]) -> dict[str, Any]:
    # With a version 6 schema named, JupyterLab logs a warning for each chart.
    spec = {key: value for key, value in spec.items() if key != "$schema"}
    return {
        VEGA_LITE_MIME: spec,
        "text/plain": "A chart. JupyterLab draws it in a trusted notebook.",
    }


def in_order(table: pd.DataFrame, column: str) -> list[str]:
    """A column's values as the table has them, since Vega-Lite would sort them."""
    return list(dict.fromkeys(table[column]))


def scaled(values: "pd.Series[float]", unit: str) -> tuple["pd.Series[float]", str]:
    """`values` in the multiple of `unit` that suits the largest, and that multiple's name."""
    size, name = readable_unit(float(values.max()) if len(values) else 0, unit)
    return values / size, name


def finish(
    layers: Sequence[alt.Chart],
    table: pd.DataFrame,
    *,
    title: str,
    subtitle: Sequence[str],
    width: int,
    height: int | alt.Step,
    row: str | None = None,
    column: str | None = None,
    own_y_scales: bool = False,
    labels: str | None = None,
) -> Chart:
    """Stack `layers` over `table`, in a panel for each value of `row` and `column`, themed.

    `labels` is the column that names the rows of the y axis, if it has rows. Long ones wrap.
    """
    config = _CONFIG
    if table.empty:  # Vega would give it an infinite size
        layers = [alt.Chart().mark_text(color=INK).encode(text="note:N")]
        table, height = pd.DataFrame({"note": ["No trial gave these figures."]}), 30
        row = column = None
    elif labels and (lines := max(map(_line_count, table[labels].unique()))) > 1:
        offset = {"expr": f"(1 - length({_LABEL_LINES})) * {_LINE_PX / 2}"}
        config = config | {"axisYDiscrete": {"labelExpr": _LABEL_LINES, "labelOffset": offset}}
        least = _LINE_PX * lines + 8
        if isinstance(height, int):
            height = max(height, least * table[labels].nunique())
        else:
            height = alt.Step(max(height["step"], least))
    chart: Any = alt.layer(*layers, data=table).properties(width=width, height=height)
    facets: dict[str, Any] = {}
    if row:
        facets["row"] = alt.Row(f"{row}:N", sort=in_order(table, row))
    if column:
        facets["column"] = alt.Column(f"{column}:N", sort=in_order(table, column))
    if facets:
        chart = chart.facet(**facets, spacing={"row": 14, "column": 48})
        chart = chart.resolve_scale(y="independent") if own_y_scales else chart
    heading = alt.Title(title, subtitle=list(subtitle))
    themed: Chart = chart.properties(title=heading, usermeta={"labkit": True}).configure(**config)
    return themed


def _line_count(label: object) -> int:
    return len(re.findall(_LABEL_LINE, str(label)))
