"""What a search found, for the terminal, JSON, the Python call and the notebook alike."""

import math
from dataclasses import dataclass

import pandas as pd

from labkit.commands.tune.facts import Program, TuneFacts
from labkit.commands.tune.outcome import (
    Outcome,
    answer,
    count_runs,
    outcome,
    search_batches,
    search_ranking,
)
from labkit.commands.tune.paste import Paste, what_to_paste
from labkit.commands.tune.ranking import Ranking
from labkit.commands.tune.settings import TuneSettings
from labkit.measure.results import CommandResult
from labkit.measure.run import Run
from labkit.measure.stats import Comparison
from labkit.running.command_lines import with_flags

_UNCHANGED = Comparison(1, 1, 1, 0)


@dataclass(frozen=True, kw_only=True)
class TuneResult(CommandResult):
    """`ranking` is None until the default has been measured."""

    command: list[str]
    program: Program
    goal: str
    cap_bytes: int | None
    outcome: Outcome
    ranking: Ranking | None
    paste: Paste
    runs: int
    search_runs: int

    def text(self) -> str:
        lines = [f"  {place}: {line}" for place, line in self.paste.lines.items()]
        return "\n".join([*self.answer, *lines, *self.paste.notes])

    def as_json(self) -> dict[str, object]:
        return {
            key: None if isinstance(value, float) and not math.isfinite(value) else value
            for key, value in self._record().items()
        }

    def table(self) -> pd.DataFrame:
        return pd.DataFrame([self._record()])

    def _record(self) -> dict[str, object]:
        """Where the default is kept, `flags` is empty and the ratio is 1."""
        found = self.outcome
        gain = found.comparison if found.flags and found.comparison else _UNCHANGED
        return {
            "flags": list(found.flags),
            "ratio": float(gain.ratio),
            "low": float(gain.low),
            "high": float(gain.high),
            "costs": [cost.record() for cost in found.costs],
            "runs": self.runs,
            "search_runs": self.search_runs,
            "goal": self.goal,
            "answer": " ".join(self.answer),
        }


def conclude(run: Run) -> TuneResult:
    facts, settings, found = run.facts(TuneFacts), run.settings(TuneSettings), run.derived(outcome)
    return TuneResult(
        answer=answer(run),
        command=with_flags(facts.words, ()),
        program=facts.program,
        goal=settings.goal,
        cap_bytes=settings.cap_bytes,
        outcome=found,
        ranking=run.derived(search_ranking),
        paste=what_to_paste(run, found.flags) if found.flags else Paste(),
        runs=count_runs(run, list(run.plans)),
        search_runs=count_runs(run, search_batches(run)),
    )
