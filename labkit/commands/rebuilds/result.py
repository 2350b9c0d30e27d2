"""What each edit rebuilt and what helps, for the terminal, JSON, Python and the notebook alike."""

import textwrap
from dataclasses import dataclass

import pandas as pd

from labkit.charts.text import Table, plain_table, printable
from labkit.commands.rebuilds.advice import Advice, advice_of
from labkit.commands.rebuilds.block import Block, block_of, fallbacks_table
from labkit.commands.rebuilds.editing import BLANK_LINE
from labkit.commands.rebuilds.facts import (
    AS_IT_IS,
    CONFIRMATION,
    ELAPSED,
    FIRST_BUILD,
    OPTIMISATION,
    RebuildsFacts,
)
from labkit.commands.rebuilds.phases import parallel_sentence, phases_table
from labkit.commands.rebuilds.settings import RebuildsSettings
from labkit.commands.rebuilds.spread import COMMIT, IMPORT, OTHER, Spread, spreads
from labkit.commands.rebuilds.survey import Survey, survey_of
from labkit.commands.rebuilds.wait_tables import wait_sentence, wait_table
from labkit.measure.results import CommandResult
from labkit.measure.run import Run
from labkit.units import counted, format_seconds

MOST_EDITS_SHOWN = 6

_MODULES_PRINTED, _SLOW_MODULES_PRINTED, _WIDTH = 20, 5, 100
_COLUMNS = ["edit", "kind", "module", "reason", "seconds", "chain"]
_EDIT_PHRASES = {
    "comment": "A comment in",
    "body": "An edit to a body in",
    "export": "A new export in",
    BLANK_LINE: "A blank line in",
    "patch": "The patch",
    COMMIT: "Commit",
}


@dataclass(frozen=True, kw_only=True)
class RebuildsResult(CommandResult):
    """`edits` are those that built, or every commit. `advice` is None if it was turned off."""

    survey: Survey
    edits: list[Spread]
    advice: list[Advice] | None
    commits: dict[str, int]
    block: Block | None = None
    fallbacks: Table | None = None

    @property
    def is_of_commits(self) -> bool:
        return any(each.kind == COMMIT for each in self.edits)

    @property
    def detailed(self) -> list[Spread]:
        """Every edit, or the slowest commits."""
        if not self.is_of_commits:
            return self.edits
        return _slowest([each for each in self.edits if len(each.rebuilt)])

    def text(self) -> str:
        parts = ["\n".join(self.answer)]
        parts += [_printed(commits_table(self.edits))] if self.is_of_commits else []
        for table in map(reasons_table, self.detailed):
            parts.append("\n".join(repr(table).split("\n")[: _MODULES_PRINTED + 2]))
        if phases := phases_table(self.survey, _SLOW_MODULES_PRINTED):
            parts.append(_printed(phases))
        parts += map(_printed, filter(None, [wait_table(self.detailed), self.fallbacks]))
        parts.append("\n".join(self.details))
        if self.block and self.block.text:
            parts.append(f"To paste:\n{self.block.text}")
        return printable("\n\n".join(filter(None, parts)))

    def as_json(self) -> object:
        return list(map(_record, self.edits))

    def table(self) -> pd.DataFrame:
        """A row per edit and rebuilt module."""
        if not self.edits:
            return pd.DataFrame(columns=_COLUMNS)
        tables = [
            each.rebuilt.reset_index().assign(edit=each.edit, kind=each.kind, chain=each.chains())
            for each in self.edits
        ]
        return pd.concat(tables, ignore_index=True)[_COLUMNS]


def _record(each: Spread) -> dict[str, object]:
    record: dict[str, object] = {
        "edit": each.edit,
        "kind": each.kind,
        "rebuilt": each.rebuilt[["reason", "seconds"]].reset_index().to_dict("records"),
    }
    record["parts"] = each.parts.to_dict("records")
    if each.kind == COMMIT:
        elapsed_s = None if each.failure else each.elapsed_s
        record |= {"subject": each.subject, "elapsed_s": elapsed_s, "failure": each.failure or None}
    return record


def _printed(table: Table) -> str:
    notes = (textwrap.fill(note, _WIDTH, break_on_hyphens=False) for note in table.notes)
    return "\n".join([table.caption, plain_table(table.frame), *notes])


def _slowest(edits: list[Spread]) -> list[Spread]:
    return sorted(edits, key=lambda each: -each.elapsed_s)[:MOST_EDITS_SHOWN]


