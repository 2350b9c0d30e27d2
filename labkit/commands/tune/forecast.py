"""What a setting should cost, worked out from the runtime's counts. It only chooses what to run.

Counts of bytes and collections hardly vary, even where times do. They say how much survives a
nursery of a given size, how often the old generation fills, and how much memory is touched.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from labkit.commands.tune.facts import Program
from labkit.haskell.rts_flags import Flags, by_knob, nursery_bytes, size_bytes

MINOR_S, MAJOR_S = "minor GC elapsed", "major GC elapsed"
SMALLEST_S = 5e-5  # the runtime prints pauses to 0.1 ms

_MIB = 2**20
_MINOR_COPIED = "copied by minor GC"
_COUNTS = ["allocated", "copied", "max residency", "minor collections", "major collections"]
# The sizes below are rough, and the runs correct them.
_FRESH_PAGES_S_PER_BYTE = 0.6 / 2**30
# Each doubling of the nursery between a core's own cache and the shared one slows the program.
_CACHE_BYTES = (_MIB, 64 * _MIB)
_COST_OF_DOUBLING = 0.03
_COLLECTION_AS_BYTES = 8000  # starting one takes as long as copying this much
_USUAL_DECAY, _WEIGHT_OF_USUAL = 0.25, 0.2
_WAKING_S = 3e-5  # the other threads, for a parallel collection
_PARALLEL_EFFICIENCY = 0.3
_PARALLEL_SCALING = 0.7  # the power of the cores by which a parallel program speeds up
_COST_OF_IDLE_CORES = 0.03
_MOST_MAJORS = 200
# More than this much of one core, or of one nursery, is in use only if threads run side by side.
_MORE_THAN_ONE = 1.2


@dataclass(frozen=True)
class _OldGeneration:
    copied_bytes: float
    peak_bytes: float


def _old_generation(promoted: float, residency: float, knobs: dict[str, str]) -> _OldGeneration:
    """Replay the runtime's rule: collect at -F times the last live size, but not below -O."""
    least = _size(knobs, "O") or _MIB
    factor = max(float(knobs.get("F", "-F2")[2:] or 2), 1.01)
    live = copied = peak = 0.0
    for _ in range(_MOST_MAJORS):
        limit = max(least, factor * live)
        if promoted < limit - live:
            break
        promoted -= limit - live
        live = min(limit, residency)
        copied, peak = copied + live, max(peak, limit + live)
    return _OldGeneration(copied, max(peak, live + promoted))


def _size(knobs: dict[str, str], knob: str) -> int:
    return size_bytes(knobs.get(knob, "")[2:]) or 0


def filled_bytes(runs: pd.DataFrame) -> "pd.Series[float]":
    """The nursery as it was really used, whatever -A, -H and -N made of it."""
    return runs["allocated"] / (runs["minor collections"] + runs["major collections"])


