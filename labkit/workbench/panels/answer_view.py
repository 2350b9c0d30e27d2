"""The answer of the run that has just ended, with a link to its report."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import ipywidgets as widgets

from labkit.errors import LabkitError
from labkit.measure.run import Run, is_unfinished
from labkit.workbench import show
from labkit.workbench.catalog import Notebook
from labkit.workbench.panels.markup import as_text, report_link

_LOOK = "border-left:4px solid var(--jp-brand-color1);padding:2px 12px;line-height:1.5"


class AnswerView:
    """`notebooks` gives those that may have made a run."""

    def __init__(self, notebooks: Callable[[], Sequence[Notebook]]) -> None:
        self._notebooks = notebooks
        self.widget = widgets.HTML()

    def clear(self) -> None:
        self.widget.value = ""

    def show(self, folder: Path) -> None:
        try:
            self.widget.value = self._html(Run(folder, just_measured=True))
        except (LabkitError, OSError) as error:
            self.widget.value = as_text(str(error))

    def _html(self, run: Run) -> str:
        studies = (each.study for each in self._notebooks() if each.name == run.manifest.notebook)
        if not (study := next(filter(None, studies), None)) or is_unfinished(run):
            return ""
        answer = show.answer(study, run)
        answer = replace(
            answer, paragraphs=list(map(study.settings.in_own_names, answer.paragraphs))
        )
        link = report_link(run.folder)
        report = as_text("Tables and charts: ", link) if link else ""
        return f'<div style="{_LOOK}">{answer._repr_html_()}{report}</div>'
