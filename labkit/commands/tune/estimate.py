"""Pool a search's noisy runs, most of them single, into an estimate for any setting.

A run's figure is its time outside GC, times a factor. A machine that slows down slows the program
and its collector alike, so the factor has little noise, and shows at once what a flag saves in
GC. The time outside GC has the noise, but few flags can change it, so many runs share in its
estimate. Each of the two is a Gaussian process over the flags, around the forecast.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labkit.commands.tune.forecast import MAJOR_S, MINOR_S, SMALLEST_S, Forecast, filled_bytes
from labkit.haskell.rts_flags import Flags, knob_of, size_bytes

Floats = NDArray[np.float64]

_NOISES = (0.01, 0.02, 0.035, 0.06, 0.09, 0.13, 0.2, 0.4)
_SCALES = (1, 4)  # for a program on which flags have far more than their usual effect
_ALIKE_DOUBLINGS = 4
_BETWEEN_MACHINES = 0.3  # the usual difference in speed within a cluster, as a logarithm
_DOUBT_OF_WIDE = 6  # twice the log odds against the larger scale, so that luck does not bring it on
# In standard deviations: how lucky a setting is allowed to be, in deciding whether to run it.
_OPTIMISM = 1.5


@dataclass(frozen=True)
class _Prior:
    """The usual sizes of effects, as logarithms: of a flag by its knob or else of any flag, of
    flags acting together, and of a round's moment."""

    knobs: Mapping[str, float]
    any_flag: float
    together: float
    round: float

    def widened(self, scale: float) -> "_Prior":
        """Where knobs are named, it is those alone that can have so large an effect."""
        if self.knobs:
            return replace(self, knobs={knob: scale * size for knob, size in self.knobs.items()})
        return replace(self, any_flag=scale * self.any_flag, together=scale * self.together)

    def covariance(self, these: Sequence[Flags], those: Sequence[Flags]) -> Floats:
        flags = sorted({flag for setting in (*these, *those) for flag in setting})
        between = np.array([[self._between(a, b) for b in flags] for a in flags])
        left, right = (
            np.array([[flag in setting for flag in flags] for setting in settings], float)
            for settings in (these, those)
        )
        names = ([" ".join(setting) for setting in settings] for settings in (these, those))
        same = np.equal.outer(*map(np.array, names))
        total: Floats = left @ between.reshape(len(flags), len(flags)) @ right.T
        total += self.together**2 * same
        return total

    def _between(self, one: str, other: str) -> float:
        """Sizes of one flag act the more alike, the nearer they are."""
        knob = knob_of(one) or ""
        variance = self.knobs.get(knob, self.any_flag) ** 2
        if one == other:
            return variance
        if knob not in ("A", "O", "H") or knob != knob_of(other):
            return 0
        doublings = math.log2((size_bytes(one[2:]) or 1) / (size_bytes(other[2:]) or 1))
        return variance * math.exp(-abs(doublings) / _ALIKE_DOUBLINGS)


_ANY_FLAG = _Prior({}, 0.15, 0.04, 0.05)


def _outside_gc(forecast: Forecast) -> _Prior:
    """Cores and the cache are what change the program's own speed."""
    cores = 0.2 if forecast.is_parallel else 0.03
    return _Prior({"N": cores, "A": 0.06, "qg": cores / 2, "collector": 0.06}, 0.005, 0.005, 0.05)


def _gc_factor(forecast: Forecast) -> _Prior:
    """The forecast errs by a part of the time in GC."""
    error = 0.005 + 0.15 * forecast.gc_share
    return _Prior({}, error, error / 2, 0)


def _no_cost(_: Flags) -> float:
    return 0


@dataclass(frozen=True)
class _Fit:
    """`logs` are what the runs leave after the `expected` level of their settings."""

    prior: _Prior
    expected: Callable[[Flags], float]
    noise: float
    settings: Sequence[Flags]
    inverse: Floats
    logs: Floats

    def levels(self, settings: Sequence[Flags]) -> tuple[Floats, Floats]:
        """Their means and covariance."""
        seen = self.prior.covariance(settings, self.settings)
        joint = self.prior.covariance(settings, settings) - seen @ self.inverse @ seen.T
        return seen @ self.inverse @ self.logs + list(map(self.expected, settings)), joint


def _alike(runs: pd.DataFrame, keys: list[str]) -> Floats:
    """For each pair of runs, 1 if they agree in `keys`."""
    groups = runs.groupby(keys).ngroup().to_numpy()
    return np.equal.outer(groups, groups).astype(np.float64)


