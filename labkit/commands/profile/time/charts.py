"""The report's charts and tables of time."""

import pandas as pd

from labkit.charts.bars import bars_chart
from labkit.charts.flame import flame_chart
from labkit.charts.text import NOT_RUN
from labkit.commands.profile.section import ROWS_SHOWN, Exhibit, annotated, as_table
from labkit.commands.profile.series import series_of
from labkit.commands.profile.settings import TIME
from labkit.commands.profile.time.answer import costliest, costs_listing, time_changes
from labkit.commands.profile.time.facts import TimeProfile, time_of
from labkit.formats.views import shortened
from labkit.measure.run import Run

_BARS = 12


def time_exhibits(run: Run) -> list[Exhibit]:
    profile = run.derived(time_of)
    if not profile.time:
        return [NOT_RUN]
    if len(frames := series_of(run, TIME, "flame")):
        chart = flame_chart(frames, title=f"Time by cost-centre stack ({run.origin})")
    else:
        costs = costliest(profile, _BARS)
        bars = [(shortened(f"{each.name} {each.source}"), 100 * each.share) for each in costs]
        title = f"Share of the {profile.work_unit} ({run.origin})"
        chart = bars_chart(pd.DataFrame(bars, columns=["label", "value"]), "%", title=title)
    listed = as_table(costs_listing(profile, ROWS_SHOWN))
    return [chart, listed, *annotated(run, TIME, profile.work_unit, "{:.1%}".format)]


def time_change_exhibits(run: Run, earlier: TimeProfile) -> list[Exhibit]:
    listing = time_changes(earlier, run.derived(time_of))
    return [as_table(listing)] if listing.rows else []
