"""Live heap against time."""

import altair as alt
import pandas as pd

from labkit.charts.marks import mark_layers
from labkit.charts.series import series_scales
from labkit.charts.theme import MOST_ROWS, Chart, finish, in_order, scaled
from labkit.charts.thinning import thin_each

HEAP_COLUMNS = ["total_elapsed_s", "live_bytes", "major"]

_EXACT_AT_MAJORS = "Marks are major collections, and exact. The line between is an upper bound."


def thin_heap(log: pd.DataFrame, most_rows: int, by: list[str] | None = None) -> pd.DataFrame:
    """Major collections are thinned apart from the others, so that the exact peak survives too."""
    log = log.reset_index(drop=True)
    return thin_each(log, [*(by or []), "major"], "live_bytes", most_rows).sort_index()


def heap_chart(
    log: pd.DataFrame,
    *,
    title: str,
    subtitle: str = _EXACT_AT_MAJORS,
    column: str | None = None,
    rules: pd.DataFrame | None = None,
    marks: pd.DataFrame | None = None,
) -> Chart:
    """A line per `variant` of a GC log. `rules` has a `variant` and a `total_elapsed_s` to mark."""
    keys = ["variant", column] if column else ["variant"]
    table = thin_heap(log.reindex(columns=keys + HEAP_COLUMNS), MOST_ROWS, keys)
    table["live"], unit = scaled(table.pop("live_bytes").astype(float), "bytes")
    table["rule"] = False
    if rules is not None:
        table = pd.concat([table, rules.assign(rule=True, major=False)], ignore_index=True)
    colors, shapes = series_scales(in_order(table, "variant"))
    # Toggled, so that a second click brings the other lines back.
    picked = alt.selection_point(name="picked", fields=["variant"], bind="legend", toggle="true")
    base = alt.Chart().encode(
        x=alt.X("total_elapsed_s:Q", title="elapsed time (s)", axis=alt.Axis(tickCount=6)),
        color=alt.Color("variant:N", scale=colors),
        opacity=alt.when(picked).then(alt.value(1)).otherwise(alt.value(0.12)),
    )
    live = alt.Y("live:Q", title=f"live heap ({unit})")
    layers = [
        # A legend is clickable only if the selection is on the first layer that has it.
        base.mark_line(strokeWidth=1.2)
        .transform_filter("!datum.rule")
        .encode(y=live)
        .add_params(picked),
        base.mark_point(filled=True, size=45)
        .transform_filter("datum.major")
        .encode(
            y=live,
            shape=alt.Shape("variant:N", scale=shapes),
            tooltip=[
                "variant:N",
                alt.Tooltip("total_elapsed_s:Q", title="elapsed (s)"),
                alt.Tooltip("live:Q", title=f"live ({unit})", format=".4~r"),
            ],
        ),
    ]
    if rules is not None:
        layers.append(base.mark_rule(strokeDash=[5, 4]).transform_filter("datum.rule"))
    layers += mark_layers(marks, "total_elapsed_s")
    width = 360 if column else 720
    notes = [subtitle, *_disturbance_notes(log, keys)]
    return finish(
        layers, table, title=title, subtitle=notes, width=width, height=230, column=column
    )


def _disturbance_notes(log: pd.DataFrame, keys: list[str]) -> list[str]:
    """A line is one trial, so a busy spell would pass for an effect of its variant."""
    if "disturbed" not in log:
        return []
    lines = log.loc[log["disturbed"], keys].drop_duplicates().itertuples(index=False)
    return [
        f"Other work on the machine or its host may have stretched {' on '.join(line)}."
        for line in lines
    ]
