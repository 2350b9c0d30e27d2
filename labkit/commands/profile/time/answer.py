"""What the time profile says."""

from collections.abc import Sequence

from labkit.changes import COUNT, TIME, format_change
from labkit.commands.profile.section import LONGEST_CELL, ROWS_PRINTED, Section
from labkit.commands.profile.time import listings
from labkit.commands.profile.time.changes import are_comparable, change_listings
from labkit.commands.profile.time.facts import SECONDS, Cost, TimeProfile
from labkit.formats.views import shortened
from labkit.haskell.sampler.chance import share_interval
from labkit.haskell.sampler.frames import Role
from labkit.units import counted

_WORTH_NAMING, _WORTH_SAYING, _MOST = 0.01, 0.1, 0.5
_LONGEST_PATH, _FEW_ROWS = 5, 3
_ARROW = " \N{RIGHTWARDS ARROW} "


def time_section(profile: TimeProfile, earlier: TimeProfile | None) -> Section:
    answer = [_on_time(profile)]
    shown = [listings.own_listing(profile, ROWS_PRINTED)]
    shown.append(listings.called_listing(profile, _FEW_ROWS))
    if _share_of(profile, Role.COLLECTOR) >= _WORTH_SAYING:
        shown.append(listings.collector_listing(profile, _FEW_ROWS))
    if earlier and earlier.work and profile.work:
        answer.append(_against(earlier, profile))
        shown += change_listings(earlier, profile)
    parts = [
        each.model_dump(include={"name", "source", "text", "share"})
        for each in profile.stacked.collector
    ]
    tables = {"time": [each.model_dump() for each in profile.time], "collector": parts}
    return Section(answer=answer, listings=shown, tables=tables)


def _on_time(profile: TimeProfile) -> str:
    if not any(each.share for each in profile.time):
        return ""
    parts = [(0.0, _on_the_path(profile) if profile.stacked.path else _on_the_first(profile))]
    for role, sentence in ((Role.COLLECTOR, _on_the_collector), (Role.WAITING, _on_waiting)):
        is_said = not profile.stacked.path and profile.time[0].role == role
        if (share := _share_of(profile, role)) >= _WORTH_SAYING and not is_said:
            parts.append((share, sentence(profile, share)))
    parts.sort(key=lambda part: part[0] <= _MOST)  # what takes most of the time opens the answer
    return " ".join(text for _, text in parts)


def _on_the_path(profile: TimeProfile) -> str:
    steps = [each for each in profile.stacked.path if each.role == Role.OWN]
    end, callee, samples = steps[-1], profile.stacked.path[-1], profile.stacked.samples
    low, high = share_interval(end.share, samples)
    said = (
        f"The costliest path through your code is {_path_text(steps)}, with {end.share:.0%} of the "
        f"time. From {counted(round(samples), 'sample')}, that is {low:.0%} to {high:.0%}."
    )
    if end.source:
        said += f" Its costliest line is {end.source}: “{shortened(end.text, 2 * LONGEST_CELL)}”."
    if callee.role != Role.OWN:
        called = f"the foreign call {callee.name}" if callee.role == Role.FOREIGN else callee.name
        said += f" On that path, {callee.share:.0%} of all time is in {called}."
    return said


def _path_text(steps: Sequence[Cost]) -> str:
    names = [each.name for each in steps]
    if len(names) > _LONGEST_PATH:
        names = [names[0], "\N{HORIZONTAL ELLIPSIS}", *names[2 - _LONGEST_PATH :]]
    return _ARROW.join(names)


def _on_the_first(profile: TimeProfile) -> str:
    """For a profile with no stacks, or none through the user's code."""
    first, unit = profile.time[0], listings.unit_name(profile)
    sentence = (
        f"{first.share:.0%} of the {unit} {'goes' if unit == 'time' else 'go'} to {first.name}"
    )
    if first.source:
        return f"{sentence}, at {first.source}."
    own = next((each for each in profile.time if each.source), None)
    if own and own.share >= _WORTH_NAMING:
        return (
            f"{sentence}. Of your own lines, {own.source} in {own.name} has most: {own.share:.0%}."
        )
    return f"{sentence}."


def _on_the_collector(profile: TimeProfile, share: float) -> str:
    said = f"The garbage collector takes {share:.0%} of the time."
    if parts := profile.stacked.collector:
        made = f", at {parts[0].source}" if parts[0].source else ""
        said += f" Its largest part is {parts[0].name}{made}."
    return said


def _on_waiting(_: TimeProfile, share: float) -> str:
    return f"For {share:.0%} of the time the program is waiting, with no thread to run."


def _share_of(profile: TimeProfile, role: Role) -> float:
    return sum(each.share for each in profile.time if each.role == role)


def _against(before: TimeProfile, after: TimeProfile) -> str:
    if not (are_comparable(before, after) and before.work and after.work):
        return "The earlier profile measured time in another way, so the two are not compared."
    ratio = after.work / before.work
    if after.work_unit == SECONDS:
        return f"In all, against the earlier profile, it is {format_change(ratio, TIME)}."
    return f"Its {after.work_unit}, against the earlier profile's: {format_change(ratio, COUNT)}."
