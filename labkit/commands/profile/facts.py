"""What a run folder keeps of its profiles, as records."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from labkit.commands.profile.settings import HEAP, TIME
from labkit.measure.csv_files import read_table
from labkit.measure.records import Facts
from labkit.measure.run import Run

_TEXT_COLUMNS = ("source", "name", "holds", "beside", "text", "band", "file")


class Holding(Facts, frozen=True):
    """What one place has on the heap. `beside` is what libraries allocate in step with it."""

    source: str
    name: str
    text: str
    holds: str
    beside: str
    peak_bytes: int
    growing: bool


class Cost(Facts, frozen=True):
    source: str
    name: str
    text: str
    share: float


class Profiles(Facts, frozen=True):
    """`work` is what the shares of time are shares of, counted in `work_unit`."""

    heap: list[Holding]
    peak_bytes: float | None
    time: list[Cost]
    work: float | None
    work_unit: str


class ProfileFacts(Facts, frozen=True):
    earlier: Profiles | None = None


@dataclass(frozen=True)
class Notes:
    """`partial` says why a profile falls short, and `methods` how each was taken."""

    partial: list[str]
    methods: list[str]


def notes_table(partial: Sequence[str], methods: Sequence[str]) -> pd.DataFrame:
    rows = [*((text, True) for text in partial), *((text, False) for text in methods)]
    return pd.DataFrame(rows, columns=["text", "is_partial"])


def series_of(run: Run, part: str, kind: str) -> pd.DataFrame:
    """Empty where that profile was not taken, or has no such table."""
    names = [trial.series[kind] for trial in run.trials(part) if kind in trial.series]
    return read_table(run.series_file(names[0]), _TEXT_COLUMNS) if names else pd.DataFrame()


def notes_of(run: Run) -> Notes:
    rows = [
        row for part in (HEAP, TIME) for row in series_of(run, part, "notes").to_dict("records")
    ]
    partial = [row["text"] for row in rows if row["is_partial"]]
    methods = dict.fromkeys(row["text"] for row in rows if row["text"] not in partial)
    return Notes(partial=partial, methods=list(methods))


def profiles_of(run: Run) -> Profiles:
    peaks = [value for trial in run.trials(HEAP) for value in trial.values.values()]
    works = [each for trial in run.trials(TIME) for each in trial.values.items()]
    unit, work = works[0] if works else ("", None)
    return Profiles(
        heap=list(map(Holding.model_validate, series_of(run, HEAP, "sites").to_dict("records"))),
        peak_bytes=peaks[0] if peaks else None,
        time=list(map(Cost.model_validate, series_of(run, TIME, "costs").to_dict("records"))),
        work=work,
        work_unit=unit,
    )
