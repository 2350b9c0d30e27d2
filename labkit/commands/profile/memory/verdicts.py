"""Whether a holder leaks, only grows, or is in use. A leak needs both growth and waste."""

from collections import Counter
from collections.abc import Sequence

from labkit.commands.profile.memory.closures import Closures
from labkit.commands.profile.memory.division import Division, Key
from labkit.commands.profile.memory.facts import Verdict
from labkit.commands.profile.memory.growth import grown_until
from labkit.commands.profile.memory.holding import Holds
from labkit.commands.profile.memory.masses import Mass
from labkit.commands.profile.memory.progress import progress_at
from labkit.commands.profile.memory.trouble import first_records, is_chain
from labkit.haskell.heap_graph.snapshot import History

# What stops growing before this share of the run has been loaded, and is then used.
_NEAR_THE_END = 0.85
_STILL_RISING = 0.97
# Thunks that keep so many times their own size alive cost more than any likely result.
_BURDEN = 8
_MOST = 0.5


class Verdicts:
    def __init__(self, history: History, divisions: Sequence[Division], closures: Closures) -> None:
        self._history, self._divisions = history, divisions
        self._closures, self._holds = closures, Holds(closures)

    def of(self, key: Key, division: Division) -> Verdict:
        masses = division.masses[key]
        if (until := self._grown_until(key, division)) is None:
            return "in use"
        if self._is_waste(masses):
            return "leak"
        if key.kind == "stack":
            return "grows"
        if key.kind == "threads":  # a pool is started early, and then works
            return "leak" if until > _MOST else "in use"
        if not self._lasts_to_the_end(until):
            return "in use"
        return "leak" if self._holds.is_in_channel(masses[0]) else "grows"

    def _is_waste(self, masses: Sequence[Mass]) -> bool:
        """However the run goes on."""
        first = masses[0]
        if first.kind == "thunks":
            thunks = [group for mass in masses for group in mass.troubled]
            held, own = sum(each.bytes for each in thunks), sum(each.own_bytes for each in thunks)
            is_own_code = bool(self._closures.of(first.focus.code).place)
            return is_chain(masses) or (is_own_code and held >= _BURDEN * own)
        if first.kind == "top-level":
            return self._holds.is_floated(first) and not self._holds.is_in_cell(first)
        return first.kind in ("slices", "pinned")

    def _grown_until(self, key: Key, division: Division) -> float | None:
        """A local value passes from frame to frame, so it is also followed by its contents."""
        divisions, masses = self._divisions, division.masses[key]
        progress = [each.progress for each in divisions]
        if is_chain(masses) and any(each.divider.is_unwinding() for each in divisions):
            # Evaluating a chain takes much longer than making it, and is no use of it.
            divisions = divisions[: divisions.index(division) + 1]
            progress = [each.progress / division.progress for each in divisions]
        until = grown_until([each.bytes_of(key) for each in divisions], progress)
        if until is not None or key.kind == "top-level":
            return until
        sizes = Counter[int]()
        for each in (each for mass in masses for each in mass.contents()):
            sizes[each.code] += each.bytes
        # Entries that are merely being evaluated take more room, but do not become more.
        records = [each.code for each in first_records(masses[0].focus, self._closures)]
        counted = records[:1] if key.kind == "structure" else []
        for code in [*counted, *(code for code, _ in sizes.most_common(1))]:
            if sizes[code] > _MOST * division.bytes_of_code(code):
                scale = division.bytes_of(key) / sizes[code]
                amounts = [scale * each.bytes_of_code(code) for each in divisions]
                return grown_until(amounts, progress)
        return None

    def _lasts_to_the_end(self, until: float) -> bool:
        """After the last snapshot, only the runtime's bound on the live heap is known."""
        if until < self._divisions[-1].progress:
            return until >= _NEAR_THE_END
        history = self._history
        events = ((progress_at(each, history), each.live_bytes) for each in history.events)
        later = [(until, self._divisions[-1].live_bytes)]
        later += [(progress, size) for progress, size in events if progress > until]
        top = max(size for _, size in later)
        risen = next(progress for progress, size in later if size >= _STILL_RISING * top)
        return risen >= _NEAR_THE_END
