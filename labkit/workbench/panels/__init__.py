"""The ipywidgets panel: set parameters, start and stop a run, and look at any run's results."""

import ipywidgets as widgets

from labkit.workbench.catalog import bundled_notebooks, find_notebook
from labkit.workbench.panels.browser import RunBrowser
from labkit.workbench.panels.controls import RunControls
from labkit.workbench.panels.log_reader import LogReader
from labkit.workbench.panels.search_view import SearchView
from labkit.workbench.panels.viewer import RunViewer


def panel(notebook: str | None = None) -> widgets.VBox:
    """The panel for one notebook, by name or path; by default, for any of labkit's own."""
    choices = [find_notebook(notebook)] if notebook else bundled_notebooks()
    if notebook and choices[0].name == "inspect":
        return LogReader().widget
    if notebook and choices[0].name == "explore":
        return RunBrowser().widget
    if notebook and choices[0].name == "tune":
        search = SearchView()
        controls = RunControls(choices, on_end=search.show, on_news=search.show)
        return widgets.VBox([controls.widget, search.widget])
    viewer = RunViewer()
    controls = RunControls(choices, on_end=viewer.refresh)
    return widgets.VBox([controls.widget, viewer.widget])
