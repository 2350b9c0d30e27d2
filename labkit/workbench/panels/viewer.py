"""Pick a run, a workload and a metric, and see its trials and ratios."""

from pathlib import Path

import ipywidgets as widgets

from labkit.charts.outputs import fill
from labkit.charts.text import Prose, Table
from labkit.charts.theme import Chart
from labkit.charts.trials import trials_chart
from labkit.errors import LabkitError
from labkit.measure.run import Run
from labkit.measure.run_folder import runs_folder
from labkit.workbench import show
from labkit.workbench.all_runs import run_folders
from labkit.workbench.panels.cautions import cautions, marked
from labkit.workbench.panels.form import offer, picker
from labkit.workbench.panels.markup import report_link


class RunViewer:
    def __init__(self) -> None:
        self._opened: Run | None = None
        self._measured_here: list[Path] = []
        self._is_updating = False
        self.run, self.workload, self.metric = map(picker, ("run", "workload", "metric"))
        self.output = widgets.Output()
        look_again = widgets.Button(description="Refresh")
        look_again.on_click(lambda _: self.refresh())
        self.report = widgets.HTML()
        pickers = [widgets.HBox([self.run, look_again, self.report]), self.workload, self.metric]
        self.widget = widgets.VBox(
            [widgets.HTML("<h3>The trials of any run</h3>"), *pickers, self.output]
        )
        self.run.observe(lambda _: self._update(reopen=True), "value")
        for each in (self.workload, self.metric):
            each.observe(lambda _: self._update(reopen=False), "value")
        self.refresh()

    def clear(self) -> None:
        self.run.value = None

    def refresh(self, just_measured: Path | None = None) -> None:
        """Look for runs again, and show `just_measured`."""
        if just_measured:
            just_measured = just_measured.absolute()
            self._measured_here.append(just_measured)
        folders = {folder: str(folder) for folder in self._measured_here}
        folders |= {folder: label for label, folder in run_folders(runs_folder()).items()}
        self._is_updating = True
        offer(self.run, {label: folder for folder, label in folders.items()}, just_measured)
        self._is_updating = False
        self._update(reopen=True)

    def _update(self, *, reopen: bool) -> None:
        if self._is_updating:
            return
        self._is_updating = True
        try:
            if reopen:
                self._opened = None
                if folder := self.run.value:
                    self._opened = Run(folder, just_measured=folder in self._measured_here)
            shown = self._draw(self._opened)
        except (LabkitError, OSError) as error:
            shown = [Prose([str(error)])]
        finally:
            self._is_updating = False
        self.report.value = report_link(self.run.value) if self.run.value else ""
        fill(self.output, shown)

    def _draw(self, run: Run | None) -> list[Chart | Table | Prose]:
        if run is None:
            for each in (self.workload, self.metric):
                offer(each, {})
            return [] if self.run.options else [Prose([f"No run in {runs_folder()} yet."])]
        results = run.results
        offer(self.workload, {name: name for name in results["benchmark"]})
        results = results[results["benchmark"] == self.workload.value]
        offer(self.metric, {name: name for name in results["metric"]})
        results = results[results["metric"] == self.metric.value]
        shown: list[Chart | Table | Prose] = [cautions(run, results)]
        if len(results):
            chart = trials_chart(
                marked(run, results),
                title=f"{self.workload.value} ({run.origin})",
                subtitle=["A dot per round; the tick is the median."],
            )
            shown.append(chart)
            shown.append(show.medians(run, self.workload.value, self.metric.value))
        return [*shown, show.failures(run)]
