"""What a search found. Only its confirmation counts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from labkit.commands.tune.costs import FIGURES, Cost, costs_of
from labkit.commands.tune.facts import TuneFacts
from labkit.commands.tune.false_gains import false_gain
from labkit.commands.tune.ranking import DEFAULT, Ranking, flags_of, medians_of, ranking
from labkit.commands.tune.settings import ELAPSED, GOAL_METRICS, TuneSettings
from labkit.commands.tune.wrappers import how_to_name_the_program
from labkit.haskell.rts_flags import Flags
from labkit.measure.run import Run
from labkit.measure.stats import Comparison
from labkit.measure.wording import interval_sentence
from labkit.running.pauses import LONGEST_PAUSE, P99_PAUSE, WHAT_PAUSES_ARE
from labkit.units import counted, format_bytes, format_seconds

CONFIRMATION = "confirmation"
EFFECTS = "effects"
GHCRTS_WARNING = (
    "Every Haskell program that the command starts inherits GHCRTS, cabal and ghc too, and one "
    "that takes no RTS options will refuse to run."
)

_WORTH_HAVING = 0.05


@dataclass(frozen=True)
class Outcome:
    """`flags` is empty where the default is to be kept. `candidate` was the search's best."""

    flags: Flags = ()
    candidate: str | None = None
    comparison: Comparison | None = None
    objection: str = ""
    costs: Sequence[Cost] = ()


def search_batches(run: Run) -> list[str]:
    return [name for name in run.plans if not name.startswith((CONFIRMATION, EFFECTS))]


def batches_before_confirmation(run: Run) -> list[str]:
    return list(takewhile(lambda name: name != CONFIRMATION, run.plans))


def search_ranking(run: Run) -> Ranking | None:
    """Of all that was run before the confirmation. None until the default has been measured."""
    settings = run.settings(TuneSettings)
    metric = GOAL_METRICS[settings.goal]
    if not run.values(DEFAULT, DEFAULT, metric):
        return None
    return ranking(run, batches_before_confirmation(run), settings)


def _peak_bytes(run: Run, variant: str) -> float:
    peaks = run.results[(run.results["metric"] == "peak RSS")]
    return float(peaks["value"][peaks["variant"] == variant].max())


def _pause_s(run: Run, variant: str) -> float:
    """The median of its runs' longest pauses: in the confirmation, once there is one."""
    rows = run.results[
        (run.results["metric"] == LONGEST_PAUSE) & (run.results["variant"] == variant)
    ]
    fresh = rows[rows["benchmark"] == CONFIRMATION]
    return float((rows if fresh.empty else fresh)["value"].median())


def _is_over_memory(run: Run, variant: str) -> bool:
    return _peak_bytes(run, variant) > (run.settings(TuneSettings).cap_bytes or math.inf)


def _is_over_pause(run: Run, variant: str) -> bool:
    return 1000 * _pause_s(run, variant) > (run.settings(TuneSettings).pause_cap_ms or math.inf)


def _cap_passed(run: Run, candidate: str) -> str:
    if _is_over_memory(run, candidate):
        return "it passed the memory cap when it was run again"
    if _is_over_pause(run, candidate):
        return "it passed the pause cap when it was run again"
    percent = run.settings(TuneSettings).slowdown_cap
    time = run.compare(CONFIRMATION, candidate, ELAPSED)
    if percent is not None and not time.high <= 1 + percent / 100:
        return f"its time was not shown to be within {percent:g}%: it is {time}"
    return ""


def _mends_a_cap(run: Run, candidate: str) -> bool:
    """Whether it stays under a limit that the default exceeds."""
    if _is_over_memory(run, DEFAULT):
        return True
    is_shorter = run.compare(CONFIRMATION, candidate, LONGEST_PAUSE).direction < 0
    return _is_over_pause(run, DEFAULT) and is_shorter


def outcome(run: Run) -> Outcome:
    plan = run.plans.get(CONFIRMATION)
    if plan is None or (plan == run.manifest.benchmarks[-1] and run.missing_trials):
        return Outcome()
    settings, candidate = run.settings(TuneSettings), list(plan.variants)[1]
    found = run.compare(CONFIRMATION, candidate, GOAL_METRICS[settings.goal])
    failures = run.failures[run.failures["variant"] == candidate]
    if len(failures):
        objection = f"it failed when it was run again ({failures['reason'].iloc[0]})"
    else:
        fresh = run.results[run.results["benchmark"] == CONFIRMATION]
        ours, default = medians_of(fresh, candidate), medians_of(fresh, DEFAULT)
        objection = _cap_passed(run, candidate) or false_gain(ours, default, settings)
    if not objection and found.direction >= 0 and not _mends_a_cap(run, candidate):
        objection = f"fresh rounds did not show a gain: it is {found}"
    if objection:
        return Outcome((), candidate, found, objection)
    return Outcome(
        flags_of(candidate), candidate, found, costs=costs_of(run, CONFIRMATION, candidate)
    )


def count_runs(run: Run, batches: list[str]) -> int:
    warm_ups = 1 if DEFAULT in batches else 0
    return warm_ups + sum(len(run.trials(name)) for name in batches)


