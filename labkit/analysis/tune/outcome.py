"""What a search found. Only its confirmation counts."""

import math
from dataclasses import dataclass

from labkit.analysis.tune.program import TuneFacts
from labkit.analysis.tune.settings import GOAL_METRICS, GOAL_NAMES, TuneSettings
from labkit.analysis.tune.standings import DEFAULT, Standings, flags_of, standings
from labkit.analysis.tune.wrappers import how_to_name_the_program
from labkit.haskell.rts_flags import Flags
from labkit.measure.run import Run
from labkit.measure.stats import Comparison
from labkit.units import counted, format_bytes

CONFIRMATION = "confirmation"
EFFECTS = "effects"
GHCRTS_WARNING = (
    "Every Haskell program that the command starts inherits GHCRTS, cabal and ghc too, and one "
    "that takes no RTS options will refuse to run."
)


@dataclass(frozen=True)
class Outcome:
    """`flags` is empty where the default is to be kept. `candidate` was the search's best."""

    flags: Flags = ()
    candidate: str | None = None
    comparison: Comparison | None = None
    objection: str = ""


def search_batches(run: Run) -> list[str]:
    return [p.name for p in run.manifest.benchmarks if p.name not in (CONFIRMATION, EFFECTS)]


def search_standings(run: Run) -> Standings | None:
    """None until the default has been measured."""
    settings = run.settings(TuneSettings)
    metric = GOAL_METRICS[settings.goal]
    if not run.values(DEFAULT, DEFAULT, metric):
        return None
    return standings(run, search_batches(run), metric, settings.cap_bytes)


def _peak_bytes(run: Run, variant: str) -> float:
    peaks = run.results[(run.results["metric"] == "peak RSS")]
    return float(peaks["value"][peaks["variant"] == variant].max())


def outcome(run: Run) -> Outcome:
    plan = run.plans.get(CONFIRMATION)
    if plan is None or (plan == run.manifest.benchmarks[-1] and run.missing_trials):
        return Outcome()
    settings, candidate = run.settings(TuneSettings), list(plan.variants)[1]
    found = run.compare(CONFIRMATION, candidate, GOAL_METRICS[settings.goal])
    cap = settings.cap_bytes or math.inf
    failures = run.failures[run.failures["variant"] == candidate]
    objection = ""
    if len(failures):
        objection = f"it failed when it was run again ({failures['reason'].iloc[0]})"
    elif _peak_bytes(run, candidate) > cap:
        objection = "it passed the memory cap when it was run again"
    elif found.direction >= 0 and _peak_bytes(run, DEFAULT) <= cap:
        objection = f"fresh rounds did not show a gain: {found} of the default's"
    return Outcome(() if objection else flags_of(candidate), candidate, found, objection)


def count_runs(run: Run, batches: list[str]) -> int:
    warm_ups = 1 if DEFAULT in batches else 0
    return warm_ups + sum(len(run.trials(name)) for name in batches)


def answer(run: Run) -> list[str]:
    found, ranked = run.derived(outcome), run.derived(search_standings)
    settings = run.settings(TuneSettings)
    if run.manifest.searching or ranked is None:
        return ["The search is unfinished, so there is no answer yet. Repeat its command."]
    goal, tried = GOAL_NAMES[settings.goal], counted(len(_tried(run)) - 1, "other setting")
    if found.flags and found.comparison and found.candidate:
        sentences = [
            f"Use {found.candidate}: the {goal} is {found.comparison} of the default's, in "
            f"{counted(found.comparison.rounds, 'fresh round')}.",
            _medians(run, found.candidate),
        ]
    elif found.candidate:
        sentences = [
            f"Keep the default. The best of {tried} was {found.candidate}, but {found.objection}."
        ]
    else:
        sentences = [f"Keep the default. The search tried {tried}, and none had a better {goal}."]
    if settings.cap_bytes and _peak_bytes(run, DEFAULT) > settings.cap_bytes:
        over = f"The default takes {format_bytes(_peak_bytes(run, DEFAULT))}, over the cap of "
        over += format_bytes(settings.cap_bytes)
        least = ranked.table["peak_rss_bytes"].idxmin()
        if found.flags:
            sentences.append(f"{over}, so the best that fits is given, even if it is slower.")
        else:
            smallest = format_bytes(_peak_bytes(run, str(least)))
            sentences = [f"Nothing was shown to fit. {over}; the least was {smallest}, by {least}."]
    return [*sentences, *_remarks(run, settings)]


def _tried(run: Run) -> set[str]:
    return {name for batch in search_batches(run) for name in run.plans[batch].variants}


def _medians(run: Run, winner: str) -> str:
    parts = []
    for metric, name in (
        *((GOAL_METRICS[goal], GOAL_NAMES[goal]) for goal in GOAL_METRICS),
        ("peak RSS", "peak RSS"),
    ):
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
