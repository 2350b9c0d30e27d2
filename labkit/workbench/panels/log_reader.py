"""Upload or paste a log, and see what it says."""

import os

import ipywidgets as widgets

from labkit.charts.outputs import fill
from labkit.charts.text import Prose
from labkit.commands.read import charts
from labkit.commands.read.digest import digests
from labkit.commands.read.sources import read_contents, read_files
from labkit.errors import LabkitError, explained_os_errors
from labkit.workbench.jupyter import NOTEBOOKS_VARIABLE

_PLACEHOLDER = "Paste a log, or the path of one."
_JUPYTERS_LIMIT = " Outside `labkit lab`, Jupyter drops an upload of over 10 MB: give its path."


class LogReader:
    def __init__(self) -> None:
        self.upload = widgets.FileUpload(description="Upload", multiple=True)
        self.text = widgets.Textarea(
            placeholder=_PLACEHOLDER
            if NOTEBOOKS_VARIABLE in os.environ
            else _PLACEHOLDER + _JUPYTERS_LIMIT,
            layout=widgets.Layout(width="720px", height="160px"),
        )
        self.read_button = widgets.Button(description="Read", button_style="primary")
        self.output = widgets.Output()
        self.read_button.on_click(lambda _: self._read(is_upload=False))
        self.upload.observe(lambda _: self._read(is_upload=True), "value")
        buttons = widgets.HBox([self.read_button, self.upload])
        self.widget = widgets.VBox([self.text, buttons, self.output])

    def _read(self, *, is_upload: bool) -> None:
        pasted = self.text.value.strip()
        try:
            with explained_os_errors():
                if is_upload:
                    files = self.upload.value
                    logs = read_contents([(file.name, bytes(file.content)) for file in files])
                elif "\n" not in pasted and (
                    pasted.startswith(("/", "~", ".")) or os.path.isfile(pasted)
                ):
                    logs = read_files([pasted])
                else:
                    logs = read_contents([("The pasted text", f"{pasted}\n".encode())])
        except LabkitError as error:
            fill(self.output, [Prose([str(error)])])
            return
        if logs:
            logs = list(digests(logs))
            parts = [charts.verdict, charts.figures, charts.details]
            if len(logs) > 1:
                parts.append(charts.differences)
            fill(self.output, [exhibit for part in parts for exhibit in part(logs)])
