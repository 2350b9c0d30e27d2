"""Diagnosed runs, as the command and the Python call give them."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from labkit.charts.text import aligned
from labkit.commands.read import tables
from labkit.commands.read.facts import ReadFacts
from labkit.commands.read.sources import Log, as_frame, record, require_none
from labkit.commands.read.suites import compare_suites
from labkit.formats.any_format import format_of
from labkit.formats.columns import Tables
from labkit.formats.reading import Reading
from labkit.formats.views import Listing
from labkit.lazy import pd
from labkit.measure.csv_files import read_table
from labkit.measure.results import CommandResult
from labkit.measure.run import Run

_MOST_RUNS_OF_A_FILE = 20
_WIDTH = 100
_ALL_ROWS = "The report of --out has them all."


@dataclass(frozen=True, kw_only=True)
class ReadResult(CommandResult):
    """`refusals` has a line on each file that could not be read."""

    logs: Sequence[Log]
    refusals: Sequence[str] = ()

    def text(self) -> str:
        files = groupby(self.logs, lambda log: log.file)
        has_findings = any(log.findings for log in self.logs)
        parts = [self.answer[0]] if has_findings else []
        parts += [part for _, logs in files for part in _file_texts(list(logs))]
        parts += [_listing_text(each.listing()) for each in compare_suites(self.logs)]
        return "\n\n".join(parts)

    def require_success(self) -> None:
        require_none(self.refusals)

    def as_json(self) -> object:
        return [record(log) | more for log, more in zip(self.logs, self._compared(), strict=True)]

    def table(self) -> pd.DataFrame:
        return as_frame(self.logs).join(pd.DataFrame(self._compared()))

    def _compared(self) -> list[dict[str, object]]:
        """For each log, how it differs from the first suite, if it is a later one."""
        found = {each.new.label: each.record() for each in compare_suites(self.logs)}
        return [found.get(log.label, {}) for log in self.logs]


def result_of(logs: Sequence[Log], refusals: Sequence[str] = ()) -> ReadResult:
    summaries = dict.fromkeys(finding.summary for log in logs for finding in log.findings)
    return ReadResult(answer=[*summaries, *tables.answer(logs)], logs=logs, refusals=refusals)


def _file_texts(logs: Sequence[Log]) -> list[str]:
    texts = list(map(_text, logs[:_MOST_RUNS_OF_A_FILE]))
    if rest := logs[_MOST_RUNS_OF_A_FILE:]:
        found = Counter(finding.id for log in rest for finding in log.findings)
        found["incomplete"] = sum(bool(log.reading.damage) for log in rest)
        counts = "".join(f"\n  {name}: {count:,}" for name, count in found.items() if count)
        texts.append(f"Runs not shown, which --json gives: {len(rest):,}.{counts}")
    return texts


def _listing_text(listing: Listing) -> str:
    rows, said = listing.rows[: listing.printed], list(listing.notes)
    if len(rows) < len(listing.rows):
        said.insert(
            0, f"These are the first {len(rows):,} of {len(listing.rows):,} rows. {_ALL_ROWS}"
        )
    notes = (textwrap.fill(note, _WIDTH, break_on_hyphens=False) for note in said)
    lines = [listing.caption, aligned([listing.columns, *rows]), *notes]
    return "\n".join(filter(None, lines))


def _text(log: Log) -> str:
    heading, *remarks = tables.description(log).paragraphs
    figures = aligned(tables.figures_listing([log]).rows)
    parts = ["\n".join([*remarks, *figures.splitlines()])]
    views = format_of(log.reading).show(log.reading)
    parts += [_listing_text(view) for view in views if isinstance(view, Listing)]
    for finding in log.findings:
        lines = (f"[{finding.id}] {finding.summary}", finding.evidence, finding.advice)
        parts.append("\n".join(map(_wrapped, lines, ("", "  ", "  "))))
    if not log.findings and format_of(log.reading).is_diagnosed:
        parts.append("No finding.")
    return f"{heading}\n" + textwrap.indent("\n\n".join(parts), "  ")


def _wrapped(text: str, indent: str) -> str:
    return textwrap.fill(
        text, _WIDTH, initial_indent=indent, subsequent_indent="  ", break_on_hyphens=False
    )


def logs_of(run: Run) -> list[Log]:
    return run.derived(_stored_logs)


def _stored_logs(run: Run) -> list[Log]:
    logs = []
    for stored in run.facts(ReadFacts).logs:
        kept = stored.reading
        tables = {
            name: read_table(run.series_file(file), kept.text_columns)
            for name, file in kept.tables.items()
        }
        fields = kept.model_dump(exclude={"tables", "text_columns"})
        reading = Reading(**fields, tables=Tables(**tables))
        logs.append(Log(stored.file, stored.label, reading, stored.findings))
    return logs


def conclude(run: Run) -> ReadResult:
    return result_of(logs_of(run))
