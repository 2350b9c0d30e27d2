"""What `--fix` says."""

import shlex

from labkit.changes import AMOUNT, TIME, format_change
from labkit.commands.profile.fixing.candidates import worth_fixing
from labkit.commands.profile.fixing.facts import Attempt, Fix, Fixing
from labkit.commands.profile.memory.facts import Kind, MemoryProfile
from labkit.commands.profile.section import Section
from labkit.formats.views import Listing
from labkit.measure.stats import Comparison
from labkit.measure.wording import speed
from labkit.units import MISSING, counted, format_bytes, format_seconds

_TO_DECIDE: dict[Kind, str] = {
    "thunks": "at which point {} can safely be evaluated, and how deeply",
    "structure": "when an entry of {} is done with and can be removed, or whether all are needed",
    "top-level": "whether {} has to be kept whole, or can be made again or trimmed",
    "stack": "how {} can carry its result along, and not wait for each call to return",
    "threads": "when the threads of {} are done, and who ends them",
    "slices": "which slices in {} are kept, and so should be copied",
    "pinned": "whether {} can have an unpinned type, such as ShortByteString",
}
_WORTH_MENTIONING_SHARE = 0.2


def fixing_section(fixing: Fixing | None, memory: MemoryProfile) -> Section:
    if not fixing or not (fix := fixing.fix):
        answer = [_no_patch(fixing, memory)] if fixing else []
        return Section(answer=answer, details=_method(fixing), tables={"fixes": []})
    row = {
        "patch": fix.patch,
        "residency_ratio": fix.residency_ratio,
        **fix.model_dump(include={"before_bytes", "after_bytes", "edits"}),
        **fix.model_dump(include={"time_ratio", "time_low", "time_high"}),
        "builds": fixing.builds,
    }
    return Section(
        answer=[" ".join(_on_the_patch(fix))],
        listings=[before_and_after(fix)],
        verbatim=[fix.patch.replace("\r\n", "\n").removesuffix("\n"), *how_to_apply(fixing)],
        details=_method(fixing),
        tables={"fixes": [row]},
    )


def _on_the_patch(fix: Fix) -> list[str]:
    sentences = [
        f"With a patch of {counted(fix.count, 'edit')}, live data takes "
        f"{_change(fix.residency_ratio)} memory.",
        f"The program {_time_in_words(fix)}.",
        "Its output, exit status and written files are the same.",
    ]
    if fix.forces:
        sentences.append(
            "Strictness was tested on this input only: on another, the patch may evaluate "
            "something that fails or never ends."
        )
    else:
        sentences.append("That was tested on this input only.")
    if fix.residency_ratio > _WORTH_MENTIONING_SHARE:
        sentences.append("Apply it and profile again, to see who holds the rest.")
    if not fix.is_minimal:
        sentences.append("The builds ran out before each edit was shown to be needed.")
    return sentences


def _time(fix: Fix) -> Comparison:
    return Comparison(fix.time_ratio, fix.time_low, fix.time_high, fix.rounds, kind=TIME)


def _change(ratio: float) -> str:
    return format_change(ratio, AMOUNT)


def _time_in_words(fix: Fix) -> str:
    time = _time(fix)
    if not time.has_interval:
        return f"was timed in only {counted(fix.rounds, 'run')}, too few to compare its speed"
    return f"is {speed(time, with_interval=False)}"


def before_and_after(fix: Fix) -> Listing:
    time, runs = _time(fix), f"{counted(fix.rounds, 'run')} of each"
    sure = f"at least {_change(fix.most_after_bytes / fix.before_bytes)}"
    live = map(format_bytes, (fix.before_bytes, fix.after_bytes))
    resident = map(format_bytes, (fix.before_rss_bytes, fix.after_rss_bytes))
    seconds = map(format_seconds, (fix.before_s, fix.after_s))
    rows = [
        ["peak live heap", *live, _change(fix.residency_ratio), sure],
        ["peak RSS", *resident, _change(fix.after_rss_bytes / fix.before_rss_bytes), runs],
        ["elapsed time", *seconds, str(time), runs],
    ]
    return Listing(["", "before", "after", "change", "how sure"], rows, "What the patch changes")


def how_to_apply(fixing: Fixing) -> list[str]:
    if not fixing.patch_file:
        return []
    return [f"To apply it, in the target's folder: git apply {shlex.quote(fixing.patch_file)}"]


def _no_patch(fixing: Fixing, memory: MemoryProfile) -> str:
    if fixing.obstacle:
        return f"No patch is offered, because {fixing.obstacle}."
    if not memory.holders:
        return "No patch was tried, because the profile names no holder of memory."
    if not (holders := worth_fixing(memory.holders)):
        return "No patch was tried, because no holder is large enough to gain from one."
    opening = "No patch is offered, because no small edit suits this holder."
    if fixing.attempts:
        most = counted(max(each.count for each in fixing.attempts), "small edit")
        opening = f"No patch was found: up to {most} at a time did not safely lower the peak."
    holder = next((each for each in holders if each.growing), holders[0])
    decision = _TO_DECIDE[holder.kind].format(f"`{holder.name}`")
    return f"{opening} To need less memory, you have to decide {decision}."


def _method(fixing: Fixing | None) -> list[str]:
    if not fixing or not fixing.attempts:
        return []
    return [
        f"The search for a patch took {counted(fixing.builds, 'build')}, with those of the profile "
        "and of the unchanged program. Your own files were not changed."
    ]


def outcome_of(attempt: Attempt) -> str:
    if attempt.trouble or not attempt.peak_bytes:
        return attempt.trouble or MISSING
    return f"{'' if attempt.is_peak_known else 'at least '}{format_bytes(attempt.peak_bytes)}"
