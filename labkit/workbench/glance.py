"""The top of a front page: every answer in a sentence, and one chart of published beside ours."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from markupsafe import Markup

from labkit.changes import SPEED, TIME, format_change
from labkit.charts.ratios import ratio_chart
from labkit.charts.series import PUBLISHED
from labkit.charts.text import Prose
from labkit.charts.theme import Chart
from labkit.measure.results import Result
from labkit.workbench.report import chart_scripts


@dataclass(frozen=True, kw_only=True)
class Glance:
    """`report` is an address. A notebook of the user's own has no `result`."""

    title: str
    report: str
    origin: str
    result: Result | None

    @property
    def sentence(self) -> Markup:
        return Markup(Prose([self.result.first_sentence])._repr_html_() if self.result else "")


def at_a_glance(answers: Sequence[Glance]) -> dict[str, object]:
    """The values of `glance.html`."""
    chart = studies_chart(answers)
    return {"answers": answers, **chart_scripts([chart.to_dict()] if chart else [])}


def studies_chart(answers: Sequence[Glance]) -> Chart | None:
    rows = []
    for each in answers:
        if each.result and (row := each.result.chart_row) and row.measured.rounds:
            found, origin = row.measured, "recorded" if each.result.basis else each.origin
            published = (1 / row.published, math.nan, math.nan, format_change(row.published, TIME))
            bounds = (1 / found.high, 1 / found.low) if found.has_interval else (math.nan, math.nan)
            rows.append((row.change, PUBLISHED, *published))
            rows.append((row.change, origin, 1 / found.ratio, *bounds, str(found)))
    if not rows:
        return None
    return ratio_chart(
        pd.DataFrame(rows, columns=["what changed", "source", "ratio", "low", "high", "in words"]),
        label="what changed",
        color="source",
        title="Published speed-ups beside ours",
        subtitle=[
            "Of the studies that give a speed-up. Ours is the mean over a study's compilers, "
            "engines or benchmarks, with its 95% interval."
        ],
        axis_title="after the change, against before",
        kinds=[SPEED],
    )
