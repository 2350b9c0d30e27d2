"""The profiles as tables, for a terminal and a report alike."""

from labkit.commands.profile.changes import Change, heap_changes, time_changes
from labkit.commands.profile.facts import Cost, Profiles
from labkit.formats.views import Listing, shortened
from labkit.units import MISSING, format_bytes, format_quantity

_LONGEST = 60
_LEAST_SHARE = 0.001


def heap(profiles: Profiles, most: int) -> Listing:
    rows = [
        [
            format_bytes(each.peak_bytes),
            "yes" if each.growing else "no",
            each.source or MISSING,
            shortened(each.name, _LONGEST),
            shortened(", ".join(filter(None, [each.holds, each.beside])), _LONGEST),
        ]
        for each in profiles.heap[:most]
    ]
    note = "What a library allocates in step with one of your lines is counted with that line."
    return Listing(
        ["at its peak", "grows", "source", "in", "holds"], rows, "The heap by place", [note]
    )


def costliest(profiles: Profiles, most: int) -> list[Cost]:
    """Never empty for a flat profile, whose largest share may be below the least."""
    return profiles.time[:1] + [
        each for each in profiles.time[1:most] if each.share >= _LEAST_SHARE
    ]


def time(profiles: Profiles, most: int) -> Listing:
    rows = [
        [
            f"{each.share:.1%}",
            each.source or MISSING,
            *(shortened(t, _LONGEST) for t in (each.name, each.text)),
        ]
        for each in costliest(profiles, most)
    ]
    return Listing([profiles.work_unit, "source", "in", "text"], rows, "The costliest code")


def changes(before: Profiles, after: Profiles) -> list[Listing]:
    return [
        _changes(heap_changes(before, after), "bytes", "heap"),
        _changes(time_changes(before, after), "count", after.work_unit),
    ]


def _changes(found: list[Change], unit: str, what: str) -> Listing:
    rows = [
        [
            "grew" if each.after > each.before else "shrank",
            *(format_quantity(round(amount), unit) for amount in (each.before, each.after)),
            shortened(each.place, _LONGEST),
        ]
        for each in found
    ]
    return Listing([what, "before", "after", "place"], rows, f"The largest changes in {what}")
