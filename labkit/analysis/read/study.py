"""Reading logs as a run, whose folder keeps all that its report draws, and not the logs."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from labkit.analysis.read.facts import ReadFacts, StoredLog, StoredReading
from labkit.analysis.read.result import ReadResult, result_of
from labkit.analysis.read.sources import Log, as_json, read_each, read_files, require_none
from labkit.files import Anonymiser, bundled
from labkit.formats.any_format import format_of
from labkit.formats.columns import Tables
from labkit.formats.reading import Reading
from labkit.measure.csv_files import csv_text, read_table
from labkit.measure.parameters import operand, option
from labkit.measure.plans import Archive
from labkit.measure.run import Run
from labkit.measure.settings import FolderSettings
from labkit.measure.study import Study
from labkit.measure.value_types import Items, Maybe, Text


class InspectSettings(FolderSettings):
    files: Items[Text] = operand(
        [], "the logs and profiles; - is standard input", metavar="FILE", many=True
    )
    out: Maybe[Text] = option(None, "a folder for a report with charts", metavar="DIR")


def archive_of(logs: Sequence[Log]) -> Archive:
    from labkit.analysis.read.digest import digests  # loads pandas and Altair

    stored, products = [], {}
    anonymous = Anonymiser()
    for number, (log, digested) in enumerate(zip(logs, digests(logs), strict=True), start=1):
        tables = digested.reading.tables
        files = {name: f"series/run-{number}.{name}.csv" for name in tables}
        for name, table in tables.items():
            products[files[name]] = anonymous(csv_text(table)).encode()
        for ending, text in format_of(log.reading).exports(log.reading).items():
            products[f"exports/run-{number}.{ending}"] = anonymous(text).encode()
        texts = (table.select_dtypes(exclude=["number", "bool"]) for table in tables.values())
        fields = vars(log.reading) | {
            "tables": files,
            "command": anonymous(log.reading.command),
            "notes": list(map(anonymous, log.reading.notes)),
            "text_columns": sorted({name for table in texts for name in table.columns}),
        }
        reading, findings = StoredReading.model_validate(fields), list(log.findings)
        stored.append(StoredLog(file=log.file, label=log.label, reading=reading, findings=findings))
    products["logs.json"] = anonymous(as_json(logs)).encode()
    contents = hashlib.sha256(b"".join(products.values())).hexdigest()
    return Archive(
        inputs={"what the files hold": contents},
        facts=ReadFacts(logs=stored),
        products=products,
    )


def archive(settings: InspectSettings) -> Archive:
    examples = sorted((bundled("data") / "examples").glob("*.log"), key=lambda path: path.stem)
    return archive_of(read_files(settings.files or examples))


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


class _Reading(Study[InspectSettings, ReadResult]):
    def perform(self, settings: InspectSettings) -> tuple[ReadResult, Run | None]:
        """The result has the logs whole. A run folder, made on request, has a digest."""
        logs, refusals = read_each(settings.files)
        if not logs:
            require_none(refusals)
        run = replace(self, plan=lambda _: archive_of(logs)).run(settings) if settings.out else None
        return result_of(logs, refusals), run


STUDY = _Reading("inspect", InspectSettings, archive, conclude)
