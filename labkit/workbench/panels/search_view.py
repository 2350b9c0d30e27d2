"""A search for RTS flags, as it goes."""

from pathlib import Path

import ipywidgets as widgets

from labkit.charts.outputs import fill
from labkit.charts.text import Prose
from labkit.commands.tune import charts, outcome
from labkit.measure.records import MANIFEST
from labkit.measure.run import Run
from labkit.workbench.panels.cautions import cautions


class SearchView:
    def __init__(self) -> None:
        self.widget = widgets.Output()

    def clear(self) -> None:
        fill(self.widget, [])

    def show(self, folder: Path) -> None:
        if not (folder / MANIFEST).exists():
            return
        run = Run(folder, just_measured=True)
        if run.manifest.notebook != "tune":
            return
        ending = [Prose(outcome.answer(run)), charts.paste_table(run)]
        so_far = [cautions(run), charts.trade_off_chart(run), charts.steps_table(run)]
        fill(self.widget, so_far if run.manifest.searching else [*ending, *so_far])
