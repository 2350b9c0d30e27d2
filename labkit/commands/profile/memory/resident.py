"""Why a process has more memory than its live heap."""

from labkit.commands.profile.memory.facts import Finding
from labkit.commands.profile.memory.growth import grown_until
from labkit.commands.profile.memory.progress import progress_at
from labkit.haskell.heap_graph.snapshot import History, Moment
from labkit.units import format_bytes

_NOTICEABLE_BYTES = 32 * 2**20
# The copying collector needs up to three times the live heap, so only more than that is odd.
_FAR_ABOVE, _ABOVE = 4, 1.5


def resident_findings(history: History, *, is_troubled: bool) -> list[Finding]:
    """Where the live heap `is_troubled`, that explains RSS well enough for the answer."""
    moments = [each.moment for each in history.snapshots]
    progress = [progress_at(each, history) for each in moments]
    found = [
        _foreign(moments, progress),
        _kept(moments, leads=not is_troubled),
        _at_the_peak(moments),
    ]
    return [each for each in found if each]


def _foreign(moments: list[Moment], progress: list[float]) -> Finding | None:
    most = max(moments, key=lambda each: each.foreign_bytes)
    if most.foreign_bytes < max(_NOTICEABLE_BYTES, most.live_bytes / 4):
        return None
    grows = grown_until([each.foreign_bytes for each in moments], progress) is not None
    text = (
        f"{format_bytes(most.foreign_bytes)} is foreign memory, outside GHC's heap"
        f"{', and it grows' if grows else ''}. That comes from malloc or a C library: look for a "
        "missing free, or for ForeignPtrs that are kept, or whose finalizers wait for a collection."
    )
    return Finding(text=text, leads=grows or most.foreign_bytes > most.live_bytes)


def _kept(moments: list[Moment], *, leads: bool) -> Finding | None:
    last = moments[-1]
    if last.resident_bytes < _FAR_ABOVE * last.live_bytes + _NOTICEABLE_BYTES:
        return None
    opening = (
        f"Later the heap takes {format_bytes(last.resident_bytes)} of RSS with only "
        f"{format_bytes(last.live_bytes)} live"
    )
    if last.resident_bytes > 2 * last.claimed_bytes:
        cause = (
            "the runtime has given the rest back, but Linux takes it only when memory is short. "
            "With +RTS --disable-delayed-os-memory-return, RSS falls at once."
        )
    elif max(each.live_bytes for each in moments) > _FAR_ABOVE * last.live_bytes:
        cause = (
            "the runtime keeps the rest from the peak, and gives it back over several major "
            "collections. With +RTS -Fd1 it does so sooner."
        )
    else:
        cause = "the rest is nurseries (+RTS -A, one for each core), old garbage and free blocks."
    return Finding(text=f"{opening}: {cause}", leads=leads)


def _at_the_peak(moments: list[Moment]) -> Finding | None:
    peak = max(moments, key=lambda each: each.live_bytes)
    if peak.resident_bytes < max(_ABOVE * peak.live_bytes, _NOTICEABLE_BYTES):
        return None
    text = (
        f"With {format_bytes(peak.live_bytes)} live, the heap takes "
        f"{format_bytes(peak.resident_bytes)} of RSS, since the collector needs room to copy into."
    )
    return Finding(text=text, leads=False)
