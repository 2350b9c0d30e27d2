"""The trade between time, pauses and memory, over every setting that a search tried."""

import altair as alt
import numpy as np
import pandas as pd

from labkit.charts.text import Prose, Table
from labkit.charts.theme import INK, PALETTE, Chart, finish
from labkit.commands.tune.outcome import batches_before_confirmation
from labkit.commands.tune.ranking import DEFAULT
from labkit.commands.tune.result import conclude
from labkit.commands.tune.settings import ELAPSED, RSS, TuneSettings
from labkit.measure.run import Run
from labkit.running.pauses import LONGEST_PAUSE, P99_PAUSE, WHAT_PAUSES_ARE
from labkit.units import format_quantity

HINT = "These are estimates pooled from a few runs: a hint, and not a result."

_BEST = "best of the search"
_ROLES = {DEFAULT: PALETTE[1], _BEST: PALETTE[0], "other": "#9aa5b1"}
_MARGIN = 1.15


def _settings_tried(run: Run) -> pd.DataFrame:
    """The ranking, with each setting's `role`. Empty until the default has been measured."""
    result = run.derived(conclude)
    if result.ranking is None:
        return pd.DataFrame(columns=["flags", "time_ratio", "peak_rss_bytes", "pause_s"])
    table = result.ranking.table.rename_axis("flags").reset_index()
    roles = {result.outcome.candidate or result.ranking.names[0]: _BEST, DEFAULT: DEFAULT}
    return table.assign(role=table["flags"].map(roles).fillna("other"))


def trade_off_chart(run: Run) -> Chart | Prose:
    table, cap_bytes = _settings_tried(run), run.settings(TuneSettings).cap_bytes or 0
    table["cost"] = table["peak_rss_bytes"] / 2**20
    return _time_against(run, table, "memory", "peak RSS (MiB)", cap_bytes / 2**20)


def pauses_chart(run: Run) -> Chart | Prose:
    table, cap_ms = _settings_tried(run), run.settings(TuneSettings).pause_cap_ms or 0
    table["cost"] = 1000 * table["pause_s"]
    return _time_against(run, table[table["cost"] > 0], "pauses", "longest GC pause (ms)", cap_ms)


def _time_against(run: Run, table: pd.DataFrame, what: str, axis: str, cap: float) -> Chart | Prose:
    if table.empty:
        return Prose([])
    by_cost = table.sort_values("cost")["time_ratio"]
    table = table[["flags", "role", "runs", "cost", "time_ratio"]]
    table = table.assign(frontier=by_cost == by_cost.cummin())
    shown = [*table["cost"], cap] if cap else list(table["cost"])
    scale = alt.Scale(type="log", domain=[min(shown) / _MARGIN, max(shown) * _MARGIN], nice=False)
    time = f"{run.settings(TuneSettings).name_of(ELAPSED)} over the default's"
    base = alt.Chart().encode(
        x=alt.X("cost:Q", title=axis, scale=scale, axis=alt.Axis(format="~r")),
        y=alt.Y("time_ratio:Q", title=time).scale(zero=False, padding=16),
    )
    roles_scale = alt.Scale(domain=list(_ROLES), range=list(_ROLES.values()))
    layers = [
        base.mark_line(
            interpolate="step-after", color=_ROLES["other"], strokeWidth=1
        ).transform_filter("datum.frontier"),
        base.mark_point(filled=True, size=70, opacity=0.9).encode(
            color=alt.Color("role:N", scale=roles_scale),
            shape=alt.Shape("role:N", scale=alt.Scale(domain=list(_ROLES))),
            tooltip=[
                "flags:N",
                alt.Tooltip("time_ratio:Q", title=time, format=".2f"),
                alt.Tooltip("cost:Q", title=axis, format=".3~r"),
                "runs:Q",
            ],
        ),
        base.mark_text(align="left", dx=6, dy=-9, color=INK)
        .transform_filter("datum.role != 'other'")
        .encode(text="flags:N"),
    ]
    subtitle = [HINT, "The line joins the settings that none beats on both."]
    if cap:
        layers.append(alt.Chart().mark_rule(strokeDash=[5, 4]).encode(x=alt.datum(cap)))
        subtitle[1] += " The dashes are the cap."
    title = f"Time against {what}, for every setting tried ({run.origin})"
    return finish(layers, table, title=title, subtitle=subtitle, width=520, height=260)


def trade_off_table(run: Run) -> Table | Prose:
    """The default, the search's best, and each setting that none beats on all three."""
    table, settings = _settings_tried(run), run.settings(TuneSettings)
    if table.empty:
        return Prose([])
    costs = table[["time_ratio", "pause_s", "peak_rss_bytes"]].fillna(0).to_numpy()
    is_beaten = np.array([((costs <= row).all(1) & (costs < row).any(1)).any() for row in costs])
    table = table[(table["role"] != "other") | ~is_beaten].sort_values("time_ratio")
    results = run.results[run.results["benchmark"].isin(batches_before_confirmation(run))]
    medians = results.groupby(["metric", "variant"])["value"].median()
    columns = {"flags": list(table["flags"]), "runs": list(map(str, table["runs"]))}
    for metric in (ELAPSED, "total cpu", LONGEST_PAUSE, P99_PAUSE, RSS):
        if metric in medians:
            values, unit = (
                medians[metric].reindex(table["flags"]),
                run.manifest.metrics[metric].unit,
            )
            columns[settings.name_of(metric)] = [format_quantity(each, unit) for each in values]
    notes = [
        "The default, the search's best, and the settings that none seems to beat on time, pauses "
        "and memory together. Times from so few runs are a hint, and not a result.",
        WHAT_PAUSES_ARE
        if settings.load
        else "Pauses are the collector's, as `+RTS -s` gives them.",
    ]
    caption = f"Time, pauses and memory ({run.origin} medians of the search's runs)"
    return Table(pd.DataFrame(columns), caption, notes)
