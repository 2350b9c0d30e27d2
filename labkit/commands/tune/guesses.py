"""What is worth trying next, from the GC statistics of the best setting so far."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from labkit.commands.tune.facts import Program
from labkit.haskell.rts_flags import Flags, by_knob, in_force, nursery_bytes, size_bytes, size_text
from labkit.units import counted, format_bytes

# A part of the time too small for any flag to win a difference that could be confirmed.
_NEGLIGIBLE = 0.02
_LARGE = 0.1
_MIB = 2**20
_IDLE_DELAY = "-I0.3"  # the runtime's own
_THRIFTY = [("-c",), ("-F1.5",), ("-F1.2",)]
_LARGEST_NURSERY_BYTES = 512 * _MIB
# From these nursery sizes on, the runtime sets -n itself, and balances minor collections.
_CHUNKED_BYTES, _BALANCED_BYTES = 16 * _MIB, 32 * _MIB


@dataclass(frozen=True)
class Position:
    """The best setting so far. `room_bytes` is the memory that it may still grow by, and
    `lull_s` the default's longest wait before a major collection, where that is known."""

    program: Program
    goal: str
    cores: int
    default_capabilities: int
    flags: Flags
    statistics: Mapping[str, float]
    residency_bytes: float
    room_bytes: float
    minds_pauses: bool = False
    is_server: bool = False
    lull_s: float = math.inf

    @property
    def knobs(self) -> dict[str, str]:
        return by_knob([*self.program.default_flags, *self.flags])

    @property
    def capabilities(self) -> int:
        return round(self.statistics.get("capabilities", 1))

    @property
    def nursery_bytes(self) -> int:
        return nursery_bytes(self.knobs.values(), self.program.version_numbers)

    def share(self, generation: str) -> float:
        """Of the elapsed time. With no statistics, nothing can be ruled out."""
        spent = self.statistics.get(f"{generation} GC elapsed")
        return 1 if spent is None else spent / self.statistics["total elapsed"]

    def evidence(self, generation: str) -> str:
        if f"{generation} GC elapsed" not in self.statistics:
            return "the program left no GC statistics"
        count = counted(round(self.statistics[f"{generation} collections"]), "collection")
        return f"{generation} GC takes {self.share(generation):.0%} of the time, in {count}"

    def after(self, change: Flags, without: str = "") -> Flags:
        """The setting with `change`, less flags that repeat the default or could do nothing."""
        version, theirs = self.program.version_numbers, self.program.default_flags
        usual = [f"-N{self.default_capabilities}", by_knob(theirs).get("qg", "-qg0")]
        usual += [f"-A{size_text(nursery_bytes(theirs, version))}"]
        knobs = by_knob(flag for flag in (*self.flags, *change) if flag != without)
        idle: list[str] = []
        if knobs.get("N", usual[0]) == "-N1":
            idle += ["qg", "qn", "qb", "n"]
        if knobs.get("qg", usual[1]) == "-qg":
            idle += ["qn", "qb"]
        if nursery_bytes([*theirs, *knobs.values()], version) >= _CHUNKED_BYTES:
            idle += ["n"]
        return in_force(f for knob, f in knobs.items() if knob not in idle and f not in usual)


@dataclass(frozen=True)
class Guesses:
    """Changes to try one at a time, the most promising first, and the figure that suggests them."""

    reason: str
    changes: Sequence[Flags] = ()


def capabilities(now: Position) -> Guesses:
    if not now.program.is_threaded:
        return Guesses("the program is not threaded")
    reason = f"it runs with -N{now.capabilities} on {counted(now.cores, 'usable core')}"
    every, half = f"-N{now.cores}", f"-N{now.cores // 2}"
    changes: list[Flags] = []
    if now.capabilities > 1:
        changes += [("-qg",), ("-N1",)]
    if now.cores > 1 and now.capabilities > now.cores:
        changes += [(every,), (every, "-qg")]
    elif now.cores > now.capabilities and now.goal not in ("cpu", "memory"):
        changes.append((every, "-qg0"))
        if not now.flags:  # whether the program itself is parallel needs asking only once
            changes.append((every, "-qg"))
    if now.cores >= 4 and now.capabilities > 1:
        changes += [(half,)]
    return Guesses(reason, changes)


