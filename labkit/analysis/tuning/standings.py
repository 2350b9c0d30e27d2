"""How the settings tried so far compare. It steers the search, and is no result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from labkit.haskell.rts_flags import Flags
from labkit.measure.run import Run

DEFAULT = "default"

# A flag has to earn this much, so that noise does not add flags that do nothing.
_FLAG_COST = 0.015
# The variance of a run over that of a flag's effect, of a setting's own, and of a round's.
_RIDGES = (0.05, 1.5, 0.5)
# The runtime prints pauses to 0.1 ms.
_SMALLEST_S = 5e-5


def name_of(flags: Flags) -> str:
    return " ".join(flags) or DEFAULT


def flags_of(name: str) -> Flags:
    return () if name == DEFAULT else tuple(name.split())


@dataclass(frozen=True)
class Standings:
    """`table` has a row per setting, the best first: its `ratio` to the default, `runs`,
    `peak_rss_bytes` and whether it `fits` the cap. `noise` is the spread of a run's logarithm."""

    table: pd.DataFrame
    noise: float

    @property
    def names(self) -> list[str]:
        return list(self.table.index)

    def behind(self, name: str, other: str) -> float:
        """`name` over `other`; infinite for one that was discarded."""
        if name not in self.table.index or other not in self.table.index:
            return math.inf
        return float(self.table["ratio"][name] / self.table["ratio"][other])


def _fit(scores: pd.DataFrame) -> tuple["pd.Series[float]", float]:
    """The logarithm of each setting's level, and the noise that is left.

    Most settings are run once or twice, but their flags recur. So a run is fitted as the product
    of its flags' effects, its setting's own, and its round's, each held near 1 by a ridge.
    """
    names = scores["variant"].astype(str)
    rounds = scores["benchmark"].astype(str) + scores["round"].map(" {}".format)
    flags = names.str.get_dummies(" ").drop(columns=DEFAULT)
    parts = [flags, pd.get_dummies(names), pd.get_dummies(rounds)]
    ridges = np.repeat(_RIDGES, [part.shape[1] for part in parts])
    design = np.column_stack([*parts, np.ones(len(names))]).astype(float)
    logs = np.log(scores["value"].clip(lower=_SMALLEST_S).to_numpy())
    smoother = np.linalg.solve(design.T @ design + np.diag(np.append(ridges, 0)), design.T)
    fit = smoother @ logs
    spare = len(logs) - np.trace(design @ smoother)
    noise = math.sqrt(((logs - design @ fit) ** 2).sum() / spare) if spare > 0 else math.nan
    own = parts[0].shape[1] + parts[1].shape[1]
    return pd.Series(design[:, :own] @ fit[:own]).groupby(names.to_numpy()).first(), noise


def standings(run: Run, batches: Sequence[str], metric: str, cap_bytes: float | None) -> Standings:
    """Of the settings in `batches` that never failed."""
    failed = run.failures[run.failures["benchmark"].isin(batches)]["variant"]
    results = run.results[run.results["benchmark"].isin(batches)]
    results = results[~results["variant"].isin(set(failed) - {DEFAULT})]
    scores = results[results["metric"] == metric]
    levels, noise = _fit(scores)
    memory = results[results["metric"] == "peak RSS"].groupby("variant")["value"].max()
    table = pd.DataFrame({"ratio": np.exp(levels - levels[DEFAULT])})
    table = table.assign(runs=scores["variant"].value_counts(), peak_rss_bytes=memory)
    table["fits"] = table["peak_rss_bytes"] <= (cap_bytes or math.inf)
    score = table["ratio"] * [1 + _FLAG_COST * len(flags_of(name)) for name in table.index]
    # While nothing fits, less memory is the way forward.
    order = np.lexsort([score.where(table["fits"], table["peak_rss_bytes"]), ~table["fits"]])
    return Standings(table.iloc[order], noise)
