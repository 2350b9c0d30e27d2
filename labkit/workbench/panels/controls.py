"""Start and stop a run. It is a `labkit run` process, so the notebook stays responsive."""

import atexit
import json
import re
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path

import ipywidgets as widgets

from labkit.errors import LabkitError, explained_os_errors
from labkit.measure.run_folder import REPORT, new_folder
from labkit.workbench.catalog import Notebook
from labkit.workbench.panels.form import LABEL_STYLE, ParameterForm, field_layout

_PROGRESS_LINE = re.compile(r"(?P<stage>.*?): +(?P<percent>\d+)%\|.*\|(?P<counts>.*)")
_LINES_SHOWN_ON_FAILURE = 12


class RunControls:
    def __init__(
        self,
        notebooks: Sequence[Notebook],
        on_end: Callable[[Path], None],
        on_news: Callable[[Path], None] = lambda _: None,
    ) -> None:
        self._on_news = on_news
        self._notebooks = {notebook.name: notebook for notebook in notebooks}
        self._on_end = on_end
        self._process: subprocess.Popen[str] | None = None
        self._was_stopped = False
        # Where a stopped run was going, so that Start with the same values resumes it.
        self._unfinished: dict[str, Path] = {}
        self.forms = {name: ParameterForm(each) for name, each in self._notebooks.items()}
        self.notebook = widgets.Dropdown(
            options=list(self.forms),
            description="notebook",
            style=LABEL_STYLE,
            layout=field_layout(),
        )
        shown_form = widgets.Stack([form.widget for form in self.forms.values()], selected_index=0)
        widgets.link((self.notebook, "index"), (shown_form, "selected_index"))
        self.start_button = widgets.Button(description="Start", button_style="primary")
        self.stop_button = widgets.Button(description="Stop", disabled=True)
        self.start_button.on_click(lambda _: self._start())
        self.stop_button.on_click(lambda _: self._stop())
        self.progress = widgets.IntProgress(max=100)
        self.status = widgets.HTML()
        buttons = widgets.HBox([self.start_button, self.stop_button, self.progress])
        heading = widgets.HTML("<h3>Measure</h3>")
        self.widget = widgets.VBox([heading, self.notebook, shown_form, buttons, self.status])
        atexit.register(self._stop)

    def _start(self) -> None:
        if self._process:
            return
        notebook = self._notebooks[self.notebook.value]
        try:
            with explained_os_errors():
                settings = notebook.settings(self.forms[notebook.name].values())
                values = settings.model_dump(mode="json")
                kept_clean = getattr(settings, "untouchable", None)
                request = json.dumps([notebook.name, values])
                chosen = values.pop("out", None) or self._unfinished.get(request)
                folder = (
                    Path(chosen).expanduser() if chosen else new_folder(notebook.name, kept_clean)
                )
        except LabkitError as error:
            self._say(str(error))
            return
        argv = [sys.executable, "-m", "labkit", "run", str(notebook.path), f"--out={folder}"]
        for name, value in values.items():
            argv += [
                "-p",
                name,
                value if isinstance(value, str) else json.dumps(value, ensure_ascii=False),
            ]
        self._process = subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        self._was_stopped = False
        self._unfinished[request] = folder
        self.start_button.disabled, self.stop_button.disabled = True, False
        self.progress.value = 0
        self._say("Starting.")
        threading.Thread(
            target=self._follow, args=(self._process, folder, request), daemon=True
        ).start()

    def _stop(self) -> None:
        if (process := self._process) and not self._was_stopped:
            self._was_stopped = True
            process.terminate()  # not SIGINT, which an idle kernel ignores and its children too

    def _follow(self, process: "subprocess.Popen[str]", folder: Path, request: str) -> None:
        assert process.stderr
        messages: deque[str] = deque(maxlen=_LINES_SHOWN_ON_FAILURE)
        with process:
            for line in filter(None, map(str.strip, process.stderr)):
                if bar := _PROGRESS_LINE.fullmatch(line):
                    self.progress.value = int(bar["percent"])
                    self._say(f"{bar['stage']}:{bar['counts']}")
                else:
                    messages.append(line)
                    self._say(line)
                    self._on_news(folder)
        self._process = None
        self._on_end(folder)
        if process.returncode == 0:
            del self._unfinished[request]
            self.progress.value = 100
            self._say(f"Finished. The report is {folder / REPORT}")
        elif self._was_stopped:
            self._say("Stopped. Finished trials are kept, and Start resumes.")
        else:
            if (folder / REPORT).exists():  # finished, but with failed trials: nothing to resume
                del self._unfinished[request]
            self._say("\n".join(messages))
        self.start_button.disabled, self.stop_button.disabled = False, True

    def _say(self, text: str) -> None:
        look = 'class="tex2jax_ignore mathjax_ignore" style="white-space:pre-wrap;line-height:1.5"'
        self.status.value = f"<div {look}>{escape(text)}</div>"
