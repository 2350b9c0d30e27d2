"""The ipywidgets panel: set parameters, start and stop a run, and look at any run's results."""

import ipywidgets as widgets

from labkit.workbench.catalog import bundled_notebooks, find_notebook
from labkit.workbench.panels.controls import RunControls
from labkit.workbench.panels.viewer import RunViewer


def panel(notebook: str | None = None) -> widgets.VBox:
    """The panel for one notebook, by name or path; by default, for any of labkit's own."""
    viewer = RunViewer()
    choices = [find_notebook(notebook)] if notebook else bundled_notebooks()
    controls = RunControls(choices, on_end=viewer.refresh)
    return widgets.VBox([controls.widget, viewer.widget])
