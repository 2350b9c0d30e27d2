"""Pick a module and a kind of edit, and see what each strategy really rebuilds."""

import shutil
from dataclasses import replace
from typing import Any

import ipywidgets as widgets
import pandas as pd

from labkit.charts.outputs import fill
from labkit.charts.text import Prose, Table
from labkit.errors import InputError, LabkitError
from labkit.haskell.edits import Edit
from labkit.haskell.generator import GeneratedProject, ProjectShape
from labkit.scratch import Scratch
from labkit.studies.recompilation.avoidance.rebuild_chart import rebuild_chart
from labkit.studies.recompilation.engine.editor import Engine
from labkit.studies.recompilation.engine.rules import Rebuild
from labkit.studies.recompilation.engine.strategies import STRATEGIES
from labkit.studies.recompilation.engine.subject import generated_subject
from labkit.studies.recompilation.engine.worker_build import worker_program
from labkit.studies.recompilation.engine.worker_process import TIME_LIMIT_S

SMALL_PROJECT = ProjectShape(modules=40, depth=8)
# A chart holds at most 5,000 marks of a kind: five panels of modules, or the imports.
_MOST_MODULES, _MOST_IMPORTS = 800, 4000


def explain_edit(module: str, edit: str, shape: ProjectShape = SMALL_PROJECT) -> pd.DataFrame:
    """Make the edit under each strategy. A row per rebuild, with its cause and its seconds."""
    if edit not in list(Edit):
        raise InputError(f"There is no edit {edit!r}. Choose from: {', '.join(Edit)}.")
    path, text = GeneratedProject(shape).edit(module, Edit(edit))
    subject = generated_subject(worker_program(), shape)
    rows: list[tuple[object, ...]] = []
    for strategy in STRATEGIES.values():
        with Scratch() as scratch:
            sources = shutil.copytree(subject.workspace.folder, scratch / "src")
            cache = shutil.copytree(subject.warm_cache(strategy, TIME_LIMIT_S), scratch / "cache")
            workspace = replace(subject.workspace, folder=sources)
            with Engine(subject.program, workspace, strategy, cache) as editor:
                editor.wait_until_idle()
                at_start = len(editor.rebuilds)
                editor.change(path, text)
                editor.wait_until_idle()
                rows += [(strategy.name, *rebuild) for rebuild in editor.rebuilds[at_start:]]
    return pd.DataFrame(rows, columns=["strategy", *Rebuild._fields])


class RebuildExplorer:
    """Display it in a notebook. Nothing is installed or compiled until its button is pressed."""

    def __init__(self, shape: ProjectShape = SMALL_PROJECT) -> None:
        if shape.modules > _MOST_MODULES or shape.modules * shape.fan_in > _MOST_IMPORTS:
            raise InputError(
                f"At most {_MOST_MODULES} modules and {_MOST_IMPORTS} imports can be drawn. "
                "Choose a smaller shape."
            )
        self._project = GeneratedProject(shape)
        labels = [
            (name + (" (helper)" if plan.is_helper else " (splices)" if plan.helper else ""), name)
            for name, plan in self._project.plans.items()
        ]
        self.module = widgets.Dropdown(description="module", options=labels)
        self.edit = widgets.Dropdown(description="edit")
        self.button = widgets.Button(description="Make the edit", button_style="primary")
        self.output = widgets.Output()
        self.widget = widgets.VBox(
            [widgets.HBox([self.module, self.edit, self.button]), self.output]
        )
        self.module.observe(lambda _: self._offer_edits(), "value")
        self.button.on_click(lambda _: self._make_edit())
        self._offer_edits()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.widget._repr_mimebundle_(**options)

    def _offer_edits(self) -> None:
        chosen = self.edit.value
        self.edit.options = [str(edit) for edit in self._project.possible_edits(self.module.value)]
        self.edit.value = chosen if chosen in self.edit.options else str(Edit.UNREACHED_BODY)

    def _make_edit(self) -> None:
        module, edit = self.module.value, self.edit.value
        fill(self.output, [Prose(["Compiling under each strategy. The first time takes longest."])])
        try:
            rebuilds = explain_edit(module, edit, self._project.shape)
        except LabkitError as error:
            fill(self.output, [Prose([str(error)])])
            return
        title = f"Modules rebuilt after an edit to {module}: {edit} (measured)"
        chart = rebuild_chart(self._project.graph, rebuilds, list(STRATEGIES), title)
        reasons = rebuilds.groupby(["strategy", "cause"], sort=False)["module"].agg(", ".join)
        fill(self.output, [chart, Table(reasons.reset_index(name="modules"))])
