"""Narrow all runs' results down to one metric of one benchmark, and see it in each run."""

import ipywidgets as widgets
import pandas as pd

from labkit.charts.outputs import fill
from labkit.charts.text import Prose
from labkit.charts.trials import trials_chart
from labkit.workbench.all_runs import runs
from labkit.workbench.panels.form import offer, picker

_LEVELS = ("notebook", "benchmark", "metric")
_RUNS_DRAWN = 6


class RunBrowser:
    def __init__(self) -> None:
        self._results = runs()
        self._is_updating = False
        self.pickers = {level: picker(level) for level in _LEVELS}
        self.output = widgets.Output()
        self.widget = widgets.VBox([*self.pickers.values(), self.output])
        for each in self.pickers.values():
            each.observe(lambda _: self._update(), "value")
        self._update()

    def _update(self) -> None:
        if self._is_updating:
            return
        self._is_updating = True
        rows: pd.DataFrame = self._results
        for level, each in self.pickers.items():
            offer(each, {name: name for name in rows[level].unique()})
            rows = rows[rows[level] == each.value]
        self._is_updating = False
        charts = [
            trials_chart(run, title=str(label), subtitle=[_about(run)])
            for label, run in list(rows.groupby("run", sort=False))[:_RUNS_DRAWN]
        ]
        query = " and ".join(f"{level} == {each.value!r}" for level, each in self.pickers.items())
        fill(self.output, [*charts, Prose([f"These rows: labkit.runs().query({query!r})"])])


def _about(run: pd.DataFrame) -> str:
    first = run.iloc[0]
    return f"{first['started'][:10]}, {first['cpu']}. A dot per round; the tick is the median."
