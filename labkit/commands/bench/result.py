"""A run of `bench`, for the terminal, a pull request, JSON and Python."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from labkit.charts.text import aligned, printable
from labkit.commands.bench import wording
from labkit.commands.bench.explanation import MOVE_COLUMNS, Explanation, explanation_of
from labkit.commands.bench.facts import ALL_VARIANTS, METRICS, BenchFacts, History
from labkit.commands.bench.figures import Figure, Figures
from labkit.commands.bench.findings import Outcome, Step, outcomes_of, steps_of
from labkit.commands.bench.limits import gated
from labkit.commands.bench.markdown import as_text, markdown_table
from labkit.commands.bench.settings import BenchSettings
from labkit.errors import MeasurementError
from labkit.lazy import pd
from labkit.measure.results import CommandResult
from labkit.measure.run import Run
from labkit.measure.screening import indented
from labkit.running.gate import Gate, judge
from labkit.units import format_quantity

COLUMNS = ["metric", "variant", "value", "change", "verdict"]


@dataclass(frozen=True, kw_only=True)
class BenchResult(CommandResult):
    outcomes: Sequence[Outcome]
    histories: Sequence[History]
    steps: Sequence[Step]
    explanation: Explanation
    gate: Gate
    notes: Sequence[str]
    rss_floor_bytes: int
    as_markdown: bool

    @property
    def figures(self) -> list[Figure]:
        found = dict.fromkeys(figure for each in self.outcomes for figure in each.figures)
        return sorted(
            found, key=lambda each: (not each.benchmark, list(METRICS).index(each.metric))
        )

    def rows(self) -> list[list[str]]:
        """Under `COLUMNS`: each figure of every variant, then the variants that gave none."""
        rows = [
            [
                str(figure),
                outcome.name,
                self._value_text(figure, found.value),
                str(found.change or ""),
                found.verdict,
            ]
            for figure in self.figures
            for outcome in self.outcomes
            if (found := outcome.figures.get(figure))
        ]
        return rows + [
            ["all", each.name, "", each.failure, ""] for each in self.outcomes if each.failure
        ]

    def _value_text(self, figure: Figure, value: float) -> str:
        text = format_quantity(value, METRICS[figure.metric].unit)
        return f"≤ {text}" if figure.metric == "rss" and value <= self.rss_floor_bytes else text

    def text(self) -> str:
        tables = [(COLUMNS, self.rows())]
        if self.explanation.moves:
            tables.append((MOVE_COLUMNS, self.explanation.rows()))
        if self.as_markdown:
            written = [markdown_table(columns, rows) for columns, rows in tables]
            return "\n\n".join([*map(as_text, self.answer), *written, *map(as_text, self.notes)])
        parts = [aligned([columns, *rows]) for columns, rows in tables]
        parts = ["\n".join(self.answer), *parts, "\n".join(self.notes)]
        return "\n\n".join(filter(None, parts))

    def as_json(self) -> object:
        return {
            "variants": list(map(_record, self.outcomes)),
            "steps": [step.record() for step in self.steps],
            "moves": [move.record() for move in self.explanation.moves],
            "over_limit": list(self.gate.over),
            "undecided": list(self.gate.undecided),
            "notes": list(self.notes),
        }

    def table(self) -> pd.DataFrame:
        rows: list[Mapping[str, object]] = []
        for outcome in self.outcomes:
            about = {"variant": outcome.name, "commit": outcome.candidate.commit}
            rows += [
                {**about, **figure._asdict(), **found.record()}
                for figure, found in outcome.figures.items()
            ] or [{**about, "failure": outcome.failure}]
        columns = ["variant", "commit", "benchmark", "metric", "value"]
        table = pd.DataFrame(rows, columns=[*columns, "ratio", "low", "high", "verdict", "failure"])
        table.attrs["steps"] = [step.record() for step in self.steps]
        table.attrs["moves"] = [move.record() for move in self.explanation.moves]
        return table

    def require_success(self) -> None:
        """A commit of a range may fail to build, so long as something is left to compare."""
        working = sum(not each.failure for each in self.outcomes)
        if working < min(len(self.outcomes), 2):
            failed = [each for each in self.outcomes if each.failure][-1]
            said = f"{failed.name}: {failed.failure}{failed.advice}{indented(failed.stderr)}"
            raise MeasurementError(printable(f"Too few variants work to compare. {said}"))
        self.gate.require_within()


def _record(outcome: Outcome) -> dict[str, object]:
    by_benchmark: dict[str, dict[str, object]] = {"": {}}
    for figure, found in outcome.figures.items():
        by_benchmark.setdefault(figure.benchmark, {})[figure.metric] = found.record()
    record: dict[str, object] = {
        "name": outcome.name,
        "commit": outcome.candidate.commit,
        "metrics": by_benchmark.pop(""),
        "ghc": outcome.candidate.ghc,
        "ghc_options": outcome.candidate.options,
        "cached": outcome.is_cached,
    }
    if by_benchmark:
        record["benchmarks"] = [{"name": k, "metrics": each} for k, each in by_benchmark.items()]
    if outcome.failure:
        record["failure"] = outcome.failure
    return record


def conclude(run: Run) -> BenchResult:
    settings, facts = run.settings(BenchSettings), run.facts(BenchFacts)
    figures = Figures(run, lambda _: ALL_VARIANTS)
    outcomes, histories = outcomes_of(run, figures), facts.histories
    least = settings.least_step / 100
    steps = [step for each in histories for step in steps_of(run, each, outcomes, figures, least)]
    gate = judge(settings.limits, gated(run, figures, outcomes, settings.limits))
    baseline = next((each.name for each in outcomes if each.figures), "")
    inner = {name for history in histories for name in history.names[:-1]}
    others = [each for each in outcomes if each.name != baseline and each.name not in inner]
    answer = wording.opening(others, histories, steps)
    answer += [wording.history_sentence(each, outcomes, steps) for each in histories]
    answer += wording.step_sentences(steps)
    answer += [wording.variant_sentence(each, baseline) for each in others]
    explanation = explanation_of(run) if settings.profile else Explanation()
    answer += explanation.sentences
    alone = "There is one variant. To compare, give --rev, --ghc or --ghc-options twice."
    return BenchResult(
        answer=[*(answer or [alone]), *gate.sentences()],
        outcomes=outcomes,
        histories=histories,
        steps=steps,
        explanation=explanation,
        gate=gate,
        notes=[*wording.notes_on(run, figures, outcomes, histories), *explanation.notes],
        rss_floor_bytes=facts.rss_floor_bytes,
        as_markdown=settings.markdown,
    )
