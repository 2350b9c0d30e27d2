"""The report's charts and tables of memory."""

from dataclasses import replace

import pandas as pd

from labkit.charts.bands import bands_over_time_chart
from labkit.charts.flame import holders_chart
from labkit.charts.text import NOT_RUN, Table
from labkit.commands.profile.memory.answer import (
    holders_listing,
    memory_changes,
    sentence,
    sites_listing,
)
from labkit.commands.profile.memory.facts import Holder, MemoryProfile, memory_of
from labkit.commands.profile.section import ROWS_SHOWN, Exhibit, annotated, as_table
from labkit.commands.profile.series import series_of
from labkit.commands.profile.settings import HEAP
from labkit.measure.run import Run
from labkit.units import MISSING, format_bytes

_MOST_PATHS, _SMALLEST_PATH = 3, 0.1


def memory_exhibits(run: Run) -> list[Exhibit]:
    if (bands := series_of(run, HEAP, "bands")).empty:
        return [NOT_RUN]
    profile, marks = run.derived(memory_of), series_of(run, HEAP, "marks")
    sites = as_table(sites_listing(profile, ROWS_SHOWN))
    margins = annotated(run, HEAP, "bytes", format_bytes)
    if not profile.holders:
        title = f"The heap by who allocated it ({run.origin})"
        subtitle = ["Each census stops the program, so the run is longer than it would be."]
        chart = bands_over_time_chart(
            bands, "time (s)", title=title, subtitle=subtitle, marks=marks
        )
        return [chart, sites, *margins, *_messages(marks)]
    boxes, largest = series_of(run, HEAP, "boxes"), profile.holders[0].bytes
    traced = [each for each in profile.holders if each.bytes >= _SMALLEST_PATH * largest]
    return [
        holders_chart(boxes, title=f"Who holds what ({run.origin})"),
        as_table(holders_listing(profile, ROWS_SHOWN)),
        *map(_path, traced[:_MOST_PATHS]),
        *margins,
        bands_over_time_chart(
            bands,
            "the program's own CPU time, without the collector's (s)",
            title=f"The live heap by holder ({run.origin})",
            subtitle=["Each corner is a snapshot. What lies between two was not seen."],
            marks=marks,
        ),
        replace(sites, folded=True),
        *_sharing(profile),
        *_messages(marks),
    ]


def memory_change_exhibits(run: Run, earlier: MemoryProfile) -> list[Exhibit]:
    profile = run.derived(memory_of)
    if earlier.peak_bytes is None or profile.peak_bytes is None:
        return []
    listing = memory_changes(earlier, profile)
    return [as_table(listing)] if listing.rows else []


def _path(holder: Holder) -> Table:
    rows = [(step.name, step.source or MISSING) for step in holder.path]
    frame = pd.DataFrame(rows, columns=["from the root", "source"])
    return Table(frame, f"The path to {holder.name}", [f"{sentence(holder)} {holder.cure}"])


def _sharing(profile: MemoryProfile) -> list[Table]:
    rows = [
        (each.name, f"{each.closures:,}", format_bytes(each.bytes), format_bytes(each.saved_bytes))
        for each in profile.sharing
    ]
    frame = pd.DataFrame(rows, columns=["type", "closures", "size", "saved at least"])
    return [Table(frame, "What sharing equal small values would save", folded=True)] if rows else []


def _messages(marks: pd.DataFrame) -> list[Table]:
    if marks.empty:
        return []
    rows = {"at": marks["total_elapsed_s"].map("{:.3f} s".format), "text": marks["text"]}
    return [Table(pd.DataFrame(rows), "The program's own messages")]
