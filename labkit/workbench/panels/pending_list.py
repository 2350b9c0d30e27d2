"""A row for each run that is going or unfinished, with its Stop, or its Resume and Dismiss."""

from collections.abc import Callable, Sequence

import ipywidgets as widgets

from labkit.workbench.panels.markup import as_text, short_path
from labkit.workbench.pending import Pending

_Action = Callable[[Pending], None]


class PendingList:
    def __init__(self, *, on_stop: _Action, on_resume: _Action, on_dismiss: _Action) -> None:
        self._while_running = {"Stop": on_stop}
        self._otherwise = {"Resume": on_resume, "Dismiss": on_dismiss}
        self._shown: object = None
        self.widget = widgets.VBox(layout=widgets.Layout(max_height="300px"))

    def show(self, runs: Sequence[Pending]) -> None:
        runs = sorted(runs, key=lambda each: not each.is_running)
        if (states := [(each.folder, each.state) for each in runs]) != self._shown:
            self._shown = states
            self.widget.children = [self._row(each) for each in runs]

    def _row(self, run: Pending) -> widgets.HBox:
        actions = self._while_running if run.is_running else self._otherwise
        buttons = [widgets.Button(description=name) for name in actions]
        for button in buttons:
            button.on_click(lambda clicked: actions[clicked.description](run))
        label = widgets.HTML(as_text(f"{short_path(run.folder)} is {run.state}"))
        layout = widgets.Layout(flex="none", align_items="center")
        return widgets.HBox([*buttons, label], layout=layout)
