"""The edits that are worth a try against some holders, the likeliest first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from labkit.commands.profile.fixing.cures.bangs import bangs
from labkit.commands.profile.fixing.cures.copies import copies
from labkit.commands.profile.fixing.cures.elements import forced_elements
from labkit.commands.profile.fixing.cures.fields import strict_field
from labkit.commands.profile.fixing.cures.floating import no_floating
from labkit.commands.profile.fixing.cures.forcing import forced_values
from labkit.commands.profile.fixing.cures.twins import twins
from labkit.commands.profile.fixing.edits import Edit, Sort
from labkit.commands.profile.fixing.program import Program
from labkit.commands.profile.fixing.suspects import Suspects
from labkit.commands.profile.memory.facts import Holder, Kind

CURES = (twins, forced_values, forced_elements, bangs, copies, no_floating)

# How well each sort of edit suits each kind of holder. No edit ends a thread.
_SUITS: dict[Kind, dict[Sort, float]] = {
    "thunks": {"strictness": 1, "discarding": 0.7, "floating": 0.15, "copying": 0.05},
    "stack": {"strictness": 0.7, "discarding": 1},
    "slices": {"copying": 1, "strictness": 0.4},
    "pinned": {"copying": 0.7, "strictness": 0.4},
    "top-level": {"floating": 1, "strictness": 0.3, "discarding": 0.5},
    "structure": {"floating": 0.6, "strictness": 0.5, "discarding": 1, "copying": 0.2},
}
_MOST_HOLDERS, _SMALLEST_SHARE, _SMALLEST_BYTES = 6, 0.03, 2**19


def worth_fixing(holders: Sequence[Holder]) -> list[Holder]:
    """Whatever the verdict: thunks that are "in use" can still be larger than their values."""
    least = max(_SMALLEST_SHARE * sum(each.bytes for each in holders), _SMALLEST_BYTES)
    return [each for each in holders if each.bytes >= least][:_MOST_HOLDERS]


def candidates(holders: Sequence[Holder], program: Program) -> list[Edit]:
    """The `promise` of each now allows for its place, and for the size and kind of its holder."""
    best: dict[Edit, Edit] = {}
    largest = max((each.bytes for each in holders), default=1)
    for holder in _curable(holders):
        share = (holder.bytes / largest) ** 0.3
        for edit, nearness in _near(holder, program):
            promise = edit.promise * nearness * share * _SUITS[holder.kind].get(edit.sort, 0)
            if promise > (best[edit].promise if edit in best else 0):
                best[edit] = replace(edit, promise=promise)
    return sorted(best.values(), key=lambda each: (-each.promise, each.splices))


def _curable(holders: Sequence[Holder]) -> list[Holder]:
    """Where threads pile up, the structures that they keep go only with them."""
    is_of_threads = any(each.kind == "threads" for each in holders[:1])
    kinds = ("thunks", "slices") if is_of_threads else tuple(_SUITS)
    return [each for each in holders if each.kind in kinds]


def _near(holder: Holder, program: Program) -> Iterator[tuple[Edit, float]]:
    suspects = Suspects(holder, program)
    for field, nearness in suspects.fields.items():
        if edit := strict_field(field):
            yield edit, nearness
    for definition in suspects.definitions:
        for edit in (each for cure in CURES for each in cure(definition, program)):
            yield edit, suspects.nearness(definition, edit.subject)
