"""What the memory profile says."""

from collections.abc import Sequence

from labkit.commands.profile.changes import largest_changes, place_of
from labkit.commands.profile.memory.facts import Holder, Holding, MemoryProfile
from labkit.commands.profile.section import LONGEST_CELL, ROWS_PRINTED, Section
from labkit.formats.views import Listing, shortened
from labkit.measure.records import Facts
from labkit.units import MISSING, format_bytes

_SMALL_HEAP_BYTES = 4 * 2**20
_WORTH_SHARING, _WORTH_LEADING = 0.1, 0.2


def memory_section(profile: MemoryProfile, earlier: MemoryProfile | None) -> Section:
    answer = _on_holders(profile, earlier) if profile.holders else [_on_sites(profile)]
    answer += [each.text for each in profile.findings if each.leads]
    listings = []
    if not profile.holders:
        listings.append(sites_listing(profile, ROWS_PRINTED))
    elif (profile.peak_bytes or 0) >= _SMALL_HEAP_BYTES:
        listings.append(holders_listing(profile, ROWS_PRINTED))
    if earlier and earlier.peak_bytes and profile.peak_bytes:
        if not _is_cured(earlier, profile):
            answer.append(f"Against the earlier profile, {_peaks(earlier, profile)}.")
        listings.append(memory_changes(earlier, profile))
    details = [each.text for each in profile.findings if not each.leads]
    tables: dict[str, Sequence[Facts]] = {
        "heap": profile.heap,
        "holders": profile.holders,
        "sharing": profile.sharing,
    }
    return Section(
        answer=answer,
        listings=listings,
        details=[*details, *_on_sharing(profile)],
        tables={name: [each.model_dump() for each in rows] for name, rows in tables.items()},
    )


def sentence(holder: Holder) -> str:
    joint = {"threads": ",", "stack": ":"}.get(holder.kind, ", held by")
    also = f" It is also reached through {holder.also_held_by}." if holder.also_held_by else ""
    return f"{format_bytes(holder.bytes)} is {holder.what}{joint} {holder.held_by}.{also}"


def _on_holders(profile: MemoryProfile, earlier: MemoryProfile | None) -> list[str]:
    least = _WORTH_LEADING * profile.holders[0].bytes
    troubled = [each for each in profile.holders if each.growing and each.bytes >= least]
    if not troubled and (
        small := next((each for each in profile.holders if each.verdict == "leak"), None)
    ):
        return [
            f"Most of the heap is in use, but a small part leaks. {sentence(small)}",
            small.cure,
        ]
    if leak := next((each for each in troubled if each.verdict == "leak"), None):
        return [f"The program leaks. {sentence(leak)}", leak.cure]
    opening = []
    if earlier and _is_cured(earlier, profile):
        opening.append(f"The leak is gone: {_peaks(earlier, profile)}.")
    if troubled:
        first = troubled[0]
        if first.kind == "stack":
            return [*opening, f"The stack grows. {sentence(first)}", first.cure]
        doubt = f"Only you can tell whether all of it is needed. {first.cure}"
        return [*opening, f"The heap grows until the end. {sentence(first)}", doubt]
    peak = format_bytes(profile.peak_bytes or 0)
    if (profile.peak_bytes or 0) < _SMALL_HEAP_BYTES:
        return opening or [f"No leak: the live heap peaks at {peak}."]
    opening = opening or [f"No leak was seen: the live heap peaks at {peak}, and that is in use."]
    return [f"{opening[0]} {sentence(profile.holders[0])}"]


def _is_cured(before: MemoryProfile, after: MemoryProfile) -> bool:
    grew = any(each.growing for each in before.holders or before.heap)
    is_smaller = (after.peak_bytes or 0) < (before.peak_bytes or 0) / 2
    leaks = any(each.verdict == "leak" for each in after.holders)
    return bool(after.holders) and grew and is_smaller and not leaks


def _peaks(before: MemoryProfile, after: MemoryProfile) -> str:
    old, new = (format_bytes(each.peak_bytes or 0) for each in (before, after))
    return f"the live heap's peak went from {old} to {new}"


def _on_sites(profile: MemoryProfile) -> str:
    """A census shows who allocated, and has no evidence of a leak."""
    if not profile.heap:
        return ""
    peak = format_bytes(profile.peak_bytes or 0)
    if growing := next((each for each in profile.heap if each.growing), None):
        return f"The heap grows to {peak}. {_allocated(growing)}"
    largest = _allocated(profile.heap[0])
    return f"No part of the heap was seen to grow, and it peaks at {peak}. {largest}"


def _allocated(site: Holding) -> str:
    where = f"{site.source}, in {site.name}" if site.source else site.name
    return f"Up to {format_bytes(site.peak_bytes)} is {site.holds} from {where}."


def _on_sharing(profile: MemoryProfile) -> list[str]:
    saved = sum(each.saved_bytes for each in profile.sharing)
    if saved < max(_WORTH_SHARING * (profile.peak_bytes or 0), _SMALL_HEAP_BYTES / 4):
        return []
    most = profile.sharing[0].name
    return [f"Sharing equal small values would save {format_bytes(saved)} or more, most in {most}."]


def holders_listing(profile: MemoryProfile, most: int) -> Listing:
    rows = [
        [
            format_bytes(each.bytes),
            each.verdict,
            each.kind,
            shortened(each.name, LONGEST_CELL),
            each.source or MISSING,
        ]
        for each in profile.holders[:most]
    ]
    return Listing(["holds", "state", "kind", "holder", "source"], rows, "Who holds the memory")


def sites_listing(profile: MemoryProfile, most: int) -> Listing:
    rows = [
        [
            format_bytes(each.peak_bytes),
            "yes" if each.growing else "no",
            each.source or MISSING,
            shortened(each.name, LONGEST_CELL),
            shortened(", ".join(filter(None, [each.holds, each.beside])), LONGEST_CELL),
        ]
        for each in profile.heap[:most]
    ]
    return Listing(["live", "grows", "source", "in", "holds"], rows, "Who allocated it")


def memory_changes(before: MemoryProfile, after: MemoryProfile) -> Listing:
    def amounts(profile: MemoryProfile) -> list[tuple[str, float]]:
        if before.holders and after.holders:
            return [(place_of(each.name, each.source), each.bytes) for each in profile.holders]
        return [(place_of(each.name, each.source), each.peak_bytes) for each in profile.heap]

    return largest_changes(amounts(before), amounts(after), "bytes", "heap")
