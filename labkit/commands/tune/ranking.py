"""How the settings tried so far compare. It steers the search, and is no result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from labkit.commands.tune.estimate import Estimate, Floats, estimate_of
from labkit.commands.tune.facts import TuneFacts
from labkit.commands.tune.false_gains import false_gain
from labkit.commands.tune.forecast import Forecast, forecast_of
from labkit.commands.tune.settings import ELAPSED, GOAL_METRICS, RSS, TuneSettings
from labkit.haskell.rts_flags import Flags
from labkit.measure.run import Run
from labkit.running.pauses import LONGEST_PAUSE

DEFAULT = "default"

# A flag has to earn this much, so that noise does not add flags that do nothing.
FLAG_COST = 0.01
# More cores have to earn more, since their gain goes whenever one of them is busy.
_CORES_COST = 0.03
# With no forecast to steady the estimates, a flag also has to earn this part of one run's noise.
_NOISE_COST = 0.33
_FORECAST_METRICS = (ELAPSED, "total cpu")


def name_of(flags: Flags) -> str:
    return " ".join(flags) or DEFAULT


def flags_of(name: str) -> Flags:
    return () if name == DEFAULT else tuple(name.split())


def _cost(flags: Flags, least: float) -> float:
    costs = (_CORES_COST if f.startswith("-N") and f != "-N1" else FLAG_COST for f in flags)
    return sum(max(cost, least) for cost in costs)


@dataclass(frozen=True)
class Ranking:
    """`table` has a row per setting, the best first: the `ratio` of its goal to the default's and
    its `time_ratio`, its `runs`, `peak_rss_bytes` and `pause_s`, any `false_gain`, and whether it
    `fits`: it is within the caps, and has none."""

    table: pd.DataFrame
    estimate: Estimate
    forecast: Forecast | None
    least_flag_cost: float

    @property
    def names(self) -> list[str]:
        return list(self.table.index)

    def could_lead(self, settings: Sequence[Flags], most: int) -> list[Flags]:
        """Those that may yet beat the leader, the most hopeful first."""
        if not settings:
            return []
        leader = flags_of(self.names[0])
        least = self.least_flag_cost
        handicaps = [_cost(each, least) - _cost(leader, least) for each in settings]
        return self.estimate.hopeful(settings, leader, handicaps, most)


def ranking(run: Run, batches: Sequence[str], settings: TuneSettings) -> Ranking:
    """Of the settings in `batches` that never failed."""
    metric = GOAL_METRICS[settings.goal]
    failed = run.failures[run.failures["benchmark"].isin(batches)]["variant"]
    results = run.results[run.results["benchmark"].isin(batches)]
    results = results[~results["variant"].isin(set(failed) - {DEFAULT})]
    keys = [key for key in ("benchmark", "round", "variant", "machine") if key in results]
    runs = results.pivot(index=keys, columns="metric", values="value")
    runs = runs.dropna(subset=metric).reset_index()
    program = run.facts(TuneFacts).program
    tried = list(map(flags_of, runs["variant"]))
    forecast = None
    if not settings.load:  # a server's totals include its start, which its load does not wait for
        forecast = forecast_of(runs, tried, program, run.manifest.machine.usable_cores)
    estimates = {
        name: estimate_of(runs, tried, name, forecast if name in _FORECAST_METRICS else None)
        for name in {metric, ELAPSED}
    }

    runs[LONGEST_PAUSE] = runs.get(LONGEST_PAUSE, np.nan)
    table = runs.groupby("variant").agg(
        runs=(metric, "size"), peak_rss_bytes=(RSS, "max"), pause_s=(LONGEST_PAUSE, "median")
    )
    field = list(map(flags_of, table.index))
    gaps = {name: estimate.against(field, ())[0] for name, estimate in estimates.items()}
    table = table.assign(ratio=np.exp(gaps[metric]), time_ratio=np.exp(gaps[ELAPSED]))
    medians = {name: medians_of(results, name) for name in table.index}
    table["false_gain"] = [false_gain(m, medians[DEFAULT], settings) for m in medians.values()]
    excess = np.where(table["false_gain"] == "", _excess(table, settings), np.inf)
    table["fits"] = fits = excess <= 1
    if metric not in _FORECAST_METRICS or settings.minds_pauses:
        forecast = None
    least = 0 if forecast else _NOISE_COST * estimates[metric].noise
    scores = gaps[metric] + [_cost(flags, least) for flags in field]
    # While nothing fits, the way forward is to come nearer to the caps.
    order = np.lexsort((np.where(fits, scores, excess), ~fits))
    return Ranking(table.iloc[order], estimates[metric], forecast, least)


def medians_of(results: pd.DataFrame, name: str) -> dict[str, float]:
    """One setting's, by metric."""
    medians = results[results["variant"] == name].groupby("metric")["value"].median()
    return {str(metric): value for metric, value in medians.items()}


def _excess(table: pd.DataFrame, settings: TuneSettings) -> Floats:
    """For each setting, the largest of its figures as a multiple of that figure's cap."""
    multiples = [pd.Series(0.0, table.index)]
    if settings.cap_bytes:
        multiples.append(table["peak_rss_bytes"] / settings.cap_bytes)
    if settings.pause_cap_ms:
        multiples.append(1000 * table["pause_s"].fillna(np.inf) / settings.pause_cap_ms)
    if settings.slowdown_cap is not None:
        multiples.append(table["time_ratio"] / (1 + settings.slowdown_cap / 100))
    excess: Floats = np.max(multiples, axis=0)
    return excess
