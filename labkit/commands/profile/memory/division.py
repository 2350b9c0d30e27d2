"""One snapshot's masses, by holder."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from labkit.commands.profile.memory.closures import Closures, Sort
from labkit.commands.profile.memory.facts import Kind, Step
from labkit.commands.profile.memory.holding import Hold, Holds
from labkit.commands.profile.memory.masses import Divider, Mass, path_to
from labkit.haskell.heap_graph.snapshot import Snapshot


class Key(NamedTuple):
    kind: Kind
    step: Step


class Division:
    """`keys`, and the masses of each, have the largest first. `progress` is the share of the
    run that has passed."""

    def __init__(self, snapshot: Snapshot, progress: float, closures: Closures) -> None:
        self.snapshot, self.progress = snapshot, progress
        self.live_bytes = snapshot.moment.live_bytes
        self.divider = Divider(snapshot, closures)
        self.masses: dict[Key, list[Mass]] = defaultdict(list)
        self.holds: dict[Key, Hold] = {}
        holds = Holds(closures)
        for mass in sorted(self.divider.masses(), key=lambda each: -each.bytes):
            hold, root = holds.hold_of(mass), closures.of(path_to(mass.focus)[0].code)
            if mass.kind == "structure" and root.sort is Sort.TOP_LEVEL:
                mass = replace(mass, kind="top-level")
            is_anonymous = not hold.is_named and mass.kind not in ("stack", "threads")
            makers = holds.makers_of(mass) if is_anonymous else []
            key = Key(mass.kind, makers[0] if makers else hold.step)
            self.masses[key].append(mass)
            self.holds.setdefault(key, hold)
        self.keys = sorted(self.masses, key=lambda key: -self.bytes_of(key))

    def bytes_of(self, key: Key) -> int:
        return sum(mass.bytes for mass in self.masses.get(key, ()))

    def bytes_of_code(self, code: int) -> int:
        return sum(each.bytes for each in self.snapshot.sites if each.code == code)