def _first_error(failure: str) -> str:
    """The line that says where, and the one that says what."""
    lines = failure.split("\n")
    start = next((place for place, line in enumerate(lines) if "error" in line.lower()), 0)
    return textwrap.shorten(" ".join(lines[start : start + 2]), 3 * _WIDTH)


def commits_table(commits: list[Spread]) -> Table:
    rows, notes = [], []
    for each in commits:
        if each.failure:
            rows.append([each.name, "", "", "does not build"])
            said = _first_error(each.failure)
            notes.append(f"{each.edit[:7]} does not build: {said}")
        else:
            counts = (f"{count:,}" for count in (len(each.rebuilt), each.for_splices))
            rows.append([each.name, *counts, format_seconds(each.elapsed_s)])
    columns = ["commit", "rebuilt", "for splices", "whole build"]
    return Table(pd.DataFrame(rows, columns=columns), "Each commit, oldest first", notes)


def reasons_table(each: Spread, *, folded: bool = False) -> Table:
    shown = {
        "module": each.rebuilt.index,
        "GHC's reason": each.rebuilt["reason"].replace("", "(none given)"),
        "time": each.rebuilt["seconds"].map(format_seconds),
        "chain from the edit": each.chains(),
    }
    caption = f"{each.label}: {counted(len(each.rebuilt), 'module')} rebuilt"
    return Table(pd.DataFrame(shown), caption, folded=folded)


def conclude(run: Run) -> RebuildsResult:
    survey = survey_of(run)
    edits, advice = spreads(run, survey), advice_of(run)
    answer, block = ["The run is unfinished. Repeat its command."], None
    details: list[str] = []
    if not run.manifest.searching:
        answer = []
        if commits := [each for each in edits if each.kind == COMMIT]:
            answer.append(_history_sentence(commits))
        answer += map(_edit_sentence, _slowest([each for each in edits if len(each.rebuilt)]))
        details += filter(None, [parallel_sentence(survey)])
        tried = (each for each in advice if each.benchmark != CONFIRMATION)
        details += [each.sentence(way) for each in tried for way in each.others]
        block = block_of(run, advice)
        if block:
            answer.insert(0 if block.text else len(answer), block.sentence)
        answer.append(_first_build_sentence(run, survey))
    return RebuildsResult(
        answer=answer,
        details=details,
        survey=survey,
        edits=edits,
        advice=advice if run.settings(RebuildsSettings).advice else None,
        commits=run.facts(RebuildsFacts).commits,
        block=block,
        fallbacks=fallbacks_table(run),
    )


def _first_build_sentence(run: Run, survey: Survey) -> str:
    level = run.median(FIRST_BUILD, AS_IT_IS, OPTIMISATION)
    return (
        f"{counted(len(survey.modules), 'module')}, {len(survey.splicing):,} of them with splices, "
        f"build in {run.median_text(FIRST_BUILD, AS_IT_IS, ELAPSED)} with GHC "
        f"{run.facts(RebuildsFacts).ghc} at -O{level:.0f}."
    )


def _history_sentence(commits: list[Spread]) -> str:
    modules = counted(sum(len(each.rebuilt) for each in commits), "module")
    sentence = (
        f"Replaying {counted(len(commits), 'commit')} takes "
        f"{format_seconds(sum(each.elapsed_s for each in commits))}. That rebuilds {modules}, "
        f"{sum(each.for_splices for each in commits):,} of them for splices."
    )
    if failed := sum(bool(each.failure) for each in commits):
        sentence += f" That leaves out {counted(failed, 'commit')} that did not build."
    return sentence


def _edit_sentence(each: Spread) -> str:
    name = each.edit[:7] if each.kind == COMMIT else each.edit
    sentence = (
        f"{_EDIT_PHRASES[each.kind]} {name} rebuilds {counted(len(each.rebuilt), 'module')} "
        f"in {format_seconds(each.elapsed_s)}"
    )
    sentence += f". Splices account for {each.for_splices:,} of them." if each.for_splices else "."
    if each.kind == "body" and (each.rebuilt["cause"] == IMPORT).any():
        sentence += " No type changed, but GHC exposes some of that body to importers."
    others = each.rebuilt["reason"][each.rebuilt["cause"] == OTHER]
    if len(others):
        usual = others.mode().iloc[0] or "none given"
        sentence += f" For {len(others):,}, the reason names no module, as in “{usual}”."
    return sentence + wait_sentence(each)
