"""The table and charts of a comparison."""

from __future__ import annotations

from typing import TYPE_CHECKING

from labkit.charts.text import Prose, Table
from labkit.commands.compare.facts import CompareFacts
from labkit.commands.compare.result import COLUMNS, PAUSE_COLUMNS, conclude
from labkit.lazy import pd
from labkit.measure.run import Run

if TYPE_CHECKING:
    from labkit.charts.theme import Chart


def summary_table(run: Run) -> Table:
    result = run.derived(conclude)
    return Table(pd.DataFrame(result.rows(), columns=COLUMNS), notes=result.notes())


def pauses_table(run: Run) -> Table | Prose:
    result = run.derived(conclude)
    if not (rows := result.pause_rows()):
        return Prose([])
    return Table(pd.DataFrame(rows, columns=PAUSE_COLUMNS), notes=result.pause_notes())


def true_comparisons(run: Run) -> pd.DataFrame:
    """A child smaller than its launcher is reported at the launcher's size, so has no ratio."""
    table, sizes = run.comparisons, run.results["value"][run.results["metric"] == "peak RSS"]
    is_too_small = (sizes <= run.facts(CompareFacts).rss_floor_bytes).any()
    return table[table["metric"] != "peak RSS"] if is_too_small else table


def elapsed_chart(run: Run) -> Chart:
    from labkit.charts.trials import trials_chart  # the command's answer should not wait for Altair

    return trials_chart(
        run.results[run.results["metric"] == "total elapsed"],
        title=f"Elapsed time of every trial ({run.origin})",
        subtitle=["A dot per round; the tick is the median."],
    )
