"""Put charts and tables into a widget, from any thread."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as widgets

from labkit.charts.text import Prose, Table
from labkit.charts.theme import Chart, mime_bundle


def fill(output: widgets.Output, charts: Iterable[Chart | Table | Prose]) -> None:
    output.outputs = tuple(
        {"output_type": "display_data", "data": _bundle(exhibit), "metadata": {}}
        for exhibit in charts
    )


def _bundle(exhibit: Chart | Table | Prose) -> dict[str, Any]:
    if isinstance(exhibit, Table | Prose):
        return {"text/html": exhibit._repr_html_(), "text/plain": repr(exhibit)}
    return mime_bundle(exhibit.to_dict())
