"""Reading logs as a run, whose folder keeps all that its report draws, and not the logs."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from labkit.commands.read.facts import ReadFacts, StoredLog, StoredReading
from labkit.commands.read.result import ReadResult, result_of
from labkit.commands.read.settings import InspectSettings
from labkit.commands.read.sources import Log, as_json, read_each, read_files, require_none
from labkit.files import Anonymiser, bundled
from labkit.formats.any_format import format_of
from labkit.measure.csv_files import csv_text
from labkit.measure.plans import Archive
from labkit.measure.run import Run
from labkit.measure.study import Study


def archive_of(logs: Sequence[Log]) -> Archive:
    from labkit.commands.read.digest import digests  # loads pandas and Altair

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


def make_plan(settings: InspectSettings) -> Archive:
    examples = sorted((bundled("data") / "examples").glob("*.log"), key=lambda path: path.stem)
    return archive_of(read_files(settings.files or examples))


class ReadStudy(Study[InspectSettings, ReadResult]):
    def perform(self, settings: InspectSettings) -> tuple[ReadResult, Run | None]:
        """The result has the logs whole. A run folder, made on request, has a digest."""
        logs, refusals = read_each(settings.files)
        if not logs:
            require_none(refusals)
        run = replace(self, plan=lambda _: archive_of(logs)).run(settings) if settings.out else None
        return result_of(logs, refusals), run
