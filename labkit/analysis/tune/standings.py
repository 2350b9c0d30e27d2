"""How the settings tried so far compare. It steers the search, and is no result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from labkit.analysis.tune.estimate import Estimate, estimate_of
from labkit.analysis.tune.forecast import Forecast, forecast_of
from labkit.analysis.tune.program import TuneFacts
from labkit.haskell.rts_flags import Flags
from labkit.measure.run import Run

DEFAULT = "default"

# A flag has to earn this much, so that noise does not add flags that do nothing.
_FLAG_COST = 0.01
# More cores have to earn more, since their gain goes whenever one of them is busy.
_CORES_COST = 0.03
_FORECAST_METRICS = ("total elapsed", "total cpu")


def name_of(flags: Flags) -> str:
    return " ".join(flags) or DEFAULT


def flags_of(name: str) -> Flags:
    return () if name == DEFAULT else tuple(name.split())


def _cost(flags: Flags) -> float:
    return sum(_CORES_COST if f.startswith("-N") and f != "-N1" else _FLAG_COST for f in flags)


@dataclass(frozen=True)
class Standings:
    """`table` has a row per setting, the best first: its `ratio` to the default, `runs`,
    `peak_rss_bytes` and whether it `fits` the cap."""

    table: pd.DataFrame
    estimate: Estimate
    forecast: Forecast | None

    @property
    def names(self) -> list[str]:
        return list(self.table.index)

    def could_lead(self, settings: Sequence[Flags], most: int) -> list[Flags]:
        """Those that may yet beat the leader, the most hopeful first."""
        if not settings:
            return []
        leader = flags_of(self.names[0])
        handicaps = [_cost(each) - _cost(leader) for each in settings]
        return self.estimate.hopeful(settings, leader, handicaps, most)


def standings(run: Run, batches: Sequence[str], metric: str, cap_bytes: float | None) -> Standings:
    """Of the settings in `batches` that never failed."""
    failed = run.failures[run.failures["benchmark"].isin(batches)]["variant"]
    results = run.results[run.results["benchmark"].isin(batches)]
    results = results[~results["variant"].isin(set(failed) - {DEFAULT})]
    keys = [key for key in ("benchmark", "round", "variant", "machine") if key in results]
    runs = results.pivot(index=keys, columns="metric", values="value")
    runs = runs.dropna(subset=metric).reset_index()
    program = run.facts(TuneFacts).program
    tried = list(map(flags_of, runs["variant"]))
    forecast = None
    if metric in _FORECAST_METRICS:
        forecast = forecast_of(runs, tried, program, run.manifest.machine.usable_cores)
    estimate = estimate_of(runs, tried, metric, forecast)

    table = runs.groupby("variant").agg(runs=(metric, "size"), peak_rss_bytes=("peak RSS", "max"))
    settings = list(map(flags_of, table.index))
    gap, _ = estimate.against(settings, ())
    table = table.assign(ratio=np.exp(gap), fits=table["peak_rss_bytes"] <= (cap_bytes or math.inf))
    score = gap + list(map(_cost, settings))
    # While nothing fits, less memory is the way forward.
    fits = table["fits"].to_numpy()
    order = np.lexsort((np.where(fits, score, table["peak_rss_bytes"]), ~fits))
    return Standings(table.iloc[order], estimate, forecast)
