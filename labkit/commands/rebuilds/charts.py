"""The charts and tables of a `rebuilds` report."""

import pandas as pd

from labkit.changes import TIME, format_change
from labkit.charts.bars import bars_chart
from labkit.charts.module_map import KEPT, module_map
from labkit.charts.text import Prose, Table
from labkit.charts.theme import MOST_ROWS, PALETTE, Chart
from labkit.commands.rebuilds import spread as causes
from labkit.commands.rebuilds.advice import Advice
from labkit.commands.rebuilds.costs import edit_costs, tying_imports
from labkit.commands.rebuilds.facts import CONFIRMATION, START_UP
from labkit.commands.rebuilds.phases import parallel_sentence, phases_table, slowest_modules
from labkit.commands.rebuilds.result import MOST_EDITS_SHOWN, commits_table, conclude, reasons_table
from labkit.commands.rebuilds.spread import Spread
from labkit.commands.rebuilds.survey import Survey
from labkit.commands.rebuilds.wait_tables import wait_table
from labkit.commands.rebuilds.waiting import PARTS
from labkit.formats.pass_timings import PHASES
from labkit.measure.run import Run
from labkit.project.history import MOST_COMMITS_COUNTED
from labkit.units import counted, format_quantity, format_seconds

_COLORS = {
    causes.EDITED: PALETTE[6],
    causes.SPLICE: PALETTE[1],
    causes.IMPORT: PALETTE[0],
    causes.OTHER: PALETTE[3],
}
_MOST_IMPORTS_DRAWN = 400
_LISTED, _LONGEST_PATH_DRAWN = 12, 25


def edits_table(run: Run) -> Table:
    result, rows = run.derived(conclude), []
    if result.is_of_commits:
        return commits_table(result.edits)
    for each in result.edits:
        seconds = each.rebuilt["seconds"]
        path_s = seconds[result.survey.critical_path(seconds)].sum()
        times = map(format_seconds, (each.elapsed_s, seconds.sum(), path_s))
        rows.append((each.edit, each.kind, f"{len(seconds):,}", f"{each.for_splices:,}", *times))
    columns = [
        "edit",
        "kind",
        "rebuilt",
        "for splices",
        "whole build",
        "compiling",
        "critical path",
    ]
    note = f"Times are {run.origin} medians. The whole build includes checking every module."
    return Table(pd.DataFrame(rows, columns=columns), notes=[note])


def each_edit(run: Run) -> list[Chart | Table]:
    result = run.derived(conclude)
    shown: list[Chart | Table] = []
    for place, each in enumerate(result.detailed):
        shown.append(reasons_table(each, folded=len(each.rebuilt) > _LISTED))
        if place < MOST_EDITS_SHOWN:
            shown.append(_spread_chart(each, result.survey, run.origin))
    return shown


def _spread_chart(each: Spread, survey: Survey, origin: str) -> Chart:
    rebuilt = each.rebuilt.assign(chain=each.chains())[["cause", "reason", "chain"]]
    nodes = pd.Series(survey.graph.levels, name="level").rename_axis("module").to_frame()
    nodes = nodes.join(rebuilt).fillna({"cause": KEPT, "reason": "", "chain": ""}).reset_index()
    # The edit is drawn last, so that nothing covers it.
    order = nodes["cause"].map({KEPT: 0, causes.EDITED: 2}).fillna(1).argsort(kind="stable")
    nodes = nodes.iloc[order].tail(MOST_ROWS)
    edges = [(module, name) for module, names in survey.graph.imports.items() for name in names]
    lines = "Lines are imports."
    if len(edges) > _MOST_IMPORTS_DRAWN:
        edges = [(str(m), after) for m, after in each.rebuilt["after"].items() if after][:MOST_ROWS]
        lines = "Lines join each rebuilt module to its cause."
    subtitle = [f"Each module lies above its imports. {lines} Point at one for its chain."]
    if len(survey.modules) > MOST_ROWS:
        subtitle.append(f"Only {MOST_ROWS:,} modules are drawn.")
    if each.kind == causes.COMMIT:
        subtitle.append("The graph is that of the range's start, without modules added since.")
    title = f"{each.label}: {len(each.rebuilt):,} of {len(survey.modules):,} rebuilt ({origin})"
    return module_map(nodes, edges, _COLORS, title=title, subtitle=subtitle, width=720)


def module_phases(run: Run) -> list[Chart | Table | Prose]:
    survey = run.derived(conclude).survey
    if not (table := phases_table(survey, _LISTED)):
        return [Prose(["This run stored no timings of GHC's passes."])]
    times = slowest_modules(survey, _LISTED)[list(PHASES)].rename_axis("label").reset_index()
    parts = times.melt("label", var_name="phase")
    title = f"CPU time in GHC's passes, in the first build ({run.origin})"
    return [bars_chart(parts, "s", title=title, stack="phase", axis_title="CPU time"), table]


