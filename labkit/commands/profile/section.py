"""What one part of a profile adds to the answer, and to the report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from labkit.charts.text import Prose, Table
from labkit.charts.theme import Chart
from labkit.commands.profile.series import series_of
from labkit.formats.views import Listing
from labkit.measure.run import Run

Exhibit = Chart | Table | Prose

ROWS_PRINTED, ROWS_SHOWN, LONGEST_CELL = 5, 20, 60


@dataclass(frozen=True, kw_only=True)
class Section:
    """`answer` has paragraphs. `tables` has the rows of each list of the JSON, by its key.

    `verbatim` is printed after the listings, and never wrapped.
    """

    answer: Sequence[str] = ()
    listings: Sequence[Listing] = ()
    verbatim: Sequence[str] = ()
    details: Sequence[str] = ()
    tables: Mapping[str, Sequence[Mapping[str, object]]] = field(default_factory=dict)


def as_table(listing: Listing) -> Table:
    frame = pd.DataFrame(list(listing.rows), columns=list(listing.columns))
    return Table(frame, listing.caption, listing.notes)


def annotated(run: Run, part: str, heading: str, written: Callable[[float], str]) -> list[Table]:
    """The source of each file, with amounts in its margin."""
    if (lines := series_of(run, part, "lines")).empty:
        return []
    lines[heading] = [written(amount) if amount else "" for amount in lines["amount"]]
    files = sorted(lines.groupby("file"), key=lambda each: -each[1]["amount"].sum())
    return [
        Table(
            rows.rename(columns={"text": "code"})[[heading, "line", "code"]],
            f"{file}, by {heading}",
        )
        for file, rows in files
    ]
