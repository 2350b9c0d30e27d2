"""The answer of a run of `bench`, and the notes that say how far to trust it."""

from collections.abc import Sequence

from labkit.changes import percent
from labkit.commands.bench.facts import WORKING_TREE_NAME, History
from labkit.commands.bench.figures import COUNTS, Figure, Figures
from labkit.commands.bench.findings import Outcome, Step
from labkit.measure.counts import spread
from labkit.measure.run import Run
from labkit.measure.stats import Comparison
from labkit.units import counted, format_bytes

_MOST_LISTED = 4
_TRIFLE = 0.005
_THINGS = {
    "cpu": "CPU time",
    "rss": "peak RSS",
    "allocated": "allocation",
    "build": "the build",
}


def _listed(parts: Sequence[str]) -> str:
    if len(parts) <= _MOST_LISTED:
        return "; ".join(parts)
    return f"{'; '.join(parts[:_MOST_LISTED])} and {len(parts) - _MOST_LISTED:,} more"


def opening(
    outcomes: Sequence[Outcome], histories: Sequence[History], steps: Sequence[Step]
) -> list[str]:
    """Whether anything got worse, by the largest change. Empty if nothing could be compared.

    A change of less than `_TRIFLE` leads only if there is no other.
    """
    stepped = [(_where(step.newer.name), step.figure, step.change) for step in steps]
    # Against the range's start, its last commit stands for all, and is not to blame for them.
    ranges = {each.names[-1]: f"over {each.title}" for each in histories[:1]}
    judged = [
        (ranges.get(outcome.name) or _where(outcome.name), figure, found)
        for outcome in outcomes
        for figure, found in outcome.figures.items()
        if found.change and found.change.has_interval and not outcome.has_other_output
    ]
    moved = stepped + [
        (where, figure, found.change)
        for where, figure, found in judged
        if found.change and found.verdict in ("better", "worse")
    ]
    # CPU time moves with elapsed time, and people wait for the latter.
    timed = {(where, each.ratio > 1) for where, figure, each in moved if figure.metric == "time"}
    moved = [
        (where, figure, change)
        for where, figure, change in moved
        if figure.metric != "cpu" or (where, change.ratio > 1) not in timed
    ]
    large = [each for each in moved if abs(each[2].ratio - 1) >= _TRIFLE]
    # A step names the commit, so it comes before the range's whole change.
    worse = [each for each in large if each[2].ratio > 1]
    worse = [each for each in worse if each in stepped] or worse
    for word, found in (("Worse", worse), ("Better", large), ("Hardly changed", moved)):
        if found:
            where, figure, change = max(found, key=lambda each: each[2].ratio)
            return [f"{word}: {where}, {_changed(figure, change)}."]
    return ["Nothing is clearly better or worse."] if judged else []


def _where(name: str) -> str:
    return f"in the {name}" if name == WORKING_TREE_NAME else f"at {name}"


def _changed(figure: Figure, change: Comparison) -> str:
    if figure.metric == "time":
        return f"{figure.benchmark or 'the command'} is {change.estimate}"
    thing = _THINGS.get(figure.metric, figure.metric)
    within = f" in {figure.benchmark}" if figure.benchmark else ""
    return f"{thing}{within} {'are' if thing == 'instructions' else 'is'} {change.estimate}"


def variant_sentence(outcome: Outcome, baseline: str) -> str:
    if outcome.failure:
        return f"{outcome.name} was not measured: {outcome.failure}."
    if outcome.has_other_status:
        return f"{outcome.name} has another exit status than {baseline}, so it is not the same job."
    if outcome.has_other_output:
        return f"{outcome.name} has different output from {baseline}, so it is not the same job."
    clauses = []
    for verdict in ("worse", "better"):
        changes = [
            f"{figure}, {each.change}"
            for figure, each in outcome.figures.items()
            if each.change and each.verdict == verdict
        ]
        if changes:
            clauses.append(f"{verdict} in {_listed(changes)}")
    if clauses:
        return f"Against {baseline}, {outcome.name} is {'. It is '.join(clauses)}."
    if outcome.lapse:
        return f"{outcome.lapse}, so it is not better than {baseline}."
    said = f"No metric tells {outcome.name} from {baseline}."
    if same := [str(f) for f, each in outcome.figures.items() if each.verdict == "unchanged"]:
        said += f" Unchanged: {_listed(same)}."
    return said


