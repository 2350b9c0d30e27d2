"""A run under diagnosis: its figures, and what it shows of how it was built and started."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from labkit.commands.read import series
from labkit.commands.read.miscounts import miscounts
from labkit.formats.reading import Reading
from labkit.formats.rts_summary import has_one_generation
from labkit.haskell.rts_flags import nursery_bytes, rts_words
from labkit.units import format_seconds

TUNE = "`labkit tune -- COMMAND` measures which flags help."

_SHORTEST_RUN_S = 0.1
_RUNTIME = re.compile(r"GHC-(\d{1,3})\.(\d{1,3})\S* rts(\S*)")
_PROFILING_FLAG = re.compile(r"-h|-[pP][aj]?$")


@dataclass(frozen=True)
class Finding:
    id: str
    summary: str
    evidence: str
    advice: str


@dataclass(frozen=True)
class Weighed:
    """`weight` is the share of the run's time at stake. Trouble with memory is above 1."""

    weight: float
    finding: Finding


@dataclass(frozen=True)
class Case:
    reading: Reading

    @cached_property
    def figures(self) -> Mapping[str, float]:
        return series.with_totals(self.reading)

    @cached_property
    def miscounts(self) -> Mapping[str, str]:
        return miscounts(self.reading)

    @cached_property
    def flags(self) -> list[str]:
        return rts_words([word.strip("'\"") for word in self.reading.command.split()])

    def value_of(self, flag: str) -> str | None:
        """The number or size after the last `flag`, such as "64m" for "-A"."""
        pattern = re.compile(rf"{flag}(\d{{1,15}}(?:\.\d{{1,9}})?[kKmMgG]?)")
        values = [found[1] for found in map(pattern.fullmatch, self.flags) if found]
        return values[-1] if values else None

    def number_of(self, flag: str, default: float) -> float:
        value = self.value_of(flag)
        return float(value) if value and value[-1].isdigit() else default

    def may_be_from(self, *version: int) -> bool:
        """Whether its GHC is this one or later, or unknown."""
        found = _RUNTIME.match(self.reading.runtime)
        return not found or (int(found[1]), int(found[2])) >= version

    @property
    def _ways(self) -> list[str] | None:
        found = _RUNTIME.match(self.reading.runtime)
        return found[3].split("_") if found else None

    @property
    def is_unthreaded(self) -> bool:
        """Only where the file shows it: the threaded runtime always reports tasks and sparks."""
        if self._ways is not None:
            return "thr" not in self._ways
        is_full = not self.reading.damage and "major_collections" in self.reading.figures
        return is_full and not {"capabilities", "sparks"} & self.figures.keys()

    @cached_property
    def is_profiled(self) -> bool:
        """Each census forces a major collection, and a profiling build changes every time."""
        signs = {"samples", "heap_profiling_cpu_s", "retainer_profiling_cpu_s"}
        has_flag = any(map(_PROFILING_FLAG.match, self.flags))
        has_figures = bool(signs & self.reading.figures.keys())
        return has_flag or has_figures or "p" in (self._ways or ())

    @property
    def is_nonmoving(self) -> bool:
        has_flag = bool({"-xn", "--nonmoving-gc"} & set(self.flags))
        has_figures = bool({"concurrent_gc_cpu_s", "max_sync_pause_s"} & self.figures.keys())
        return has_flag or has_figures or "syncs" in self.reading.tables

    @property
    def has_one_generation(self) -> bool:
        return has_one_generation(self.figures) or self.value_of("-G") == "1"

    @property
    def stated_nursery_bytes(self) -> float | None:
        if size := self.value_of("-A"):
            return nursery_bytes([f"-A{size}"], ())
        return self.figures.get("nursery_bytes")

    def share(self, part: str, clock: str = "elapsed") -> float:
        """NaN where the file does not say, or the share would not mean much."""
        total, name = self.figures.get(f"total_{clock}_s", 0), f"{part}_{clock}_s"
        if total < _SHORTEST_RUN_S or self.is_profiled or name in self.miscounts:
            return math.nan
        return self.figures.get(name, math.nan) / total

    def spent(self, part: str, clock: str = "elapsed") -> str:
        part_s, total_s = (self.figures[f"{each}_{clock}_s"] for each in (part, "total"))
        name = "CPU time" if clock == "cpu" else "elapsed time"
        return (
            f"{format_seconds(part_s)} of {format_seconds(total_s)} {name} ({part_s / total_s:.0%})"
        )
