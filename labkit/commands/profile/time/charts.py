"""The report's charts and tables of time."""

import pandas as pd

from labkit.charts.bars import bars_chart
from labkit.charts.flame import flame_change_chart, flame_chart
from labkit.charts.text import NOT_RUN, Table
from labkit.charts.theme import Chart
from labkit.commands.profile.section import ROWS_SHOWN, Exhibit, as_table
from labkit.commands.profile.series import series_of
from labkit.commands.profile.settings import TIME
from labkit.commands.profile.time import listings
from labkit.commands.profile.time.changes import change_listings, flame_changes
from labkit.commands.profile.time.facts import TICKS, TimeProfile, time_of
from labkit.formats.views import shortened
from labkit.measure.run import Run

_BARS = 12


def time_exhibits(run: Run) -> list[Exhibit]:
    profile = run.derived(time_of)
    if not profile.time:
        return [NOT_RUN]
    kinds = (listings.own_listing, listings.called_listing, listings.collector_listing)
    tables = [as_table(each) for kind in kinds if (each := kind(profile, ROWS_SHOWN)).rows]
    return [_chart(profile, run.origin), *tables, *_annotated(run, listings.unit_name(profile))]


def time_change_exhibits(run: Run, earlier: TimeProfile) -> list[Exhibit]:
    profile = run.derived(time_of)
    tables: list[Exhibit] = [as_table(each) for each in change_listings(earlier, profile)]
    if (frames := flame_changes(earlier, profile)).empty:
        return tables
    title = f"Time by stack, against the earlier profile ({run.origin})"
    return [flame_change_chart(frames, frames.attrs["unit"], title=title), *tables]


def _chart(profile: TimeProfile, origin: str) -> Chart:
    if frames := profile.stacked.flame:
        stack = "cost-centre stack" if profile.work_unit == TICKS else "stack"
        table = pd.DataFrame([each.model_dump() for each in frames])
        return flame_chart(table, title=f"Time by {stack} ({origin})")
    costs = listings.costliest(profile.time, _BARS)
    bars = [(shortened(f"{each.name} {each.source}"), 100 * each.share) for each in costs]
    title = f"Share of the {listings.unit_name(profile)} ({origin})"
    return bars_chart(pd.DataFrame(bars, columns=["label", "value"]), "%", title=title)


def _annotated(run: Run, unit: str) -> list[Table]:
    """The source of each file, with shares in its margin."""
    if (lines := series_of(run, TIME, "lines")).empty:
        return []
    lines = lines.rename(columns={"amount": unit, "text": "code"})
    names = (unit, "collector", "allocation")
    margins = [name for name in names if name in lines and lines[name].any()]
    lines[margins] = lines[margins].map(lambda share: f"{share:.1%}" if share else "")
    return [
        Table(rows[[*margins, "line", "code"]], f"{file}, by {unit}")
        for file, rows in lines.groupby("file", sort=False)
    ]
