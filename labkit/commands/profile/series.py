"""The tables and notes that a run folder keeps of each profile."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from labkit.commands.profile.settings import HEAP, TIME
from labkit.measure.csv_files import read_table
from labkit.measure.run import Run

_TEXT_COLUMNS = ("source", "name", "holds", "beside", "text", "band", "file")


@dataclass(frozen=True)
class Notes:
    """`partial` says why a profile falls short, and `methods` how each was taken."""

    partial: list[str]
    methods: list[str]


def notes_table(partial: Sequence[str], methods: Sequence[str]) -> pd.DataFrame:
    rows = [*((text, True) for text in partial), *((text, False) for text in methods)]
    return pd.DataFrame(rows, columns=["text", "is_partial"])


def series_of(run: Run, part: str, kind: str, texts: Sequence[str] = ()) -> pd.DataFrame:
    """Empty where that profile was not taken, or has no such table. `texts` are more columns."""
    names = [trial.series[kind] for trial in run.trials(part) if kind in trial.series]
    if not names:
        return pd.DataFrame()
    return read_table(run.series_file(names[0]), (*_TEXT_COLUMNS, *texts))


def notes_of(run: Run) -> Notes:
    rows = [
        row for part in (HEAP, TIME) for row in series_of(run, part, "notes").to_dict("records")
    ]
    partial = dict.fromkeys(row["text"] for row in rows if row["is_partial"])
    methods = dict.fromkeys(row["text"] for row in rows if row["text"] not in partial)
    return Notes(partial=list(partial), methods=list(methods))