def _fit(
    prior: _Prior,
    expected: Callable[[Flags], float],
    settings: Sequence[Flags],
    runs: pd.DataFrame,
    logs: Floats,
) -> _Fit:
    """With the noise and scale that make the runs likeliest. The level common to all is free."""
    logs = logs - list(map(expected, settings))
    logs = logs - logs.mean()
    shared = 1 + prior.round**2 * _alike(runs, ["benchmark", "round"])
    if "machine" in runs and runs["machine"].nunique() > 1:
        shared += _BETWEEN_MACHINES**2 * _alike(runs, ["machine"])
    fits = []
    for scale in _SCALES:
        wide = prior.widened(scale)
        effects = wide.covariance(settings, settings) + shared
        for noise in _NOISES:
            covariance = effects + noise**2 * np.eye(len(logs))
            inverse = np.linalg.inv(covariance).astype(np.float64)
            surprise = logs @ inverse @ logs + np.linalg.slogdet(covariance)[1]
            surprise += _DOUBT_OF_WIDE if scale > 1 else 0
            fits.append((surprise, _Fit(wide, expected, noise, settings, inverse, logs)))
    return min(fits, key=lambda pair: pair[0])[1]


def _doubts(joints: Sequence[Floats], other: int) -> Floats:
    """The standard deviation of each level less the one at `other`."""
    joint = np.sum(joints, axis=0)
    variances = joint.diagonal() + joint[other, other] - 2 * joint[other]
    doubts: Floats = np.sqrt(variances.clip(min=0))
    return doubts


@dataclass(frozen=True)
class Estimate:
    parts: Sequence[_Fit]

    @property
    def noise(self) -> float:
        """The standard deviation of one run's logarithm."""
        return math.hypot(*(part.noise for part in self.parts))

    def against(self, settings: Sequence[Flags], other: Flags) -> tuple[Floats, Floats]:
        """The logarithm of each setting's ratio to `other`, and its standard deviation."""
        levels, joints = self._levels([other, *settings])
        return levels[1:] - levels[0], _doubts(joints, 0)[1:]

    def hopeful(
        self, settings: Sequence[Flags], leader: Flags, handicaps: Sequence[float], most: int
    ) -> list[Flags]:
        """Those that may yet beat `leader` by their handicap, the most hopeful first.

        Each is chosen as if those before it had been run, so that they are not all alike.
        """
        field = [leader, *settings]
        levels, joints = self._levels(field)
        levels[1:] += handicaps
        chosen: list[int] = []
        while len(chosen) < most:
            to_beat = min([0, *chosen], key=levels.__getitem__)
            hopes = levels - levels[to_beat] - _OPTIMISM * _doubts(joints, to_beat)
            hopes[[0, *chosen]] = 0
            if hopes[best := int(hopes.argmin())] >= 0:
                break
            chosen.append(best)
            for part, joint in zip(self.parts, joints, strict=True):
                shared = joint[best] - joint[0]
                joint -= np.outer(shared, shared) / (shared[best] - shared[0] + part.noise**2)
        return [field[place] for place in chosen]

    def _levels(self, settings: Sequence[Flags]) -> tuple[Floats, Sequence[Floats]]:
        means, joints = zip(*(part.levels(settings) for part in self.parts), strict=True)
        return np.sum(means, axis=0), joints


def estimate_of(
    runs: pd.DataFrame, settings: Sequence[Flags], metric: str, forecast: Forecast | None = None
) -> Estimate:
    """`runs` has a row for each of `settings`, and a column per metric. With no `forecast`, any
    flag may have any effect."""
    whole = np.log(runs[metric].clip(lower=SMALLEST_S).to_numpy())
    if forecast is None:
        return Estimate([_fit(_ANY_FLAG, _no_cost, settings, runs, whole)])
    outside_s = runs["total elapsed"] - runs[MINOR_S] - runs[MAJOR_S]
    outside = np.log(outside_s.clip(lower=SMALLEST_S).to_numpy())
    # The nursery's cost follows from a count, so it belongs with the part that has little noise.
    outside -= filled_bytes(runs).map(forecast.nursery_cost).to_numpy()
    cores_cost = forecast.cores_cost if metric == "total elapsed" else _no_cost
    return Estimate(
        [
            _fit(_outside_gc(forecast), cores_cost, settings, runs, outside),
            _fit(_gc_factor(forecast), forecast.collector_cost, settings, runs, whole - outside),
        ]
    )
