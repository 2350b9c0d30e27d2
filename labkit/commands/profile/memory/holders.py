"""The holders of a program's memory, from all its snapshots, each with a verdict."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from labkit.commands.profile.memory.closures import Closures, Sort
from labkit.commands.profile.memory.facts import Holder, Kind, Step, Verdict
from labkit.commands.profile.memory.growth import grown_until
from labkit.commands.profile.memory.holding import Hold, Holds, at
from labkit.commands.profile.memory.masses import Divider, Mass, path_to
from labkit.commands.profile.memory.trouble import (
    CHANNELS,
    CURES,
    LONG_CHAIN,
    UNREAD_CHANNEL,
    chain_of,
    what_it_is,
)
from labkit.haskell.heap_graph.snapshot import History, Snapshot

_MOST_HOLDERS = 30
# What stops growing before this share of the run has been loaded, and is then used.
_NEAR_THE_END = 0.85
_STILL_RISING = 0.97


class Key(NamedTuple):
    kind: Kind
    step: Step


class Division:
    """One snapshot's masses, by holder. Those of one holder have the largest first."""

    def __init__(self, snapshot: Snapshot, closures: Closures) -> None:
        self.snapshot, self.divider = snapshot, Divider(snapshot, closures)
        self.masses: dict[Key, list[Mass]] = defaultdict(list)
        self.holds: dict[Key, Hold] = {}
        holds = Holds(closures)
        for mass in sorted(self.divider.masses(), key=lambda each: -each.bytes):
            hold = holds.hold_of(mass)
            if (
                mass.kind == "structure"
                and closures.of(path_to(mass.focus)[0].code).sort is Sort.TOP_LEVEL
            ):
                mass = replace(mass, kind="top-level")
            is_anonymous = not hold.is_named and mass.kind not in ("stack", "threads")
            makers = holds.makers_of(mass) if is_anonymous else []
            key = Key(mass.kind, makers[0] if makers else hold.step)
            self.masses[key].append(mass)
            self.holds.setdefault(key, hold)

    def bytes_of(self, key: Key) -> int:
        return sum(mass.bytes for mass in self.masses.get(key, ()))

    def largest_first(self) -> list[Key]:
        return sorted(self.masses, key=lambda key: -self.bytes_of(key))


class Holders:
    """`telling` is the moment of the answer: the peak, unless a chain is being evaluated then."""

    def __init__(self, history: History, closures: Closures) -> None:
        self._history, self._closures, self._holds = history, closures, Holds(closures)
        self.divisions = [Division(each, closures) for each in history.snapshots]
        by_size = sorted(self.divisions, key=lambda each: -each.snapshot.moment.live_bytes)
        self.peak = self.telling = by_size[0]
        if self.peak.divider.is_unwinding():
            earlier = self.divisions[: self.divisions.index(self.peak)]
            calm = (each for each in by_size if each in earlier and not each.divider.is_unwinding())
            self.telling = next(filter(_has_long_chain, calm), self.peak)
        times = [each.moment.mutator_s for each in history.snapshots]
        self._end_s = max([*times, *(each.mutator_s for each in history.events)]) or 1
        self.progress = [each / self._end_s for each in times]

    def listed(self) -> list[Holder]:
        return [self._holder(key) for key in self.telling.largest_first()[:_MOST_HOLDERS]]

    def _holder(self, key: Key) -> Holder:
        masses, hold = self.telling.masses[key], self.telling.holds[key]
        verdict, makers = self._verdict(key), self._holds.makers_of(masses[0])
        what = what_it_is(masses, self._closures, self.telling.divider)
        if makers and key.kind not in ("stack", "threads"):
            is_made = key.kind in ("thunks", "slices")
            what += f", made in {at(makers[0])}" if is_made else f", filled in {at(makers[0])}"
        is_channel = self._is_channel(masses[0]) and key.kind in ("structure", "top-level")
        is_mutable = key.kind == "top-level" and self._is_mutable(masses[0])
        cure = UNREAD_CHANNEL if is_channel else CURES["structure" if is_mutable else key.kind]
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
            cure="" if verdict == "in use" else cure,
            path=self._holds.path_of(masses[0]),
            made_at=makers,
        )

    def _verdict(self, key: Key) -> Verdict:
        masses = self.telling.masses[key]
        is_chain = key.kind == "thunks" and chain_of(masses) >= LONG_CHAIN
        until = self._grown_until(key, is_chain=is_chain)
        if until is None:
            return "in use"
        if is_chain or self._is_floated(masses[0]):
            return "leak"
        if key.kind == "stack":
            return "grows"
        if not self._lasts_to_the_end(until):
            return "in use"
        is_wasted = key.kind in ("thunks", "threads", "slices", "pinned")
        return "leak" if is_wasted or self._is_channel(masses[0]) else "grows"

    def _grown_until(self, key: Key, *, is_chain: bool) -> float | None:
        """A local value passes from frame to frame, so it is also followed by what it is made of."""
        # A chain that is evaluated comes back as a stack or a result, which is no second filling.
        last = self.divisions.index(self.telling) + 1 if self.telling is not self.peak else None
        divisions, progress = self.divisions[:last], self.progress[:last]
        if is_chain and last:
            progress = [each / progress[-1] for each in progress]
        until = grown_until([each.bytes_of(key) for each in divisions], progress)
        if until is not None or (self.telling.holds[key].is_named and key.kind == "top-level"):
            return until
        sizes = Counter[int]()
        for each in (each for mass in self.telling.masses[key] for each in mass.contents()):
            sizes[each.code] += each.bytes
        for code, size in sizes.most_common(1):
            everywhere = [_bytes_of_code(each.snapshot, code) for each in divisions]
            share = size / max(_bytes_of_code(self.telling.snapshot, code), 1)
            if share > 0.5:
                scale = self.telling.bytes_of(key) / size
                return grown_until([scale * each for each in everywhere], progress)
        return None

    def _lasts_to_the_end(self, until: float) -> bool:
        """After the last snapshot, only the runtime's bound on the live heap is known."""
        if until < self.progress[-1]:
            return until >= _NEAR_THE_END
        later = [each for each in self._history.events if each.mutator_s >= until * self._end_s]
        top = max((each.live_bytes for each in later), default=0)
        risen = (each.mutator_s for each in later if each.live_bytes >= _STILL_RISING * top)
        return next(risen, self._end_s) >= _NEAR_THE_END * self._end_s

    def _is_floated(self, mass: Mass) -> bool:
        is_plain_value = mass.kind == "top-level" and not self._is_mutable(mass)
        return is_plain_value and self._holds.is_floated(path_to(mass.focus)[0])

    def _is_mutable(self, mass: Mass) -> bool:
        return any(self._closures.of(each.code).sort is Sort.CELL for each in path_to(mass.focus))

    def _is_channel(self, mass: Mass) -> bool:
        return any(self._closures.of(each.code).noun in CHANNELS for each in path_to(mass.focus))


def _has_long_chain(division: Division) -> bool:
    largest: Sequence[Key] = division.largest_first()[:1]
    return any(
        key.kind == "thunks" and chain_of(division.masses[key]) >= LONG_CHAIN for key in largest
    )


def _bytes_of_code(snapshot: Snapshot, code: int) -> int:
    return sum(each.bytes for each in snapshot.sites if each.code == code)
