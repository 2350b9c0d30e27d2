"""The tables and charts of a run of `bench`."""

import math

import pandas as pd

from labkit.changes import AMOUNT, TIME
from labkit.charts.ratios import ratio_chart
from labkit.charts.text import Prose, Table
from labkit.charts.theme import Chart
from labkit.commands.bench.explanation import MOVE_COLUMNS
from labkit.commands.bench.findings import DIFFERENT_OUTPUT, Outcome
from labkit.commands.bench.history_chart import history_chart
from labkit.commands.bench.result import COLUMNS, conclude
from labkit.commands.bench.settings import BenchSettings
from labkit.measure.run import Run
from labkit.measure.screening import both_ends
from labkit.measure.stats import Comparison

_MOST_DRAWN = 40


def charts(run: Run) -> list[Chart]:
    """A chart of each range, and one of the variants that are in no range."""
    result = run.derived(conclude)
    drawn = [history_chart(result, history, run.origin) for history in result.histories]
    in_ranges = {name for history in result.histories for name in history.names}
    rows = [
        {
            "metric": str(figure),
            "variant": outcome.name,
            "ratio": change.ratio,
            "low": change.low,
            "high": change.high,
            "in words": str(change),
            "caveat": _caveat(outcome, change),
        }
        for figure in result.figures[:_MOST_DRAWN]
        for outcome in result.outcomes
        if outcome.name not in in_ranges
        and figure in outcome.figures
        and (change := outcome.figures[figure].change)
        and math.isfinite(change.ratio)
    ]
    if rows:
        baseline = next(each.name for each in result.outcomes if each.figures)
        drawn.append(
            ratio_chart(
                pd.DataFrame(rows),
                label="metric",
                color="variant",
                title=f"Each metric against {baseline} ({run.origin})",
                subtitle=[
                    "Left is better. A bar that crosses the line, or a faint dot, cannot tell."
                ],
                axis_title=f"against {baseline}",
                kinds=[TIME, AMOUNT],
            )
        )
    return drawn


def _caveat(outcome: Outcome, change: Comparison) -> str:
    if outcome.has_other_output:
        return DIFFERENT_OUTPUT
    return change.caveat or ("" if change.has_interval else "measured once, so with no interval")


def figures(run: Run) -> Table:
    result = run.derived(conclude)
    return Table(pd.DataFrame(result.rows(), columns=COLUMNS), notes=result.notes)


def moves(run: Run) -> Table | Prose:
    if rows := run.derived(conclude).explanation.rows():
        return Table(pd.DataFrame(rows, columns=MOVE_COLUMNS))
    if run.settings(BenchSettings).profile:
        return Prose(["No function can be named."])
    return Prose(["`labkit bench --profile` names the functions and lines in which a step lies."])


def variants(run: Run) -> Table | Prose:
    """What each was built from, and the compiler's own words where that failed."""
    rows = [
        {
            "variant": each.name,
            "commit": f"{(each.candidate.commit or '')[:7]} {each.candidate.subject}".strip(),
            "built with": f"{each.candidate.ghc} {each.candidate.options}".strip(),
            "outcome": each.failure or ("from a kept build" if each.is_cached else "built"),
            "stderr": "\n".join(both_ends(each.stderr)),
        }
        for each in run.derived(conclude).outcomes
    ]
    table = pd.DataFrame(rows)
    return Table(table.loc[:, table.ne("").any()]) if rows else Prose(["Nothing was built."])