@dataclass(frozen=True)
class Forecast:
    """Starts from the default's medians. Survivors fall as the nursery's size to the power
    `-decay`. `is_parallel` is whether the program was seen to use several capabilities."""

    program: Program
    cores: int
    default: Mapping[str, float]
    residency_bytes: float
    decay: float = _USUAL_DECAY
    is_parallel: bool = False

    @property
    def outside_gc_s(self) -> float:
        in_gc_s = self.default[MINOR_S] + self.default[MAJOR_S]
        return max(self.default["total elapsed"] - in_gc_s, SMALLEST_S)

    @property
    def gc_share(self) -> float:
        return 1 - self.outside_gc_s / self.default["total elapsed"]

    def capabilities(self, flags: Flags) -> int:
        chosen = by_knob(flags).get("N")
        return int(chosen[2:]) if chosen else round(self.default.get("capabilities", 1))

    def nursery_cost(self, filled: float) -> float:
        """What a nursery adds to the time outside GC, as a logarithm: cache misses, fresh pages."""
        low, high = _CACHE_BYTES
        cache = _COST_OF_DOUBLING * math.log2(min(max(filled, low), high) / low)
        return cache + math.log1p(_FRESH_PAGES_S_PER_BYTE * filled / self.outside_gc_s)

    def cores_cost(self, flags: Flags) -> float:
        """What its capabilities add to the time outside GC, as a logarithm."""
        count = self.capabilities(flags)
        if self.is_parallel:
            return -_PARALLEL_SCALING * math.log(min(count, self.cores))
        return _COST_OF_IDLE_CORES if count > 1 else 0

    def collector_cost(self, flags: Flags) -> float:
        """What GC and the nursery add to the time outside GC, as a logarithm."""
        outside_s = self.outside_gc_s * math.exp(self.cores_cost(flags) - self.cores_cost(()))
        in_gc_s = self.minor_s(flags) + self.major_s(flags)
        return math.log1p(in_gc_s / outside_s) + self.nursery_cost(self._filled(flags))

    def minor_s(self, flags: Flags) -> float:
        def work(setting: Flags) -> float:
            copying = self._survivors(setting) / self._speed_up(setting, 0)
            return copying + _COLLECTION_AS_BYTES * self._collections(setting)

        measured_s = self.default[MINOR_S]
        working_s = max(measured_s - self._waking_s(()), measured_s / 2)
        return working_s * work(flags) / work(()) + self._waking_s(flags)

    def major_s(self, flags: Flags) -> float:
        def work(setting: Flags) -> float:
            return (self._old(setting).copied_bytes + _MIB) / self._speed_up(setting, 1)

        return self.default[MAJOR_S] * work(flags) / work(())

    def memory_bytes(self, flags: Flags) -> float:
        def heap(setting: Flags) -> float:
            return self._filled(setting) + self._old(setting).peak_bytes

        return self.default["peak RSS"] + heap(flags) - heap(())

    def _knobs(self, flags: Flags) -> dict[str, str]:
        return by_knob([*self.program.default_flags, *flags])

    def _filled(self, flags: Flags) -> float:
        knobs = self._knobs(flags)
        size: float = nursery_bytes(knobs.values(), self.program.version_numbers)
        if self.is_parallel:
            size *= self.capabilities(flags)
        if "H" in knobs:  # the nursery gets what the heap leaves; a bare -H follows -O
            suggested = _size(knobs, "H") or max(_size(knobs, "O"), self.residency_bytes / 2)
            size = max(size, suggested / 2)
        return min(size, max(self.default["allocated"], 1))

    def _collections(self, flags: Flags) -> float:
        return max(self.default["allocated"], 1) / self._filled(flags)

    def _survivors(self, flags: Flags) -> float:
        usual = self.default[_MINOR_COPIED]
        return usual * math.pow(self._filled(flags) / self._filled(()), -self.decay)

    def _old(self, flags: Flags) -> _OldGeneration:
        # What is promoted has been copied twice, since it first ages in the young generation.
        promoted = max(self._survivors(flags) / 2, self.residency_bytes)
        return _old_generation(promoted, self.residency_bytes, self._knobs(flags))

    def _threads(self, flags: Flags, generation: int) -> int:
        knobs = self._knobs(flags)
        if knobs.get("qg", "-qg0") not in ("-qg0", f"-qg{generation}"):
            return 1
        return min(self.capabilities(flags), int(knobs.get("qn", "")[3:] or self.cores))

    def _speed_up(self, flags: Flags, generation: int) -> float:
        """A minor collection shares no work out, so it gains only if each thread has its own."""
        if generation == 0 and not self.is_parallel:
            return 1
        return 1 + _PARALLEL_EFFICIENCY * (self._threads(flags, generation) - 1)

    def _waking_s(self, flags: Flags) -> float:
        return _WAKING_S * self._collections(flags) if self._threads(flags, 0) > 1 else 0


def _minor_copied(runs: pd.DataFrame) -> "pd.Series[float]":
    """The runtime gives one total, which is shared out here by the time of each generation."""
    minor_s = runs[MINOR_S].clip(lower=SMALLEST_S)
    return (runs["copied"] * minor_s / (minor_s + runs[MAJOR_S])).clip(lower=1)


def _decay(runs: pd.DataFrame) -> float:
    """The slope of survivors against the nursery, drawn toward the usual while sizes are few."""
    sizes, survivors = np.log(filled_bytes(runs).clip(lower=1)), np.log(runs[_MINOR_COPIED])
    spread = sizes - sizes.mean()
    slope = _WEIGHT_OF_USUAL * _USUAL_DECAY - (spread * survivors).sum()
    slope /= _WEIGHT_OF_USUAL + (spread**2).sum()
    return float(np.clip(slope, 0, 1))


def _ran_in_parallel(forecast: Forecast, flags: Flags, run: "pd.Series[float]") -> bool:
    """Judged by counts or by CPU time, never by a run having been quick."""
    if run.get("capabilities", 1) == 1:
        return False
    knobs = by_knob([*forecast.program.default_flags, *flags])
    if knobs.get("qg") == "-qg" and run["total cpu"] > _MORE_THAN_ONE * run["total elapsed"]:
        return True
    one_nursery = nursery_bytes(knobs.values(), forecast.program.version_numbers)
    is_shared = "H" in knobs or "n" in knobs or one_nursery >= 16 * _MIB
    filled = run["allocated"] / (run["minor collections"] + run["major collections"])
    return not is_shared and bool(filled > _MORE_THAN_ONE * one_nursery)


def forecast_of(
    runs: pd.DataFrame, settings: Sequence[Flags], program: Program, cores: int
) -> Forecast | None:
    """`runs` has a row for each of `settings`. None if any lacks the runtime's statistics."""
    if runs.reindex(columns=[*_COUNTS, MINOR_S, MAJOR_S]).isna().any(axis=None):
        return None
    figures = runs.select_dtypes("number").assign(**{_MINOR_COPIED: _minor_copied(runs)})
    default = figures[[not flags for flags in settings]].median().dropna()
    medians = {str(name): float(value) for name, value in default.items()}
    forecast = Forecast(program, cores, medians, float(figures["max residency"].max()))
    rows = (row.dropna() for _, row in figures.iterrows())
    is_parallel = any(
        _ran_in_parallel(forecast, flags, row) for flags, row in zip(settings, rows, strict=True)
    )
    return replace(forecast, decay=_decay(figures), is_parallel=is_parallel)
