"""Start, stop and resume runs. What is shown is read from disk, so a new panel shows it too."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import ipywidgets as widgets

from labkit.errors import LabkitError, explained_os_errors
from labkit.measure.records import MANIFEST
from labkit.measure.run_folder import runs_folder
from labkit.workbench import pending
from labkit.workbench.jobs import Job, dismiss, job_of
from labkit.workbench.panels.chooser import NotebookChooser
from labkit.workbench.panels.markup import as_text, report_link, short_path
from labkit.workbench.panels.pending_list import PendingList

_PROGRESS_LINE = re.compile(r"(?:(?P<stage>.*?): +)?(?P<percent>\d+)%,(?P<counts> \S+/\S+ \[.*)")
_LINES_SHOWN_ON_FAILURE = 12
_POLL_S = 0.5


class RunControls:
    """The bar and the status line follow one run: the last one started, or one that is going.

    `clear` takes away the result on show, which would otherwise pass for that of a new start.
    """

    def __init__(
        self,
        chooser: NotebookChooser,
        clear: Callable[[], None],
        on_end: Callable[[Path], None],
        on_news: Callable[[Path], None] = lambda _: None,
    ) -> None:
        self.chooser = chooser
        self._clear, self._on_end, self._on_news = clear, on_end, on_news
        self._lock = threading.RLock()
        self._next_look: threading.Timer | None = None
        self._followed: Path | None = None
        self._start_afresh: Callable[[], Path] | None = None
        self._news = ""
        self._list = PendingList(
            on_stop=self._stop, on_resume=self._resume, on_dismiss=self._dismiss
        )
        self.start_button = widgets.Button(description="Start", button_style="primary")
        self.start_button.on_click(lambda _: self._start())
        look_again = widgets.Button(description="Refresh", tooltip="Look for notebooks and runs")
        look_again.on_click(lambda _: self._refresh())
        self.progress = widgets.IntProgress(max=100)
        self.status = widgets.HTML()
        buttons = widgets.HBox([self.start_button, look_again, self.progress])
        self.widget = widgets.VBox([chooser.widget, buttons, self.status, self._list.widget])
        self._recall()
        self._watch()

    @contextmanager
    def _errors_shown(self) -> Iterator[None]:
        with self._lock:
            try:
                with explained_os_errors():
                    yield
            except LabkitError as error:
                self.status.value = as_text(str(error))

    def _watch(self) -> None:
        """Look at the runs now, and again for as long as any is going."""
        with self._errors_shown():
            if self._look() and not self._next_look:
                self._next_look = threading.Timer(_POLL_S, self._watch_on)
                self._next_look.daemon = True
                self._next_look.start()

    def _watch_on(self) -> None:
        self._next_look = None
        self._watch()

    def _refresh(self) -> None:
        with self._errors_shown():
            self.chooser.refresh()
            self._watch()

    def _start(self) -> None:
        with self._errors_shown():
            self._clear()
            form = self.chooser.form()
            start = partial(pending.start, form.notebook, form.changes())
            self._follow(start())
            if not getattr(form.notebook.settings(form.changes()), "out", None):
                self._start_afresh = partial(start, fresh=True)
            self._watch()

    def _resume(self, run: pending.Pending) -> None:
        with self._errors_shown():
            self._clear()
            pending.resume(run, self.chooser.notebooks())
            self._follow(run.folder)
            self._watch()

    def _stop(self, run: pending.Pending) -> None:
        with self._errors_shown():
            pending.stop(run.folder)
            self._watch()

    def _dismiss(self, run: pending.Pending) -> None:
        with self._errors_shown():
            dismiss(run.folder)
            self.status.value = as_text(f"Dismissed. {short_path(run.folder)} is still there.")
            self._watch()

    def _recall(self) -> None:
        """A new panel has the values of the latest unfinished run, so that Start resumes it."""
        with self._errors_shown():
            jobs = (run.job for run in pending.pending_runs() if run.job)
            for job in sorted(jobs, key=lambda each: each.owner.since):
                self.chooser.recall(job.notebook, job.values)

    def _follow(self, folder: Path) -> None:
        self._followed, self._start_afresh, self._news = folder, None, ""
        self.progress.value = pending.percent_done(folder)

    def _look(self) -> bool:
        """Show what is on disk. True if a run is going."""
        if self._followed and not pending.is_running(self._followed):
            self._conclude(self._followed)
        runs = pending.pending_runs()
        self._list.show(runs)
        going = [run.folder for run in runs if run.is_running]
        if going and not self._followed:
            self._follow(going[0])
        if self._followed:
            self._show_progress(self._followed)
        return self._followed is not None

    def _show_progress(self, folder: Path) -> None:
        job = job_of(folder)
        if not job or not job.owner.is_alive():
            self.status.value = as_text(f"Measuring into {short_path(folder)}.")
            return
        if job.was_stopped:  # it says "Stopped" itself before it has let go of the folder
            self.status.value = as_text("Stopping.")
            return
        lines = job.last_lines() or ["Starting."]
        if bar := _PROGRESS_LINE.fullmatch(lines[-1]):
            self.progress.value = int(bar["percent"])
            self.status.value = as_text(f"{bar['stage'] or 'measuring'}:{bar['counts']}")
        else:
            self.status.value = as_text(lines[-1])
        if (news := "".join(_messages(job)[-1:])) != self._news:
            self._news = news
            self._on_news(folder)

    def _conclude(self, folder: Path) -> None:
        job, start_afresh = job_of(folder), self._start_afresh
        if job and job.was_refused and start_afresh:  # as after a rebuild of the program
            self._follow(start_afresh())
            return
        self._followed = None
        if (folder / MANIFEST).exists() and not (job and job.was_refused):
            self._on_end(folder)
        else:
            self._clear()
        if job is None:
            self.status.value = as_text(f"Measuring into {short_path(folder)} has ended.")
        elif job.has_reported:
            self.progress.value = 100
            complaint = "\n".join(_messages(job)).partition("labkit: ")[2]
            said = f"{complaint}\nThe report is " if complaint else "Finished. The report is "
            self.status.value = as_text(said, report_link(folder))
        elif job.was_stopped:
            self.status.value = as_text("Stopped. Finished trials are kept, and Start resumes.")
        else:
            last = _messages(job)[-_LINES_SHOWN_ON_FAILURE:]
            self.status.value = as_text("\n".join(last) or "The run was killed.")
            with suppress(OSError):
                if folder.parent == runs_folder().resolve():
                    folder.rmdir()  # succeeds only if the run never began


def _messages(job: Job) -> list[str]:
    return [line for line in job.last_lines() if not _PROGRESS_LINE.fullmatch(line)]
