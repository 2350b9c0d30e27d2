"""The ipywidgets panel: set parameters, start and stop a run, and look at any run's results."""

from pathlib import Path

import ipywidgets as widgets

from labkit.workbench.panels.answer_view import AnswerView
from labkit.workbench.panels.browser import RunBrowser
from labkit.workbench.panels.chooser import NotebookChooser
from labkit.workbench.panels.controls import RunControls
from labkit.workbench.panels.log_reader import LogReader
from labkit.workbench.panels.search_view import SearchView
from labkit.workbench.panels.viewer import RunViewer

# Their answers and reports say more than their trials do.
_FORMS = ("profile", "bench", "rebuilds", "compare")


def panel(notebook: str | None = None) -> widgets.VBox:
    """The panel for one notebook, by name or path; by default, for any that measures."""
    if notebook == "inspect":
        return LogReader().widget
    if notebook == "explore":
        return RunBrowser().widget
    chooser = NotebookChooser(notebook)
    if notebook and chooser.form().notebook.name == "tune":
        search = SearchView()
        controls = RunControls(chooser, search.clear, on_end=search.show, on_news=search.show)
        return widgets.VBox([controls.widget, search.widget])
    answer = AnswerView(chooser.notebooks)
    if notebook in _FORMS:
        controls = RunControls(chooser, answer.clear, on_end=answer.show)
        return widgets.VBox([controls.widget, answer.widget])
    viewer = RunViewer()

    def clear() -> None:
        answer.clear()
        viewer.clear()

    def show(folder: Path) -> None:
        answer.show(folder)
        viewer.refresh(folder)

    controls = RunControls(chooser, clear, on_end=show)
    return widgets.VBox([controls.widget, answer.widget, viewer.widget])
