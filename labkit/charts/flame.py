"""A flame graph that zooms in on a frame when it is clicked."""

import zlib
from collections.abc import Sequence

import altair as alt
import pandas as pd

from labkit.charts.theme import Chart, finish

_ROW_PX, _MOST_DEPTH = 18, 60
_SHADES = ["#f6c177", "#f4a988", "#f9dc8f", "#e9b7c9", "#b9dcc0", "#a9cfe8"]
_ROLE_SHADES = {
    "your code": "#f6c177",
    "library": "#a9cfe8",
    "foreign call": "#b9dcc0",
    "collector": "#e9b7c9",
    "runtime": "#d5d0ea",
    "waiting": "#dcdfe3",
}
_CHANGE_SHADES = ["#6fb3e0", "#eceef0", "#f08a5d"]
_LABEL_COLOR = "#1b1b1b"  # in the dark theme too, since the shades stay
_HOW_TO = "Callers are above. Click a frame to zoom in, and the top one to go back."
_HOW_TO_READ_HOLDERS = (
    "Each box holds those below it. Click one to zoom in, and the top one to go back."
)
_HOW_TO_READ_CHANGES = (
    "Widths are of this run. Orange grew and blue shrank; what vanished is not drawn."
)


def flame_chart(frames: pd.DataFrame, *, title: str, subtitle: Sequence[str] = ()) -> Chart:
    """Each frame has a `depth`, a `name`, a `source`, and its `start` and `end` from 0 to 1.

    Frames are coloured by their `role` if they have one, and else by their module.
    """
    frames = _under_one_root(frames)
    if "role" in frames and frames["role"].isin(_ROLE_SHADES).all():
        return _drawn(frames, _by_role(frames), [], title, [_HOW_TO, *subtitle])
    modules = frames["name"].str.rpartition(".")[0]
    frames = frames.assign(shade=[zlib.crc32(each.encode()) % len(_SHADES) for each in modules])
    scale = alt.Scale(domain=list(range(len(_SHADES))), range=_SHADES)
    fill = alt.Fill("shade:N", scale=scale, legend=None)
    return _drawn(frames, fill, [], title, [_HOW_TO, *subtitle])


def holders_chart(boxes: pd.DataFrame, *, title: str) -> Chart:
    """A flame graph of a heap, whose frames all have a `role`."""
    return _drawn(boxes, _by_role(boxes), [], title, [_HOW_TO_READ_HOLDERS])


def _under_one_root(frames: pd.DataFrame) -> pd.DataFrame:
    """Only a click on a frame that spans them all leads back to the whole."""
    top = frames[frames["depth"] == 0]
    if len(top) <= 1:
        return frames
    root = {"depth": 0, "name": "all", "source": "", "role": "runtime", "start": 0.0, "end": 1.0}
    root |= {side: top[side].sum() for side in ("before", "after") if side in top}
    lower = frames.assign(depth=frames["depth"] + 1)
    return pd.concat([pd.DataFrame([root]).filter(frames.columns), lower], ignore_index=True)


def _by_role(frames: pd.DataFrame) -> alt.Fill:
    shades = {role: shade for role, shade in _ROLE_SHADES.items() if role in set(frames["role"])}
    return alt.Fill("role:N", scale=alt.Scale(domain=list(shades), range=list(shades.values())))


def flame_change_chart(frames: pd.DataFrame, unit: str, *, title: str) -> Chart:
    """The frames of the later profile, each with its amount `before` and `after`."""
    frames = _under_one_root(frames)
    frames = frames.assign(change=frames["after"] - frames["before"])
    largest = max(float(frames["change"].abs().max()), 1)
    scale = alt.Scale(domain=[-largest, 0, largest], range=_CHANGE_SHADES, interpolate="rgb")
    half = float(f"{largest / 2:.1g}")  # a label at either end would be cut off
    legend = alt.Legend(title=f"change in {unit}", gradientLength=240, values=[-half, 0, half])
    amounts = [
        alt.Tooltip(f"{side}:Q", format=",.0f", title=f"{unit} {side}")
        for side in ("before", "after")
    ]
    fill = alt.Fill("change:Q", scale=scale, legend=legend)
    return _drawn(frames, fill, amounts, title, [_HOW_TO, _HOW_TO_READ_CHANGES])


def _drawn(
    frames: pd.DataFrame,
    fill: alt.Fill,
    tooltips: Sequence[alt.Tooltip],
    title: str,
    subtitle: Sequence[str],
) -> Chart:
    notes = list(subtitle)
    if frames["depth"].max() >= _MOST_DEPTH:
        notes.append(f"Only the outer {_MOST_DEPTH} levels are drawn.")
    table = frames[(frames["depth"] < _MOST_DEPTH) & (frames["end"] > frames["start"])].round(6)
    table = table.assign(share=(table["end"] - table["start"]).round(6))
    levels = int(table["depth"].max()) + 1
    zoom = alt.selection_point(name="zoom", fields=["start", "end"], toggle=False)
    low, high = "(zoom.start ? zoom.start[0] : 0)", "(zoom.end ? zoom.end[0] : 1)"
    placed = (
        alt.Chart()
        .transform_calculate(
            left=f"clamp((datum.start - {low}) / ({high} - {low}), 0, 1)",
            right=f"clamp((datum.end - {low}) / ({high} - {low}), 0, 1)",
            below="datum.depth + 1",
        )
        .transform_filter("datum.right - datum.left > 0.0005")
        .encode(
            x=alt.X("left:Q", scale=alt.Scale(domain=[0, 1]), axis=None),
            y=alt.Y("depth:Q", scale=alt.Scale(domain=[levels, 0], nice=False), axis=None),
            tooltip=["name:N", "source:N", alt.Tooltip("share:Q", format=".2%"), *tooltips],
        )
    )
    boxes = placed.mark_rect(stroke="#ffffff", strokeWidth=0.5, cursor="pointer").encode(
        x2="right:Q", y2="below:Q", fill=fill
    )
    labels = (
        placed.transform_filter("datum.right - datum.left > 0.06")
        .mark_text(
            align="left",
            baseline="top",
            dx=3,
            dy=3,
            color=_LABEL_COLOR,
            cursor="pointer",
            limit=alt.expr("(datum.right - datum.left) * width - 6"),
        )
        .encode(text="name:N")
    )
    layers = [boxes.add_params(zoom), labels]
    return finish(layers, table, title=title, subtitle=notes, width=760, height=levels * _ROW_PX)