def history_sentence(history: History, outcomes: Sequence[Outcome], steps: Sequence[Step]) -> str:
    tried = [each for each in outcomes if each.name in history.names]
    stepped = {step.newer.name for step in steps if step.newer.name in history.names}
    found = f"a step at {counted(len(stepped), 'commit')}" if stepped else "no step"
    if sum(not each.failure for each in tried) <= 1:
        found = "too few that work to compare"
    built = f"{len(tried):,} of its {len(history.names):,} commits"
    sentence = f"{history.title}: building {built} found {found}."
    if failed := [each.name for each in tried if each.failure]:
        sentence += f" Skipped, since they do not build or run: {_listed(failed)}."
    return sentence


def step_sentences(steps: Sequence[Step]) -> list[str]:
    by_commit: dict[str, list[Step]] = {}
    for step in steps:
        by_commit.setdefault(step.newer.name, []).append(step)
    sentences = []
    for name, found in by_commit.items():
        changes = _listed([f"{step.figure}, {step.change}" for step in found])
        sentences.append(f"At {name} “{found[0].newer.subject}”: {changes}.")
        if found[0].has_other_output:
            sentences[-1] += " The output changes there too."
        if between := [each.name for each in found[0].between]:
            sentences[-1] += f" The cause may also be {_listed(between)}, which gave no figure."
    return sentences


def notes_on(
    run: Run, figures: Figures, outcomes: Sequence[Outcome], histories: Sequence[History]
) -> list[str]:
    working = [each for each in outcomes if each.figures]
    if not working:
        return []
    against = f", and changes are against {working[0].name}" if len(working) > 1 else ""
    notes = [f"Values are {run.origin} medians{against}."]
    notes += [f"{each.lapse}, so it is never the better." for each in working if each.lapse]
    if len(working) > 1 and len(figures.outputs(working[0].name)) > 1:
        notes.append(
            f"The output of {working[0].name} varies from run to run, so none is compared."
        )
    notes += _count_notes(figures, working) + _residency_notes(figures, working)
    if any(figures.is_too_small(each.name) for each in working):
        notes.append("≤ No process is reported smaller than the launcher that starts it.")
    if any(figure.benchmark for each in working for figure in each.figures):
        notes.append("A suite chooses how long it runs, so only its benchmarks are compared.")
    timed = [each for each in working if Figure("time") in each.figures]
    if silent := [each.name for each in timed if Figure("allocated") not in each.figures]:
        notes.append(
            f"In {_listed(silent)}, the command started none of the variant's own executables, or "
            "one ended without its statistics. Start them by name, so that the PATH finds them."
        )
    if cached := [each.name for each in working if Figure("build") not in each.figures]:
        notes.append(f"From a kept build, so with no build time: {_listed(cached)}.")
    if any(len(figures.values(each.name, Figure("build"))) == 1 for each in working[1:]):
        notes.append("One build has no interval; --time-builds repeats them.")
    tried = {each.name for each in outcomes}
    if any(name not in tried for history in histories for name in history.names):
        notes.append(
            "Bisection cannot see a change that was undone between two commits that it built."
        )
    return notes


def _count_notes(figures: Figures, working: Sequence[Outcome]) -> list[str]:
    notes, moves = [], []
    for metric in COUNTS:
        spreads = [
            spread(figures.values(each.name, figure).values())
            for each in working
            for figure in each.figures
            if figure.metric == metric
        ]
        if spreads:
            moves.append(f"{metric} by {percent(max(spreads))}")
    if moves:
        notes.append(f"Between rounds of one variant, counts moved at most: {', '.join(moves)}.")
    return notes


def _residency_notes(figures: Figures, working: Sequence[Outcome]) -> list[str]:
    peaks = {e.name: figures.peak(e.name) for e in working if Figure("residency") in e.figures}
    if not peaks:
        return []
    notes = ["Residency is the most that any run saw, and its range allows for what none did."]
    for name, peak in peaks.items():
        if not peak.is_known:
            most = format_bytes(peak.most_bytes)
            notes.append(f"The collector may have missed the peak of {name}, of up to {most}.")
    return notes
