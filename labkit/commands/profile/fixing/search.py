"""Find few edits that lower the peak, in few builds.

First the likeliest edits are tried together, in batches that grow, since a cure often takes two or
three. Then those are dropped that are not needed.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from labkit.commands.profile.fixing.edits import Edit
from labkit.commands.profile.fixing.shrinking import next_to_try
from labkit.running.residency import Peak

# The first batch has only the edits that are nearly as likely as the likeliest.
_FIRST_BATCH, _NEARLY = 3, 0.7
_BATCH_ENDS = (9, 22, 48)
_BUILDS_TO_SHRINK = 4
# With so little left, no larger batch is tried.
_CURED_SHARE, _CURED_BYTES = 0.03, 2**20
# Peaks that are nearer than this count as equal.
_SAME_FACTOR, _SAME_BYTES = 1.15, 2**19


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """`peak` is None if the edits did harm. `blamed` are those at which GHC found an error."""

    peak: Peak | None = None
    blamed: Sequence[Edit] = ()


@dataclass(frozen=True)
class Found:
    """It `is_minimal` if each edit was seen to be needed."""

    edits: Sequence[Edit]
    peak: Peak
    is_minimal: bool = False


@dataclass
class Searcher:
    """`attempt` costs one build, and is called at most `builds` times. It is also told the size
    above which a peak is of no use, and need not be measured closely."""

    attempt: Callable[[Sequence[Edit], float], Outcome]
    before: Peak
    builds: int
    _seen: dict[frozenset[Edit], Outcome] = field(default_factory=dict)

    def search(self, edits: Sequence[Edit]) -> Found | None:
        found = self._grow(edits)
        return self._shrink(found) if found else None

    def _grow(self, edits: Sequence[Edit]) -> Found | None:
        first = sum(each.promise >= _NEARLY * edits[0].promise for each in edits[:_FIRST_BATCH])
        batches = deque(edits[start:end] for start, end in pairwise((0, first, *_BATCH_ENDS)))
        harmless: list[Edit] = []
        best: Found | None = None
        while batches and self._left > (_BUILDS_TO_SHRINK if best else 0):
            if not (batch := batches.popleft()):
                continue
            limit = best.peak if best else self.before
            outcome = self._outcome([*harmless, *batch], limit.seen_bytes / _SAME_FACTOR)
            if rejected := set(outcome.blamed) & set(batch):
                # What is left joins the next batch, if that is small, to save a build.
                rest = [each for each in batch if each not in rejected]
                is_joined = batches and len(rest) < len(rejected)
                batches.appendleft([*rest, *batches.popleft()] if is_joined else rest)
            elif not outcome.peak or _is_above(outcome.peak, limit):
                _split(batch, batches)
            else:
                harmless += batch
                if self._counts(outcome.peak) and (not best or _is_above(limit, outcome.peak)):
                    best = Found(list(harmless), outcome.peak)
                    if outcome.peak.seen_bytes <= self._cured_bytes:
                        break
        return best

    def _shrink(self, found: Found) -> Found:
        edits, peak = list(found.edits), found.peak
        failed = [each for each, seen in self._seen.items() if seen.peak and each < set(edits)]
        while fewer := next_to_try(edits, failed, is_last=self._left == 1):
            if not self._left:
                return Found(edits, peak)
            after = self._outcome(fewer, _most_that_equals(found.peak)).peak
            if after and self._counts(after) and not _is_above(after, found.peak):
                edits, peak = fewer, after
            else:
                failed.append(frozenset(fewer))
        return Found(edits, peak, is_minimal=True)

    def _outcome(self, edits: Sequence[Edit], useless_bytes: float) -> Outcome:
        if (key := frozenset(edits)) not in self._seen:
            self._seen[key] = self.attempt(edits, useless_bytes)
        return self._seen[key]

    def _counts(self, peak: Peak) -> bool:
        return peak.most_bytes < self.before.seen_bytes and _is_above(self.before, peak)

    @property
    def _left(self) -> int:
        return self.builds - len(self._seen)

    @property
    def _cured_bytes(self) -> float:
        return max(_CURED_SHARE * self.before.seen_bytes, _CURED_BYTES)


def _most_that_equals(peak: Peak) -> float:
    return _SAME_FACTOR * peak.seen_bytes + _SAME_BYTES


def _is_above(one: Peak, other: Peak) -> bool:
    return one.seen_bytes > _most_that_equals(other)


def _split(harmful: Sequence[Edit], batches: deque[Sequence[Edit]]) -> None:
    """The bold edits are the likely culprits, so they wait until after the next batch."""
    bold = [each for each in harmful if each.is_bold]
    if 0 < len(bold) < len(harmful):
        batches.insert(1, bold)
        batches.appendleft([each for each in harmful if not each.is_bold])
    elif len(harmful) > 1:
        middle = (len(harmful) + 1) // 2
        batches.extendleft([harmful[middle:], harmful[:middle]])
