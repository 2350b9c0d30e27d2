"""Keep what failed commands printed out of a report and a site, since it may hold secrets."""

import csv
import io
import json
import re
from collections.abc import Iterator
from typing import Any

import nbformat
from bs4 import BeautifulSoup

from labkit.measure.records import FAILURE_COLUMN, WITHHELD, Trial
from labkit.measure.run import Run

_DIGEST = re.compile(r"\d+ bytes, sha256 [0-9a-f]+(?:, exit status \d+)?")
# pandas cuts a long cell, so a line is recognised by its beginning too.
_RECOGNISED_BY = 30
_SHORTEST_RECOGNISED = 4


def withheld(run: Run) -> Run:
    return run.withholding(without_output(run))


def without_output(run: Run) -> list[Trial]:
    """The run's trials, with no stderr, and nothing that a failure's reason would quote."""
    labels = {answer: f"output {number}" for number, answer in enumerate(_quoted(run), start=1)}
    return [
        trial.model_copy(
            update={
                "stderr": WITHHELD if trial.stderr else "",
                "reason": _own_words(trial.reason),
                "answer": labels.get(trial.answer or "", trial.answer),
            }
        )
        for plan in run.plans
        for trial in run.trials(plan)
    ]


def series_without_output(text: str) -> str:
    """The same for the CSV of a series."""
    header = text.partition("\n")[0].split(",")
    if FAILURE_COLUMN not in header:
        return text
    _, *rows = csv.reader(io.StringIO(text))
    place, kept = header.index(FAILURE_COLUMN), io.StringIO()
    for row in rows:
        row[place] = row[place] and WITHHELD
    csv.writer(kept, lineterminator="\n").writerows([header, *rows])
    return kept.getvalue()


def _own_words(reason: str) -> str:
    """A reason quotes a program after a colon, or on further lines."""
    if reason.startswith("could not start "):  # which quotes only the operating system
        return reason
    return re.split(r":\s|\n", reason, maxsplit=1)[0]


def _quoted(run: Run) -> list[str]:
    """The answers, if any differ. Each is then a program's output in a reason."""
    if not any(failure.status == "different answer" for failure in run.failed_trials):
        return []
    answers = (trial.answer for plan in run.plans for trial in run.trials(plan))
    return list(dict.fromkeys(each for each in answers if each and not _DIGEST.fullmatch(each)))


def withhold_from(document: Any, run: Run) -> None:
    """For a notebook that cannot be drawn again from trials `without_output`."""
    public = _squeezed(run.manifest.model_dump())
    lines = {_squeezed(line) for text in _printed(run) for line in text.splitlines()}
    parts = {part for line in lines for part in (line, line[:_RECOGNISED_BY])}
    secrets = [part for part in parts if len(part) >= _SHORTEST_RECOGNISED and part not in public]
    if not secrets and not run.failed_trials:
        return
    note = "An output is withheld, since it shows what a failed command printed."
    for cell in document.cells:
        for place, output in enumerate(cell.get("outputs", [])):
            data = dict(output.get("data", {}))
            if "stderr-cell" in data.get("text/html", ""):
                output.data = data = _without_stderr_cells(data["text/html"])
            page = BeautifulSoup(f"<div>{data.get('text/html', '')}</div>", "html.parser")
            shown = _squeezed([output, page.get_text()])
            if any(secret in shown for secret in secrets):
                cell.outputs[place] = nbformat.v4.new_output("display_data", {"text/plain": note})  # type: ignore[no-untyped-call]


def _printed(run: Run) -> Iterator[str]:
    for trial in (trial for plan in run.plans for trial in run.trials(plan)):
        for name in trial.series.values():
            with run.series_file(name).open(encoding="utf-8-sig") as file:
                if FAILURE_COLUMN in ((rows := csv.DictReader(file)).fieldnames or ()):
                    yield from (row[FAILURE_COLUMN] for row in rows)
    yield from _quoted(run)
    for failure in run.failed_trials:
        yield failure.stderr
        yield failure.reason.removeprefix(_own_words(failure.reason)).lstrip(":")


def _squeezed(value: object) -> str:
    """Letters and digits alone, which no escaping or wrapping of a text changes."""
    return re.sub(r"\\+(?:[nrt]|u00..|x..)|[\W_]", "", json.dumps(value, ensure_ascii=False))


def _without_stderr_cells(html: str) -> dict[str, str]:
    page = BeautifulSoup(html, "html.parser")
    for cell in page.select("td.stderr-cell pre"):
        cell.string = WITHHELD if cell.get_text() else ""
    return {"text/html": str(page), "text/plain": page.get_text(" ")}
