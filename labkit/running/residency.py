"""The peak of the live heap, which the runtime sees only at major collections.

So each run gives a lower bound. Two more runs collect often enough to come close to the peak, and
show a large object that died before any collection. The memory that the runtime held shows whether
even they missed something.
"""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass

from labkit.formats.reading import Reading
from labkit.measure.stats import Comparison

PROBES = 2
ONE_GENERATION = 2  # the probe whose collections are logged

_MIB = 2**20
_NURSERY_FLAG = re.compile(r"(?<=[ '])-A\d\w*")
# With one generation the nursery is twice the heap, in whole blocks.
_MOST_NURSERY_FACTOR = 2.5
_SMALLEST_AREA_BYTES = _MIB // 4
# The probes let the heap grow by a tenth and three nurseries between major collections.
_UNSEEN_FACTOR, _UNSEEN_BYTES = 1.15, _MIB
# A copying collection needs room for two heaps, and each capability has a nursery and a stack.
_HELD_FACTOR, _HELD_BYTES, _HELD_BYTES_A_CORE = 2.6, 6 * _MIB, _MIB


def _areas(seen_bytes: float) -> tuple[int, int]:
    """The nursery, and the large objects that bring on a collection. They follow the heap, so that
    a large one is not copied without end."""
    nursery, large = (max(round(seen_bytes / part), _SMALLEST_AREA_BYTES) for part in (100, 10))
    return nursery, large


def probe_flags(number: int, seen_bytes: float) -> str:
    nursery, large = _areas(seen_bytes)
    if number == ONE_GENERATION:  # every collection is major
        return f"-G1 -A{nursery} -AL{large} -F2"
    # A major collection whenever the heap has grown by a tenth.
    return f"-A{nursery} -AL{nursery} -O{_SMALLEST_AREA_BYTES} -F1.1"


def largest_object_bytes(log: Reading, flags_in_force: str, seen_bytes: float) -> float:
    """A lower bound, from the log of `ONE_GENERATION`. What is allocated between two collections
    beyond both areas is one object, since the next large one would have begun a collection."""
    nursery, large = _areas(seen_bytes)
    is_our_nursery = _NURSERY_FLAG.findall(flags_in_force)[-1:] == [f"-A{nursery}"]
    if not is_our_nursery or "collections" not in log.tables:
        return 0
    rows = log.tables["collections"]
    heap_before = rows["live_bytes"].shift(fill_value=0) + log.figures.get("max_slop_bytes", 0)
    areas = log.figures.get("capabilities", 1) * (nursery + large)
    return float((rows["allocated_bytes"] - _MOST_NURSERY_FACTOR * heap_before - areas).max())


@dataclass(frozen=True)
class Peak:
    """It is from `seen_bytes` to `most_bytes`, which are close together if it `is_known`."""

    seen_bytes: float
    most_bytes: float
    is_known: bool

    def over(self, baseline: "Peak", rounds: int) -> Comparison:
        if baseline.seen_bytes <= 0:
            return Comparison(math.nan, math.nan, math.nan, rounds)
        return Comparison(
            self.seen_bytes / baseline.seen_bytes,
            self.seen_bytes / baseline.most_bytes,
            self.most_bytes / baseline.seen_bytes,
            rounds,
        )


def peak_of(seen_bytes: float, held_bytes: Collection[float], rss_bytes: float, cores: int) -> Peak:
    """`seen_bytes` is the most of any run. `held_bytes` are those of the probes that ran."""
    most = _UNSEEN_FACTOR * seen_bytes + _UNSEEN_BYTES
    held = min(held_bytes, default=rss_bytes)
    explained = (_HELD_FACTOR + cores / 100) * seen_bytes + _HELD_BYTES + cores * _HELD_BYTES_A_CORE
    if len(held_bytes) == PROBES and held <= explained:
        return Peak(seen_bytes, most, is_known=True)
    return Peak(seen_bytes, max(most, held), is_known=False)
