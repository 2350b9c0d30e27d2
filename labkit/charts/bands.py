"""What a heap is made of."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from labkit.charts.theme import PALETTE, Chart, finish, in_order, scaled

OTHER = "other"

_BANDS_SHOWN = 7
_OTHER_COLOR = "#c5ccd3"


def bands_chart(
    table: pd.DataFrame, *, title: str, subtitle: Sequence[str] = (), column: str | None = None
) -> Chart:
    """A bar per `variant`, stacking the `live_bytes` of each large `band`, and of all others."""
    keys = ["variant", column] if column else ["variant"]
    named = table[table["band"] != OTHER].groupby("band")["live_bytes"].max()
    bands = [*named.nlargest(_BANDS_SHOWN).index, OTHER]
    table = table.assign(band=table["band"].where(table["band"].isin(bands), OTHER))
    table = table.groupby([*keys, "band"], sort=False)["live_bytes"].sum().reset_index()
    table["live"], unit = scaled(table.pop("live_bytes").astype(float), "bytes")
    table["place"] = table["band"].map(bands.index)
    colors = alt.Scale(domain=bands, range=[*PALETTE[: len(bands) - 1], _OTHER_COLOR])
    bars = (
        alt.Chart()
        .mark_bar(stroke="white", strokeWidth=0.5)
        .encode(
            y=alt.Y("variant:N", sort=in_order(table, "variant"), title=None),
            x=alt.X("live:Q", title=f"live heap ({unit})", axis=alt.Axis(tickCount=6)),
            color=alt.Color("band:N", scale=colors, legend=alt.Legend(columns=4)),
            order="place:Q",
            tooltip=["band:N", alt.Tooltip("live:Q", title=f"live ({unit})", format=".4~r")],
        )
    )
    width = 340 if column else 600
    return finish(
        [bars],
        table,
        title=title,
        subtitle=subtitle,
        width=width,
        height=alt.Step(24),
        column=column,
    )
