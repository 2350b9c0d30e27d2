"""A program's own marks, on a chart against time."""

import altair as alt
import pandas as pd

MOST_MARKS = 12

_LONGEST_TEXT, _LINE_PX = 30, 15


def mark_layers(marks: pd.DataFrame | None, time_field: str) -> list[alt.Chart]:
    """Each mark has a `total_elapsed_s` and a `text`. Events are drawn if none is a `marker`."""
    if marks is None or marks.empty:
        return []
    shown = (marks[marks["marker"]] if marks["marker"].any() else marks).head(MOST_MARKS)
    table = pd.DataFrame({time_field: shown["total_elapsed_s"], "text": shown["text"]})
    table["label"] = table["text"].str.slice(0, _LONGEST_TEXT)
    # Each label is level and has a line of its own, so marks at one moment stay apart.
    table["line_px"] = [_LINE_PX * place + 3 for place in range(len(table))]
    is_late = f"datum.{time_field} > (domain('x')[0] + domain('x')[1]) / 2"
    base = alt.Chart(table).encode(x=f"{time_field}:Q", tooltip=["text:N"])
    labels = base.mark_text(
        align=alt.expr(f"{is_late} ? 'right' : 'left'"),
        dx=alt.expr(f"{is_late} ? -4 : 4"),
        baseline="top",
        y=alt.expr("datum.line_px"),
    )
    return [base.mark_rule(strokeDash=[3, 3]), labels.encode(text="label:N")]
