"""Choose a notebook and set its parameters. In the lab, the user's copies stand in for labkit's."""

import os
from collections.abc import Mapping
from pathlib import Path

import ipywidgets as widgets

from labkit.errors import InputError, LabkitError, explained_os_errors
from labkit.workbench.catalog import Notebook, bundled_notebooks, find_notebook
from labkit.workbench.jupyter import NOTEBOOKS_VARIABLE
from labkit.workbench.panels.form import ParameterForm, offer, picker
from labkit.workbench.panels.markup import as_text


class NotebookChooser:
    def __init__(self, only: str | None) -> None:
        self._only = only
        self._forms: dict[Path, ParameterForm] = {}
        self._saved_ns: dict[Path, int] = {}
        self.picker = picker("question")
        self.picker.layout = widgets.Layout(width="auto", max_width="820px")
        self._shown = widgets.VBox()
        self._faults = widgets.HTML()
        self.widget = widgets.VBox([*([] if only else [self.picker]), self._shown, self._faults])
        self.picker.observe(lambda _: self._show(), "value")
        self.refresh()

    def form(self) -> ParameterForm:
        """Of the chosen notebook, as it was last saved."""
        if self.picker.value is None:
            raise InputError(f"{self._only} cannot be run. Mend it, or delete it to get labkit's.")
        form = self._form_of(self.picker.value)
        self._show()
        return form

    def recall(self, notebook: Path, values: Mapping[str, object]) -> None:
        """Choose it, with those values, if it is on offer."""
        for path in (path for _, path in self.picker.options if path.absolute() == notebook):
            self._forms[path].fill(values)
            self.picker.value = path

    def notebooks(self) -> list[Notebook]:
        """All that a run here may have come from, the user's first."""
        return [*(form.notebook for form in self._forms.values()), *bundled_notebooks()]

    def refresh(self) -> None:
        options, faults = {}, []
        for path in self._paths():
            try:
                notebook = self._form_of(path).notebook
            except LabkitError as error:
                faults.append(f"{path.name} is left out. {error}")
                continue
            if self._only or notebook.study or notebook.declared:
                is_taken = notebook.title in options  # as by an edited copy
                options[f"{notebook.title} ({path.name})" if is_taken else notebook.title] = path
        offer(self.picker, options)
        self._faults.value = as_text("\n".join(faults)) if faults else ""

    def _paths(self) -> list[Path]:
        lab = os.environ.get(NOTEBOOKS_VARIABLE)
        copies = {path.stem: path for path in sorted(Path(lab).glob("*.ipynb"))} if lab else {}
        if self._only:
            return [copies.get(self._only) or find_notebook(self._only).path]
        return list(({each.path.stem: each.path for each in bundled_notebooks()} | copies).values())

    def _form_of(self, path: Path) -> ParameterForm:
        with explained_os_errors():
            saved_ns = path.stat().st_mtime_ns
            if self._saved_ns.get(path) != saved_ns:
                form = ParameterForm(Notebook(path))
                if path in self._forms:
                    form.take_over(self._forms[path])
                self._forms[path], self._saved_ns[path] = form, saved_ns
        return self._forms[path]

    def _show(self) -> None:
        chosen = self._forms.get(self.picker.value)
        self._shown.children = [chosen.widget] if chosen else []