def critical_paths(run: Run) -> list[Chart | Prose]:
    result = run.derived(conclude)
    builds = {"the first build": result.survey.modules["seconds"]}
    slowest = max(result.edits, key=lambda each: each.elapsed_s, default=None)
    if slowest and len(slowest.rebuilt) > 1:
        builds[slowest.label] = slowest.rebuilt["seconds"]
    charts: list[Chart | Prose] = []
    for name, seconds in builds.items():
        path = seconds[result.survey.critical_path(seconds)]
        subtitle = [
            f"{counted(len(path), 'module')}, bottom first, take {format_seconds(path.sum())} of "
            f"{format_seconds(seconds.sum())}. No number of cores builds faster than that."
        ]
        if len(path) > _LONGEST_PATH_DRAWN:
            subtitle.append(f"The {_LONGEST_PATH_DRAWN} slowest are drawn.")
        path = path[path.index.isin(path.nlargest(_LONGEST_PATH_DRAWN).index)]
        table = pd.DataFrame({"label": path.index, "value": path.to_numpy()})
        title = f"The critical path of {name} ({run.origin})"
        charts.append(
            bars_chart(table, "s", title=title, subtitle=subtitle, axis_title="compile time")
        )
    if sentence := parallel_sentence(result.survey):
        charts.append(Prose([sentence]))
    return charts


def costs_table(run: Run) -> Table:
    result = run.derived(conclude)
    top = edit_costs(result.survey, result.commits).head(_LISTED)
    shown = {
        "module": top["module"],
        "modules above": top["above"].map("{:,}".format),
        "an edit, estimated": top["estimate_s"].map(format_seconds),
        "at most": top["bound_s"].map(format_seconds),
    }
    weighting = "The project has no git history, so every module has the same weight."
    if result.commits:
        shown |= {
            "commits": top["commits"].astype(str),
            "estimate \N{MULTIPLICATION SIGN} commits": top["weighted_s"].map(format_seconds),
        }
        weighting = (
            f"Commits are those, of the latest {MOST_COMMITS_COUNTED:,}, that changed the file."
        )
    note = (
        "These are sums of the first build's times, not measured rebuilds. The estimate is the "
        "module, its importers, and the modules with splices above it; the most is all above it."
    )
    return Table(pd.DataFrame(shown), notes=[note, weighting])


def ties_table(run: Run) -> Table | Prose:
    ties = tying_imports(run.derived(conclude).survey).head(_LISTED)
    if ties.empty:
        return Prose(["No module with a splice imports another of the project's modules."])
    columns = ["module with splices", "imports", "modules below that", "only through this import"]
    note = (
        "Up to GHC 9.2, any edit to a module below runs the splices again. Moving the splices to "
        "a module without that import frees those in the last column."
    )
    return Table(ties.set_axis(columns, axis=1), notes=[note])


def waits(run: Run) -> list[Chart | Table | Prose]:
    edits = run.derived(conclude).detailed[:MOST_EDITS_SHOWN]
    if not (table := wait_table(edits)):
        return [Prose(["This run stored no parts of the wait."])]
    parts = pd.concat(each.parts.assign(label=each.name) for each in edits if len(each.parts))
    sums = parts.groupby(["label", "part"], sort=False, as_index=False).agg(
        value=("seconds", "sum")
    )
    sums = sums.sort_values(
        "part", key=lambda part: part.map(PARTS.index), kind="stable", ignore_index=True
    )
    title = f"The wait after each edit ({run.origin})"
    return [bars_chart(sums, "s", title=title, stack="part", axis_title="elapsed time"), table]


def advice_tables(run: Run) -> list[Table | Prose]:
    result = run.derived(conclude)
    if result.advice is None:
        return [Prose(["Advice was turned off."])]
    if not result.advice:
        return [Prose(["There was nothing to try."])]
    tables: list[Table | Prose] = [_advice_table(each, run.origin) for each in result.advice]
    tables += filter(None, [result.fallbacks])
    if result.block:
        tables.append(result.block.table if result.block.text else Prose([result.block.sentence]))
    return tables


def _advice_table(advice: Advice, origin: str) -> Table:
    edits = list(advice.usual.edits_s)[:MOST_EDITS_SHOWN] if len(advice.usual.edits_s) > 1 else []
    rows = []
    for way in (advice.usual, *advice.others):
        ratios = {} if way is advice.usual else advice.ratios(way)
        figures = [
            format_quantity(way.modules, "count"),
            format_seconds(way.elapsed_s),
            "" if way is advice.usual else str(way.comparison),
            *(format_change(ratios[edit], TIME) if edit in ratios else "" for edit in edits),
        ]
        failed = ["", "", "failed", *[""] * len(edits)]
        rows.append([way.name, *(failed if way.failure else figures)])
    what = {START_UP: "A fresh type check", CONFIRMATION: "Rebuilding again, in a new copy,"}
    columns = ["with", "modules compiled", "median time", "change (95% interval)", *edits]
    caption = f"{what.get(advice.benchmark, 'Rebuilding')} after the {advice.edit} ({origin})"
    return Table(pd.DataFrame(rows, columns=columns), caption)
