"""The charts and tables of a search."""

import shlex

import pandas as pd

from labkit.changes import AMOUNT, TIME, format_change
from labkit.charts.ratios import ratio_chart
from labkit.charts.text import Prose, Table
from labkit.charts.theme import Chart
from labkit.charts.trials import trials_chart
from labkit.commands.tune.outcome import CONFIRMATION, EFFECTS, batches_before_confirmation
from labkit.commands.tune.ranking import DEFAULT, flags_of
from labkit.commands.tune.result import conclude
from labkit.commands.tune.settings import GOAL_METRICS, RSS, TuneSettings
from labkit.commands.tune.trade_off import HINT, pauses_chart, trade_off_chart, trade_off_table
from labkit.measure.run import Run
from labkit.measure.screening import both_ends
from labkit.measure.stats import FEWEST_ROUNDS
from labkit.units import format_quantity

__all__ = [
    "confirmation_chart",
    "discarded_table",
    "effects_chart",
    "hints_chart",
    "paste_table",
    "pauses_chart",
    "program_table",
    "statistics_table",
    "steps_table",
    "trade_off_chart",
    "trade_off_table",
]

# No total time: the winner's is flattered by having won, and the confirmation gives the true one.
_STATISTICS = (
    "peak RSS",
    "longest pause",
    "minor GC elapsed",
    "major GC elapsed",
    "minor collections",
    "major collections",
    "copied",
)


def _goal(run: Run) -> tuple[str, str]:
    settings = run.settings(TuneSettings)
    return GOAL_METRICS[settings.goal], settings.name_of(GOAL_METRICS[settings.goal])


def paste_table(run: Run) -> Table | Prose:
    paste = run.derived(conclude).paste
    if not paste.lines:
        return Prose([])
    return Table(pd.DataFrame(paste.lines.items(), columns=["where", "paste"]), notes=paste.notes)


def program_table(run: Run) -> Table:
    result = run.derived(conclude)
    program = result.program
    runtime = f"GHC {program.version}, {program.way}"
    built_in = "not told" if program.built_in is None else " ".join(program.built_in) or "none"
    rows = [
        ("command", shlex.join(result.command)),
        ("runtime", f"{program.name}: {runtime}" if program.name else runtime),
        ("built-in flags", built_in),
        ("flags in the command", " ".join(program.given) or "none"),
    ]
    if load := run.settings(TuneSettings).load:
        rows.insert(1, ("load", load))
    return Table(pd.DataFrame(rows, columns=["the default", ""]))


def confirmation_chart(run: Run) -> Chart | Prose:
    if not run.derived(conclude).outcome.candidate:
        return Prose(["The search had no setting to put forward, so nothing was confirmed."])
    (metric, goal), results = _goal(run), run.results
    return trials_chart(
        results[(results["benchmark"] == CONFIRMATION) & (results["metric"] == metric)],
        title=f"The {goal} of every confirming run ({run.origin})",
        subtitle=["A dot per round; the tick is the median."],
    )


def effects_chart(run: Run) -> Chart | Prose:
    """Each of the winner's flags, with the others in place."""
    found, (metric, goal) = run.derived(conclude).outcome, _goal(run)
    batch = EFFECTS if len(found.flags) > 1 else CONFIRMATION
    if not found.flags or batch not in run.plans or run.plans[batch].rounds < FEWEST_ROUNDS:
        return Prose([])
    # The search's best may have had further flags, which these rounds showed to do nothing.
    winner, *fewer = sorted(run.plans[batch].variants, key=lambda name: -len(flags_of(name)))
    rows = []
    for without in fewer:
        flags = [flag for flag in flags_of(winner) if flag not in flags_of(without)]
        if set(flags) <= set(found.flags):
            for name, label in {metric: goal, RSS: RSS}.items():
                effect = run.compare(batch, winner, name, without)
                figures = (effect.ratio, effect.low, effect.high, str(effect))
                rows.append((" ".join(flags), label, *figures))
    return ratio_chart(
        pd.DataFrame(rows, columns=["flag", "metric", "ratio", "low", "high", "in words"]),
        label="flag",
        color="metric",
        title=f"The effect of each chosen flag ({run.origin})",
        subtitle=["Fresh rounds. Bars are 95% intervals."],
        axis_title="with the flag, against the same without it",
        kinds=[run.change_kind(metric), AMOUNT],
    )


