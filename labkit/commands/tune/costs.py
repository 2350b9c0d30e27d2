"""What a winner costs: the figures other than its goal that its confirmation found worse."""

from dataclasses import dataclass

from labkit.commands.tune.settings import ELAPSED, GOAL_METRICS, RSS, TuneSettings
from labkit.measure.run import Run
from labkit.measure.stats import Comparison
from labkit.running.pauses import LONGEST_PAUSE, P99_PAUSE

FIGURES = (ELAPSED, "total cpu", LONGEST_PAUSE, P99_PAUSE, RSS)

# A sure cost is worth a mention from 2%, and one that the rounds leave open from 10%.
_LEAST_SURE, _LEAST_UNSURE = 1.02, 1.1


@dataclass(frozen=True)
class Cost:
    """`name` is as a sentence has it."""

    name: str
    change: Comparison

    def __str__(self) -> str:
        doubt = "" if self.change.direction > 0 else "perhaps "
        return f"{doubt}{self.name}, {self.change}"

    def record(self) -> dict[str, object]:
        found = self.change
        return {"metric": self.name, "ratio": found.ratio, "low": found.low, "high": found.high}


def costs_of(run: Run, batch: str, winner: str) -> list[Cost]:
    settings, costs = run.settings(TuneSettings), []
    for metric in FIGURES:
        if metric != GOAL_METRICS[settings.goal] and run.values(batch, winner, metric):
            change = run.compare(batch, winner, metric)
            least = _LEAST_SURE if change.direction > 0 else _LEAST_UNSURE
            if change.has_interval and change.ratio >= least:
                costs.append(Cost(settings.name_of(metric), change))
    return costs
