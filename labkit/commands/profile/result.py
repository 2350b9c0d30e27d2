"""The answer, for a terminal, JSON and Python."""

import textwrap
from dataclasses import dataclass

import pandas as pd

from labkit.charts.text import aligned
from labkit.commands.profile import listings
from labkit.commands.profile.facts import (
    Holding,
    Notes,
    ProfileFacts,
    Profiles,
    notes_of,
    profiles_of,
)
from labkit.commands.profile.settings import HEAP, TIME
from labkit.commands.profile.sites import COMPILED_INTO, THUNKS
from labkit.measure.results import CommandResult
from labkit.measure.run import Run
from labkit.units import format_bytes, format_number

_WIDTH, _ROWS_PRINTED = 100, 5
_WORTH_NAMING = 0.01
_LAZY_LIBRARY = "Look for a lazy library function, such as those of Data.Map.Lazy."


@dataclass(frozen=True, kw_only=True)
class ProfileResult(CommandResult):
    profiles: Profiles
    earlier: Profiles | None
    notes: Notes

    def text(self) -> str:
        tables = [
            listings.heap(self.profiles, _ROWS_PRINTED),
            listings.time(self.profiles, _ROWS_PRINTED),
        ]
        if self.earlier:
            tables += listings.changes(self.earlier, self.profiles)
        printed = [aligned([table.columns, *table.rows]) for table in tables if table.rows]
        return "\n\n".join([*map(_filled, self.answer), *printed, *map(_filled, self.details)])

    def as_json(self) -> object:
        return {
            HEAP: [each.model_dump() for each in self.profiles.heap],
            TIME: [each.model_dump() for each in self.profiles.time],
            "partial": self.notes.partial,
            "methods": self.notes.methods,
        }

    def table(self) -> pd.DataFrame:
        rows = [{"part": HEAP} | each.model_dump() for each in self.profiles.heap]
        rows += [{"part": TIME} | each.model_dump() for each in self.profiles.time]
        table = pd.DataFrame(rows, columns=["part", *Holding.model_fields, "share"])
        table.attrs["partial"] = self.notes.partial
        return table


def _filled(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_on_hyphens=False, break_long_words=False)


def conclude(run: Run) -> ProfileResult:
    profiles, notes, earlier = profiles_of(run), notes_of(run), run.facts(ProfileFacts).earlier
    answer = [*notes.partial, _on_the_heap(profiles), _on_time(profiles)]
    if earlier:
        answer.append(_on_change(earlier, profiles))
    return ProfileResult(
        answer=list(filter(None, answer)) or ["No profile could be taken."],
        details=notes.methods,
        profiles=profiles,
        earlier=earlier,
        notes=notes,
    )


def _on_the_heap(profiles: Profiles) -> str:
    if not profiles.heap:
        return ""
    peak = format_bytes(profiles.peak_bytes or 0)
    if growing := next((each for each in profiles.heap if each.growing), None):
        leak = "That is a leak unless the program needs all of it later."
        return f"The heap grows to {peak}. Of that, {_holding(growing)} {leak}"
    largest = _holding(profiles.heap[0])
    return f"No part of the heap was seen to grow, and it peaks at {peak}. {largest}"


def _holding(site: Holding) -> str:
    size = format_bytes(site.peak_bytes)
    if not site.source:
        what = f"{site.holds} from {site.name}"
        sentence = f"{size} is {what}, and the profile cannot tell which line asked for it."
        return (
            f"{sentence} {_LAZY_LIBRARY}"
            if site.name.startswith(COMPILED_INTO) and site.holds.startswith(THUNKS)
            else sentence
        )
    beside = f" (and what follows them: {site.beside})" if site.beside else ""
    where = f"{site.source}, in {site.name}" + (f": “{site.text}”" if site.text else "")
    return f"{size} is {site.holds}{beside} from {where}."


def _on_time(profiles: Profiles) -> str:
    if not profiles.time:
        return ""
    first = profiles.time[0]
    spent = "instructions go" if profiles.work_unit == "instructions" else "time goes"
    sentence = f"{first.share:.0%} of the {spent} to {first.name}"
    if first.source:
        return f"{sentence}, at {first.source}."
    own = next((each for each in profiles.time if each.source), None)
    if own and own.share >= _WORTH_NAMING:
        return (
            f"{sentence}. Of your own lines, {own.source} in {own.name} has most: {own.share:.0%}."
        )
    return f"{sentence}."


def _on_change(before: Profiles, after: Profiles) -> str:
    parts = []
    if before.peak_bytes and after.peak_bytes:
        sizes = (format_bytes(each) for each in (before.peak_bytes, after.peak_bytes))
        parts.append("the peak went from {} to {}".format(*sizes))
    if before.work and after.work and before.work_unit == after.work_unit:
        parts.append(
            f"the {after.work_unit} to {format_number(after.work / before.work)} times as many"
        )
    if not parts:
        return "The earlier run has no profile of the same kind to compare."
    return f"Against the earlier profile, in one run of each, {' and '.join(parts)}."