def hints_chart(run: Run) -> Chart | Prose:
    """Every setting tried, by the search's own estimate."""
    ranked = run.derived(conclude).ranking
    if ranked is None or len(ranked.names) == 1:
        return Prose([])
    metric, goal = _goal(run)
    table = ranked.table.drop(DEFAULT).rename_axis("flags").reset_index()[["flags", "ratio"]]
    return ratio_chart(
        table.assign(low=float("nan"), high=float("nan"), source="estimate"),
        label="flags",
        color="source",
        title=f"Every setting tried ({run.origin})",
        subtitle=[HINT],
        axis_title=f"{goal} against the default's",
        kinds=[run.change_kind(metric)],
    )


def statistics_table(run: Run) -> Table | Prose:
    if not (candidate := run.derived(conclude).outcome.candidate):
        return Prose([])
    results = run.results[run.results["benchmark"].isin(batches_before_confirmation(run))]
    medians = results.groupby(["metric", "variant"])["value"].median()
    rows = [
        [metric]
        + [
            format_quantity(
                medians.get((metric, name), float("nan")), run.manifest.metrics[metric].unit
            )
            for name in (DEFAULT, candidate)
        ]
        for metric in _STATISTICS
    ]
    caption = f"What the flags change ({run.origin} medians of the search's runs)"
    return Table(pd.DataFrame(rows, columns=["", DEFAULT, candidate]), caption)


def steps_table(run: Run) -> Table:
    metric, goal = _goal(run)
    rows = []
    for plan in run.manifest.benchmarks:
        failed = set(run.failures["variant"][run.failures["benchmark"] == plan.name])
        results = [
            f"{name}: {'discarded' if name in failed else run.median_text(plan.name, name, metric)}"
            for name in plan.variants
        ]
        rows.append((plan.name, str(plan.factors["reason"]), "; ".join(results)))
    return Table(pd.DataFrame(rows, columns=["step", "why", f"median {goal}"]))


def discarded_table(run: Run) -> Table | Prose:
    failures = run.failures.drop_duplicates("variant")
    changed = "changed the output"
    if run.settings(TuneSettings).exit_status:
        changed += " or the exit status"
    reasons = failures["reason"].where(failures["status"] != "different answer", changed)
    stderr = ["\n".join(both_ends(text)) for text in failures["stderr"]]
    table = pd.DataFrame({"flags": failures["variant"], "why": reasons, "stderr": stderr})
    if (ranked := run.derived(conclude).ranking) is not None:
        over = ranked.table[~ranked.table["fits"]].drop(DEFAULT, errors="ignore")
        why = [_over_a_cap(run.settings(TuneSettings), row) for _, row in over.iterrows()]
        table = pd.concat([table, pd.DataFrame({"flags": over.index, "why": why, "stderr": ""})])
    if table.empty:
        return Prose(["No setting failed, ran away, changed the output or passed a cap."])
    return Table(table if table["stderr"].any() else table.drop(columns="stderr"))


def _over_a_cap(settings: TuneSettings, row: "pd.Series[float]") -> str:
    if row["false_gain"]:
        return str(row["false_gain"])
    if settings.cap_bytes and row["peak_rss_bytes"] > settings.cap_bytes:
        return f"took {format_quantity(row['peak_rss_bytes'], 'bytes')}, over the cap"
    if settings.pause_cap_ms and not 1000 * row["pause_s"] <= settings.pause_cap_ms:
        return f"paused for {format_quantity(row['pause_s'], 's')}, over the cap"
    return f"was about {format_change(row['time_ratio'], TIME)} as the default, over the cap"
