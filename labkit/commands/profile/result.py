"""The answer, for a terminal, JSON and Python."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from labkit.charts.text import aligned
from labkit.commands.profile.facts import ProfileFacts, profiles_of
from labkit.commands.profile.fixing.answer import fixing_section
from labkit.commands.profile.fixing.facts import fixing_of
from labkit.commands.profile.memory.answer import memory_section
from labkit.commands.profile.section import Section
from labkit.commands.profile.series import Notes, notes_of
from labkit.commands.profile.settings import HEAP, TIME
from labkit.commands.profile.time.answer import time_section
from labkit.measure.results import CommandResult
from labkit.measure.run import Run

_WIDTH = 100
_COLUMNS = ("part", "source", "name", "text", "holds", "beside", "peak_bytes", "growing", "share")


@dataclass(frozen=True, kw_only=True)
class ProfileResult(CommandResult):
    sections: Sequence[Section]
    notes: Notes

    def text(self) -> str:
        listings = (each for section in self.sections for each in section.listings)
        printed = [aligned([each.columns, *each.rows]) for each in listings if each.rows]
        printed += [text for section in self.sections for text in section.verbatim]
        return "\n\n".join([*map(_filled, self.answer), *printed, *map(_filled, self.details)])

    def as_json(self) -> object:
        return self._tables() | {"partial": self.notes.partial, "methods": self.notes.methods}

    def table(self) -> pd.DataFrame:
        tables = self._tables()
        rows = [{"part": part, **row} for part in (HEAP, TIME) for row in tables.pop(part)]
        columns = dict.fromkeys([*_COLUMNS, *(column for row in rows for column in row)])
        table = pd.DataFrame(rows, columns=list(columns))
        table.attrs["partial"] = self.notes.partial
        table.attrs |= {name: pd.DataFrame(rows) for name, rows in tables.items()}
        return table

    def _tables(self) -> dict[str, Sequence[Mapping[str, object]]]:
        return {name: rows for each in self.sections for name, rows in each.tables.items()}


def _filled(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_on_hyphens=False, break_long_words=False)


def conclude(run: Run) -> ProfileResult:
    profiles, notes, earlier = profiles_of(run), notes_of(run), run.facts(ProfileFacts).earlier
    sections = [
        memory_section(profiles, earlier),
        fixing_section(run.derived(fixing_of), profiles),
        time_section(profiles, earlier),
    ]
    answer = [*notes.partial, *(text for each in sections for text in each.answer)]
    return ProfileResult(
        answer=list(filter(None, answer)) or ["No profile could be taken."],
        details=[*(text for each in sections for text in each.details), *notes.methods],
        sections=sections,
        notes=notes,
    )