def old_generation(now: Position) -> Guesses:
    """-O and -F both make major collections rarer, at a cost in memory."""
    reason = f"{now.evidence('major')}; at most {format_bytes(now.residency_bytes)} is live"
    if now.room_bytes < 0:
        return Guesses(f"memory is over the cap; {reason}", _THRIFTY)
    if now.goal == "memory":
        return Guesses(reason, _THRIFTY)
    if now.minds_pauses and now.is_server:  # they would only put the pause off until after the load
        return Guesses(reason)
    if now.share("major") < _NEGLIGIBLE and not now.minds_pauses:
        return Guesses(reason)
    held = now.statistics["peak RSS"]
    sizes = [size_text(max(factor * now.residency_bytes, factor * 8 * _MIB)) for factor in (2, 8)]
    # The old generation cannot outgrow what is copied into it.
    growth = [min(size_bytes(size) or 0, now.statistics.get("copied", math.inf)) for size in sizes]
    changes: list[Flags] = [
        (f"-O{size}",)
        for size, grown in zip(sizes, growth, strict=True)
        if grown <= held + now.room_bytes
    ]
    if "O" not in now.knobs and 2 * now.residency_bytes <= now.room_bytes:
        changes.append(("-F4",))
    return Guesses(reason, changes)


def nursery(now: Position) -> Guesses:
    """A larger one has fewer survivors to copy. A smaller one stays in the processor's cache."""
    size = now.nursery_bytes
    usual = nursery_bytes(now.program.default_flags, now.program.version_numbers)
    if size != usual:  # further the same way, and halfway back
        sizes = [4 * size, size // 2, _MIB] if size > usual else [size // 2, 2 * size]
    elif now.goal == "memory":
        sizes = [size // 4, size // 16]
    elif now.minds_pauses:
        sizes = [size // 4, size // 16, 16 * size]
    else:
        sizes = [4 * size, 16 * size, min(size, _MIB)]
        if size > 2 * _MIB:
            sizes.append(size // 2)
    may_grow = now.share("minor") + now.share("major") >= _NEGLIGIBLE or now.minds_pauses
    most = size + max(now.room_bytes, 0) / now.capabilities if may_grow else size
    sizes = [min(each, _LARGEST_NURSERY_BYTES) for each in sizes]
    changes = [(f"-A{size_text(each)}",) for each in sizes if _MIB // 16 <= each <= most]
    return Guesses(f"{now.evidence('minor')}; the nursery is {format_bytes(size)}", changes)


def parallel_collection(now: Position) -> Guesses:
    if now.capabilities == 1 or now.share("minor") + now.share("major") < _NEGLIGIBLE:
        return Guesses("")
    changes: list[Flags] = [("-qg",), ("-qg0",), ("-qg1",)]
    changes.append(("-qb",) if now.nursery_bytes >= _BALANCED_BYTES else ("-qb0",))
    if now.capabilities >= 4:
        changes.append((f"-qn{now.capabilities // 2}",))
    changes.append((f"-n{size_text(now.nursery_bytes / 4)}",))
    balance = now.statistics.get("work balance")
    reason = "GC is sequential" if balance is None else f"GC's work balance is {balance:.0f}%"
    return Guesses(f"{reason}, at -N{now.capabilities}", changes)


def collector(now: Position) -> Guesses:
    changes: list[Flags] = []
    has_idle_core = now.cores > now.capabilities and now.goal == "wall"
    could_be_faster = has_idle_core and now.share("major") >= _LARGE
    if now.program.is_threaded and (now.minds_pauses or now.is_server or could_be_faster):
        changes.append(("-xn",))
    suggested = size_text(max(4 * now.residency_bytes, 64 * _MIB))
    fits = (size_bytes(suggested) or 0) <= now.statistics["peak RSS"] + now.room_bytes
    may_grow = not now.minds_pauses and now.goal != "memory"
    if fits and may_grow and now.share("minor") + now.share("major") >= _LARGE:
        changes.append((f"-H{suggested}",))
    return Guesses(f"{now.evidence('minor')}; {now.evidence('major')}", changes)


def idle_collection(now: Position) -> Guesses:
    """A threaded runtime collects everything once it has been idle, and a request may then wait."""
    if not now.is_server or not now.program.is_threaded:
        return Guesses("")
    delay_s = _seconds(by_knob(now.program.default_flags).get("I", _IDLE_DELAY)[2:])
    if not 0 < delay_s <= now.lull_s:  # it never collects while idle, so -I can change nothing
        return Guesses("")
    return Guesses(
        f"a server may collect while idle; {now.evidence('major')}", [("-I0",), ("-I2",)]
    )


def _seconds(text: str) -> float:
    """As the runtime reads a delay: what is no number is 0."""
    try:
        return float(text)
    except ValueError:
        return 0


def stages(now: Position) -> dict[str, Callable[[Position], Guesses]]:
    """In the order of their usual effect, since the budget may end before the last."""
    usual: dict[str, Callable[[Position], Guesses]] = {
        "capabilities": capabilities,
        "old generation": old_generation,
        "nursery": nursery,
        "parallel GC": parallel_collection,
        "collector": collector,
        "idle GC": idle_collection,
        # Cores can gain the most, and one busy moment or too small a nursery can hide that.
        "capabilities again": capabilities,
    }
    if now.is_server:
        return {"collector": collector, "idle GC": idle_collection, **usual}
    return {"collector": collector, **usual} if now.minds_pauses else usual
