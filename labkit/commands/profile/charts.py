"""The report's charts and tables."""

from collections.abc import Callable

import pandas as pd

from labkit.charts.bands import bands_over_time_chart
from labkit.charts.bars import bars_chart
from labkit.charts.flame import flame_chart
from labkit.charts.text import NOT_RUN, Prose, Table
from labkit.charts.theme import Chart
from labkit.commands.profile import listings
from labkit.commands.profile.facts import ProfileFacts, profiles_of, series_of
from labkit.commands.profile.settings import HEAP, TIME
from labkit.formats.views import Listing, shortened
from labkit.measure.run import Run
from labkit.units import format_bytes

Exhibit = Chart | Table | Prose

_ROWS, _BARS = 20, 12


def heap(run: Run) -> list[Exhibit]:
    if (bands := series_of(run, HEAP, "bands")).empty:
        return [NOT_RUN]
    marks = series_of(run, HEAP, "marks")
    title = f"The heap by source position ({run.origin})"
    subtitle = ["Each census stops the program, so the run is longer than it would be."]
    shown: list[Exhibit] = [
        bands_over_time_chart(bands, "time (s)", title=title, subtitle=subtitle, marks=marks),
        _table(listings.heap(run.derived(profiles_of), _ROWS)),
        *_annotated(run, HEAP, "bytes", format_bytes),
    ]
    if len(marks):
        rows = pd.DataFrame(
            {"at": marks["total_elapsed_s"].map("{:.3f} s".format), "text": marks["text"]}
        )
        shown.append(Table(rows, "The program's own messages"))
    return shown


def time(run: Run) -> list[Exhibit]:
    profiles = run.derived(profiles_of)
    if not profiles.time:
        return [NOT_RUN]
    if len(frames := series_of(run, TIME, "flame")):
        chart = flame_chart(frames, title=f"Time by cost-centre stack ({run.origin})")
    else:
        costs = listings.costliest(profiles, _BARS)
        bars = [(shortened(f"{each.name} {each.source}"), 100 * each.share) for each in costs]
        title = f"Share of the {profiles.work_unit} ({run.origin})"
        chart = bars_chart(pd.DataFrame(bars, columns=["label", "value"]), "%", title=title)
    listed = _table(listings.time(profiles, _ROWS))
    return [chart, listed, *_annotated(run, TIME, profiles.work_unit, "{:.1%}".format)]


def changes(run: Run) -> list[Exhibit]:
    earlier = run.facts(ProfileFacts).earlier
    if earlier is None:
        return [Prose(["After a fix, give this run's folder to `labkit profile --against`."])]
    found = [each for each in listings.changes(earlier, run.derived(profiles_of)) if each.rows]
    return [*map(_table, found)] or [Prose(["Nothing moved by as much as 0.5% of the whole."])]


def _table(listing: Listing) -> Table:
    frame = pd.DataFrame(list(listing.rows), columns=list(listing.columns))
    return Table(frame, listing.caption, listing.notes)


def _annotated(run: Run, part: str, heading: str, written: Callable[[float], str]) -> list[Table]:
    if (lines := series_of(run, part, "lines")).empty:
        return []
    lines[heading] = [written(amount) if amount else "" for amount in lines["amount"]]
    return [
        Table(
            rows.rename(columns={"text": "code"})[[heading, "line", "code"]],
            f"{file}, by {heading}",
        )
        for file, rows in lines.groupby("file", sort=False)
    ]
