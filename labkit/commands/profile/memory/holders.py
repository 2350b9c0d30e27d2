"""The holders of a program's memory, at the moment that tells most."""

from labkit.commands.profile.memory.closures import Closures
from labkit.commands.profile.memory.clues import cut_of_slice
from labkit.commands.profile.memory.division import Division, Key
from labkit.commands.profile.memory.facts import Holder
from labkit.commands.profile.memory.holding import Holds, at
from labkit.commands.profile.memory.progress import progress_at
from labkit.commands.profile.memory.trouble import cure_for, is_chain, what_it_is
from labkit.commands.profile.memory.verdicts import Verdicts
from labkit.haskell.heap_graph.snapshot import History

_MOST_HOLDERS = 30
# The smallest heap, as a share of the peak, that may stand for it.
_LARGE_ENOUGH = 0.08


class Holders:
    """`telling` is the peak, unless by then a chain or a stack has turned into something else."""

    def __init__(self, history: History, closures: Closures) -> None:
        self._closures, self._holds = closures, Holds(closures)
        self.divisions = [
            Division(each, progress_at(each.moment, history), closures)
            for each in history.snapshots
        ]
        self.progress = [each.progress for each in self.divisions]
        self._verdicts = Verdicts(history, self.divisions, closures)
        self.peak = max(self.divisions, key=lambda each: each.live_bytes)
        self.telling = self._telling()

    def listed(self) -> list[Holder]:
        return list(map(self._holder, self.telling.keys[:_MOST_HOLDERS]))

    def _telling(self) -> Division:
        is_unwinding = self.peak.divider.is_unwinding()
        if not is_unwinding and self._is_troubled(self.peak):
            return self.peak
        earlier = self.divisions[: self.divisions.index(self.peak)]
        for each in sorted(earlier, key=lambda each: -each.live_bytes):
            if each.live_bytes < _LARGE_ENOUGH * self.peak.live_bytes or not each.keys:
                break
            key = each.keys[0]
            is_cause = is_chain(each.masses[key]) if is_unwinding else key.kind == "stack"
            if is_cause and not each.divider.is_unwinding() and self._is_troubled(each):
                return each
        return self.peak

    def _is_troubled(self, division: Division) -> bool:
        return any(self._verdicts.of(key, division) != "in use" for key in division.keys[:1])

    def _holder(self, key: Key) -> Holder:
        masses, hold = self.telling.masses[key], self.telling.holds[key]
        verdict, makers = self._verdicts.of(key, self.telling), self._holds.makers_of(masses[0])
        if (
            key.kind == "slices"
            and makers
            and (cut := cut_of_slice(makers[0], self._closures.types))
        ):
            makers.insert(0, cut)
        what = what_it_is(masses, self._closures, self.telling.divider)
        if makers and key.kind not in ("stack", "threads"):
            verb = "made" if key.kind in ("thunks", "slices") else "filled"
            what += f", {verb} in {at(makers[0])}"
        return Holder(
            name=key.step.name,
            source=key.step.source,
            bytes=self.telling.bytes_of(key),
            growing=verdict != "in use",
            kind=key.kind,
            verdict=verdict,
            what=what,
            held_by=hold.phrase,
            also_held_by=self._holds.also_holding(masses[0], hold),
            cure="" if verdict == "in use" else cure_for(masses[0], self._closures),
            path=self._holds.path_of(masses[0]),
            made_at=makers,
        )
