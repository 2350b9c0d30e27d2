"""What the time profile says."""

from labkit.commands.profile.changes import largest_changes, place_of
from labkit.commands.profile.section import LONGEST_CELL, ROWS_PRINTED, Section
from labkit.commands.profile.time.facts import Cost, TimeProfile
from labkit.formats.views import Listing, shortened
from labkit.units import MISSING, format_number

_LEAST_SHARE, _WORTH_NAMING = 0.001, 0.01


def time_section(profile: TimeProfile, earlier: TimeProfile | None) -> Section:
    answer, listings = [_on_time(profile)], [costs_listing(profile, ROWS_PRINTED)]
    if earlier and earlier.work and profile.work and earlier.work_unit == profile.work_unit:
        ratio = format_number(profile.work / earlier.work)
        answer.append(f"That is {ratio} times as many {profile.work_unit} as before.")
        listings.append(time_changes(earlier, profile))
    rows = [each.model_dump() for each in profile.time]
    return Section(answer=answer, listings=listings, tables={"time": rows})


def _on_time(profile: TimeProfile) -> str:
    if not profile.time:
        return ""
    first = profile.time[0]
    spent = "instructions go" if profile.work_unit == "instructions" else "time goes"
    sentence = f"{first.share:.0%} of the {spent} to {first.name}"
    if first.source:
        return f"{sentence}, at {first.source}."
    own = next((each for each in profile.time if each.source), None)
    if own and own.share >= _WORTH_NAMING:
        return (
            f"{sentence}. Of your own lines, {own.source} in {own.name} has most: {own.share:.0%}."
        )
    return f"{sentence}."


def costliest(profile: TimeProfile, most: int) -> list[Cost]:
    """Never empty for a flat profile, whose largest share may be below the least."""
    return profile.time[:1] + [each for each in profile.time[1:most] if each.share >= _LEAST_SHARE]


def costs_listing(profile: TimeProfile, most: int) -> Listing:
    rows = [
        [
            f"{each.share:.1%}",
            each.source or MISSING,
            *(shortened(text, LONGEST_CELL) for text in (each.name, each.text)),
        ]
        for each in costliest(profile, most)
    ]
    return Listing([profile.work_unit, "source", "in", "text"], rows, "The costliest code")


def time_changes(before: TimeProfile, after: TimeProfile) -> Listing:
    """Not in shares, since one place's share also moves when another's cost does."""
    is_alike = before.work_unit == after.work_unit
    old, new = (
        [(place_of(each.name, each.source), each.share * (side.work or 0)) for each in side.time]
        if is_alike
        else []
        for side in (before, after)
    )
    return largest_changes(old, new, "count", after.work_unit)
