"""The charts and tables of a search."""

import shlex

import altair as alt
import pandas as pd

from labkit.analysis.tune.outcome import CONFIRMATION, EFFECTS, search_batches
from labkit.analysis.tune.result import conclude
from labkit.analysis.tune.settings import GOAL_METRICS, GOAL_NAMES
from labkit.analysis.tune.standings import DEFAULT, flags_of
from labkit.charts.ratios import ratio_chart
from labkit.charts.text import Prose, Table
from labkit.charts.theme import INK, PALETTE, Chart, finish
from labkit.charts.trials import trials_chart
from labkit.measure.run import Run
from labkit.measure.screening import both_ends
from labkit.units import format_quantity

_ROLES = {"default": PALETTE[1], "best of the search": PALETTE[0], "other": "#9aa5b1"}
_HINT = "Times are estimates pooled from a few runs: a hint, and not a result."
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
    goal = run.derived(conclude).goal
    return GOAL_METRICS[goal], GOAL_NAMES[goal]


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


def trade_off_chart(run: Run) -> Chart | Prose:
    if (ranked := run.derived(conclude).standings) is None:
        return Prose([])
    table = ranked.table.rename_axis("flags").reset_index()
    table["memory"] = table.pop("peak_rss_bytes") / 2**20
    roles = {ranked.names[0]: "best of the search", DEFAULT: "default"}
    table["role"] = table["flags"].map(roles).fillna("other")
    by_memory = table.sort_values("memory")["ratio"]
    table["frontier"] = by_memory == by_memory.cummin()
    low, high = table["memory"].min() / 1.15, table["memory"].max() * 1.15
    cap = (run.derived(conclude).cap_bytes or 0) / 2**20
    domain = [min(low, cap / 1.15), max(high, cap * 1.15)] if cap else [low, high]
    scale = alt.Scale(type="log", domain=domain, nice=False)
    base = alt.Chart().encode(
        x=alt.X("memory:Q", title="peak RSS (MiB)", scale=scale, axis=alt.Axis(format="~r")),
        y=alt.Y("ratio:Q", title=f"{_goal(run)[1]} over the default's").scale(
            zero=False, padding=16
        ),
    )
    roles_scale = alt.Scale(domain=list(_ROLES), range=list(_ROLES.values()))
    layers = [
        base.mark_line(
            interpolate="step-after", color=_ROLES["other"], strokeWidth=1
        ).transform_filter("datum.frontier"),
        base.mark_point(filled=True, size=70, opacity=0.9).encode(
            color=alt.Color("role:N", scale=roles_scale),
            shape=alt.Shape("role:N", scale=alt.Scale(domain=list(_ROLES))),
            tooltip=[
                "flags:N",
                alt.Tooltip("ratio:Q", format=".2f"),
                alt.Tooltip("memory:Q", title="peak RSS (MiB)", format=".0f"),
                "runs:Q",
            ],
        ),
        base.mark_text(align="left", dx=7, dy=8, color=INK)
        .transform_filter("datum.role != 'other'")
        .encode(text="flags:N"),
    ]
    subtitle = [_HINT, "The line joins the settings that none beats on both."]
    if cap:
        layers.append(alt.Chart().mark_rule(strokeDash=[5, 4]).encode(x=alt.datum(cap)))
        subtitle[1] += " The dashes are the cap."
    title = f"Time against memory, for every setting tried ({run.origin})"
    return finish(layers, table, title=title, subtitle=subtitle, width=520, height=260)


def effects_chart(run: Run) -> Chart | Prose:
    """Each of the winner's flags, with the others in place."""
    found, (metric, goal) = run.derived(conclude).outcome, _goal(run)
    batch = EFFECTS if len(found.flags) > 1 else CONFIRMATION
    if not found.flags or batch not in run.plans:
        return Prose([])
    winner, rows = str(found.candidate), []
    for without in (name for name in run.plans[batch].variants if name != winner):
        (flag,) = set(found.flags) - set(flags_of(without))
        for name, label in ((metric, goal), ("peak RSS", "peak RSS")):
            effect = run.compare(batch, winner, name, without)
            rows.append((flag, label, effect.ratio, effect.low, effect.high))
    return ratio_chart(
        pd.DataFrame(rows, columns=["flag", "metric", "ratio", "low", "high"]),
        label="flag",
        color="metric",
        title=f"The effect of each chosen flag ({run.origin})",
        subtitle=["Fresh rounds. Bars are 95% intervals."],
        axis_title="with the flag, over the same without it (lower is better)",
    )


def hints_chart(run: Run) -> Chart | Prose:
    """Every setting tried, by the search's own estimate."""
    ranked = run.derived(conclude).standings
    if ranked is None or len(ranked.names) == 1:
        return Prose([])
    table = ranked.table.drop(DEFAULT).rename_axis("flags").reset_index()[["flags", "ratio"]]
    return ratio_chart(
        table.assign(low=float("nan"), high=float("nan"), source="estimate"),
        label="flags",
        color="source",
        title=f"Every setting tried ({run.origin})",
        subtitle=[_HINT],
        axis_title=f"{_goal(run)[1]} over the default's",
    )


def statistics_table(run: Run) -> Table | Prose:
    if not (candidate := run.derived(conclude).outcome.candidate):
        return Prose([])
    results = run.results[run.results["benchmark"].isin(search_batches(run))]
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
    reasons = failures["reason"].where(
        failures["status"] != "different answer", "changed the output"
    )
    stderr = ["\n".join(both_ends(text)) for text in failures["stderr"]]
    table = pd.DataFrame({"flags": failures["variant"], "why": reasons, "stderr": stderr})
    if (ranked := run.derived(conclude).standings) is not None:
        over = ranked.table["peak_rss_bytes"][~ranked.table["fits"]].drop(DEFAULT, errors="ignore")
        why = [f"took {format_quantity(size, 'bytes')}, over the cap" for size in over]
        table = pd.concat([table, pd.DataFrame({"flags": over.index, "why": why, "stderr": ""})])
    if table.empty:
        return Prose(["No setting failed, ran away, changed the output or passed a memory cap."])
    return Table(table if table["stderr"].any() else table.drop(columns="stderr"))