def answer(run: Run) -> list[str]:
    found, ranked = run.derived(outcome), run.derived(search_ranking)
    settings = run.settings(TuneSettings)
    if run.manifest.searching or ranked is None:
        return ["The search is unfinished, so there is no answer yet. Repeat its command."]
    goal = settings.name_of(GOAL_METRICS[settings.goal])
    tried = counted(len(_tried(run)) - 1, "other setting")
    if found.flags and found.comparison and found.candidate:
        what = "the program" if settings.goal == "wall" else f"the {goal}"
        price = f"It costs {'; '.join(map(str, found.costs))}. " if found.costs else ""
        rounds = counted(found.comparison.rounds, "fresh round")
        sentences = [
            f"Use {found.candidate}: {what} is {found.comparison.estimate}. {price}"
            f"That is from {rounds}. {interval_sentence(found.comparison)}".rstrip(),
            _medians(run, found.candidate),
        ]
    elif found.candidate:
        sentences = [
            f"Keep the default. The best of {tried} was {found.candidate}, but {found.objection}."
        ]
    else:
        sentences = [f"Keep the default. The search tried {tried}, and none had a better {goal}."]
        sentences += _false_gains(ranked)
    for over, least in _caps_that_the_default_passes(run, ranked):
        if found.flags:
            sentences.append(f"{over}, so the best that fits is given, even if it is slower.")
        else:
            sentences = [f"Nothing was shown to fit. {over}; the least was {least}."]
    return [
        *sentences,
        *unsettled_gain(found),
        *_server_remarks(run, found),
        *_remarks(run, settings),
    ]


def _false_gains(ranked: Ranking) -> list[str]:
    seeming = ranked.table[(ranked.table["false_gain"] != "") & (ranked.table["ratio"] < 1)]
    best = seeming.nsmallest(1, "ratio")["false_gain"]
    return [f"{name} seemed to, but {why}." for name, why in best.items()]


def unsettled_gain(found: Outcome) -> list[str]:
    shown = found.comparison
    if found.flags or not shown or shown.direction or not shown.low < 1 - _WORTH_HAVING:
        return []
    return [
        f"{counted(shown.rounds, 'round')} cannot rule out a gain of {1 - shown.low:.0%}. "
        "A quieter machine, or more --runs and --budget, may settle it."
    ]


def _caps_that_the_default_passes(run: Run, ranked: Ranking) -> list[tuple[str, str]]:
    """For each, a clause that says so, and the least that any setting took."""
    settings, found = run.settings(TuneSettings), []
    if settings.cap_bytes and _is_over_memory(run, DEFAULT):
        size, cap = format_bytes(_peak_bytes(run, DEFAULT)), format_bytes(settings.cap_bytes)
        best = str(ranked.table["peak_rss_bytes"].idxmin())
        least = f"{format_bytes(_peak_bytes(run, best))}, by {best}"
        found.append((f"The default takes {size}, over the cap of {cap}", least))
    if settings.pause_cap_ms and _is_over_pause(run, DEFAULT):
        pause, cap = format_seconds(_pause_s(run, DEFAULT)), f"{settings.pause_cap_ms:g} ms"
        best = str(ranked.table["pause_s"].idxmin())
        least = f"{format_seconds(_pause_s(run, best))}, by {best}"
        found.append((f"The default pauses for {pause}, over the cap of {cap}", least))
    return found


def _server_remarks(run: Run, found: Outcome) -> list[str]:
    if not run.values(DEFAULT, DEFAULT, P99_PAUSE):
        return []
    remarks = [WHAT_PAUSES_ARE]
    if found.flags and run.median(CONFIRMATION, str(found.candidate), "major collections") == 0:
        remarks.append(
            "With these flags no major collection fell within the load, so the figures say "
            "nothing of those. A longer load would."
        )
    return remarks


def _tried(run: Run) -> set[str]:
    return {name for batch in search_batches(run) for name in run.plans[batch].variants}


def _medians(run: Run, winner: str) -> str:
    parts = []
    for metric in FIGURES:
        name = run.settings(TuneSettings).name_of(metric)
        if run.values(CONFIRMATION, winner, metric):
            before, after = (run.median_text(CONFIRMATION, v, metric) for v in (DEFAULT, winner))
            parts.append(f"{name} {before} to {after}")
    return f"Medians: {'; '.join(parts)}."


def _remarks(run: Run, settings: TuneSettings) -> list[str]:
    program, remarks = run.facts(TuneFacts).program, []
    spent_s = sum(t.took_s for plan in run.manifest.benchmarks for t in run.trials(plan.name))
    if count_runs(run, list(run.plans)) < settings.runs and spent_s > settings.budget_s / 2:
        remarks.append("The time budget cut the search short; a larger --budget may find more.")
    if not program.is_threaded:
        remarks.append(
            "The program is not threaded, so -N, parallel GC and the non-moving collector were "
            "not tried. Link it with -threaded to try them."
        )
    if settings.any_output:
        remarks.append("Only the exit status was checked, not the output.")
    if settings.ghcrts:
        remarks.append(GHCRTS_WARNING)
    if tool := program.build_tool:
        remarks.append(
            f"The flags went to {program.name or 'the program'}, but the times and the peak RSS "
            f"include {tool}'s own, which can hide a gain. {how_to_name_the_program(tool)}"
        )
    return remarks
