"""Each server's medians, and how they stand to the first server's."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from labkit.charts.text import aligned
from labkit.commands.ide.facts import COLD_START, WARM_START, IdeFacts
from labkit.lsp.metrics import LOAD, PER_EDIT
from labkit.lsp.sets import REQUESTS, SET_2
from labkit.measure.results import CommandResult
from labkit.measure.run import Run
from labkit.measure.stats import FEWEST_ROUNDS
from labkit.measure.wording import interval_sentence
from labkit.units import MISSING

NO_SERVER = (
    "No language server was named, so nothing was measured. labkit installs none: set `servers` "
    "to the commands of yours, such as haskell-language-server-9.6.7."
)

_SPLICES_CHECKED = "splice modules checked"
_EDITS = {
    "literal": "changes a literal that nothing uses in",
    "comment": "changes a comment in",
    "body": "changes the body of a function in",
    "export": "adds an export to",
    "white space": "adds white space to",
}
_COLUMNS = ["benchmark", "start", "server", "metric", "value", "unit"]
_COMPARISON_COLUMNS = ["ratio", "low", "high", "verdict"]


class Figure(NamedTuple):
    title: str
    benchmark: str
    metric: str


@dataclass(frozen=True, kw_only=True)
class IdeResult(CommandResult):
    """`overview` is a table with its head. `records` has a median for each metric that exists."""

    overview: list[list[str]]
    notes: list[str]
    facts: IdeFacts
    records: list[dict[str, object]]

    def text(self) -> str:
        return "\n\n".join(["\n".join(self.answer), aligned(self.overview), "\n".join(self.notes)])

    def as_json(self) -> dict[str, object]:
        results = [
            {key: None if _is_not_finite(value) else value for key, value in record.items()}
            for record in self.records
        ]
        return {"servers": [each.model_dump() for each in self.facts.servers], "results": results}

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.records, columns=[*_COLUMNS, *_COMPARISON_COLUMNS])


def conclude(run: Run) -> IdeResult:
    facts = run.facts(IdeFacts)
    labels = [server.label for server in facts.servers]
    figures = list(_main_figures(run))
    overview = [["figure", *labels]]
    overview += [[each.title, *(_cell(run, each, label) for label in labels)] for each in figures]
    answer = [text for label in labels[1:] if (text := _compare(run, label, labels[0]))]
    answer += [_describe(run, label) for label in labels]
    return IdeResult(
        answer=answer or [NO_SERVER],
        overview=overview,
        notes=list(_notes(run, facts)),
        facts=facts,
        records=list(_records(run)),
    )


def edit_benchmark(run: Run) -> str | None:
    """Set 1, or else the first of Set 2."""
    return next((name for name in run.plans if name not in (COLD_START, WARM_START)), None)


def _main_figures(run: Run) -> Iterator[Figure]:
    if COLD_START in run.plans:
        yield Figure("start-up, cold cache", COLD_START, LOAD)
    if WARM_START in run.plans:
        yield Figure("start-up, warm cache", WARM_START, LOAD)
        yield Figure("rebuilds at a warm start", WARM_START, "GHC rebuilds")
    if edits := edit_benchmark(run):
        yield Figure("edit to idle", edits, PER_EDIT)
        yield Figure("rebuilds per edit", edits, "rebuilds per edit")
    for request, name in zip(REQUESTS, SET_2, strict=True):
        if name in run.plans:
            yield Figure(f"{request}, after an edit", name, "average time per response")
    if session := edits or next(iter(run.plans), None):
        for metric in ("max residency", "residency samples", "peak RSS"):
            yield Figure(metric, session, metric)
        if (project := run.facts(IdeFacts).project) and project.shape:
            yield Figure(_SPLICES_CHECKED, session, _SPLICES_CHECKED)


def _cell(run: Run, figure: Figure, label: str) -> str:
    if not run.values(figure.benchmark, label, LOAD) and _has_failed(run, figure.benchmark, label):
        return "failed"
    return run.median_text(figure.benchmark, label, figure.metric)


def _has_failed(run: Run, benchmark: str, label: str) -> bool:
    return any((each.benchmark, each.variant) == (benchmark, label) for each in run.failed_trials)


def _describe(run: Run, label: str) -> str:
    edits = edit_benchmark(run) or ""
    phrases = [
        ("starts in {} on an empty cache", COLD_START, LOAD),
        ("starts in {} on a warm cache", WARM_START, LOAD),
        ("is idle {} after an edit", edits, PER_EDIT),
    ]
    known = [
        phrase.format(run.median_text(benchmark, label, metric))
        for phrase, benchmark, metric in phrases
        if run.values(benchmark, label, metric)
    ]
    sentences = [f"“{label}” {', and '.join(known[:2])}."] if known else []
    sentences += [f"It {each}." for each in known[2:]]
    if failed := [each for each in run.failed_trials if each.variant == label]:
        cause = failed[0].reason.partition(": ")[0]  # the rest is what the server said
        sentences.append(f"“{label}” failed in {failed[0].benchmark}: {cause}.")
    return " ".join(sentences) or f"“{label}” has not been timed yet."


def _compare(run: Run, label: str, first: str) -> str:
    edits = edit_benchmark(run)
    what, benchmark, metric = (
        ("an edit", edits, PER_EDIT) if edits else ("a start", WARM_START, LOAD)
    )
    found = run.compare(benchmark, label, metric)
    if not found.rounds:
        return ""
    if not found.has_interval:
        return f"Cannot tell “{label}” from “{first}”: that takes {FEWEST_ROUNDS} rounds."
    if found.direction == 0:
        return f"For {what}, cannot tell “{label}” from “{first}”. {interval_sentence(found)}"
    said = f"For {what}, the server “{label}” is {found.estimate} as “{first}”."
    return f"{said} {interval_sentence(found)}".rstrip()


def _notes(run: Run, facts: IdeFacts) -> Iterator[str]:
    yield f"Figures are {run.origin} medians. {MISSING} is a figure that the server does not give."
    if edits := edit_benchmark(run):
        modules = ", ".join(facts.edited[edits])
        yield f"An edit {_EDITS[facts.kind]} each of {modules}, unsaved, after a warm start."
    metrics = list(run.results["metric"])
    has_splices = metrics.count(_SPLICES_CHECKED) == metrics.count(LOAD) > 0
    checked = "diagnostics and splice results" if has_splices else "diagnostics"
    yield f"A trial counts only if its {checked} equal those of a start on an empty cache."


def _records(run: Run) -> Iterator[dict[str, object]]:
    for plan in run.plans.values():
        for place, label in enumerate(plan.variants):
            for metric, kind in run.manifest.metrics.items():
                if not run.values(plan.name, label, metric):
                    continue
                median = run.median(plan.name, label, metric)
                cells = (plan.name, plan.factors["start"], label, metric, median, kind.unit)
                record: dict[str, object] = dict(zip(_COLUMNS, cells, strict=True))
                if place:
                    found = run.compare(plan.name, label, metric)
                    verdict = found.in_words("lower", "cannot tell", "higher")
                    figures = (found.ratio, found.low, found.high, verdict)
                    record |= dict(zip(_COMPARISON_COLUMNS, figures, strict=True))
                yield record


def _is_not_finite(value: object) -> bool:
    return isinstance(value, float) and not math.isfinite(value)
