"""Copy runs into a folder of pages that work from disk or from any web host."""

import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, count
from pathlib import Path

import pandas as pd

from labkit.errors import InputError, LabkitError, explained_os_errors
from labkit.measure.records import MANIFEST, read_manifest
from labkit.measure.run import Run
from labkit.measure.run_folder import NOTEBOOK, REPORT
from labkit.workbench.all_runs import folders_in, recorded_folders
from labkit.workbench.catalog import Notebook, bundled_notebooks
from labkit.workbench.footnote import counts
from labkit.workbench.glance import at_a_glance
from labkit.workbench.index import INDEX
from labkit.workbench.report import render_page, report_page
from labkit.workbench.site.front_page import is_judged_otherwise, sections
from labkit.workbench.site.kernel_pool import in_kernels
from labkit.workbench.site.ledger import Ledger, folder_names
from labkit.workbench.site.staging import Staged, open_source, stage
from labkit.workbench.vega_bundle import bundling

_EARLIER_VERDICTS = (
    "This report is from an edited notebook, and has an earlier labkit's verdicts. The front page "
    "and claims.csv have today's."
)


def publish(
    runs: Sequence[str | Path] = (), *, out: str | Path, with_stderr: bool = False
) -> pd.DataFrame:
    """Add these runs, by default the recorded ones, to a site. A row per run: `run`, `report`.

    What failed commands printed is left out, unless `with_stderr`. A run that cannot be published
    does not stop the others: `attrs["errors"]` maps its folder to the cause.
    """
    given = [runs] if isinstance(runs, str | Path) else runs
    with explained_os_errors(), tempfile.TemporaryDirectory(prefix="labkit-") as staging:
        site = _Site(Path(out).expanduser(), Path(staging))
        site.add(_folders(given, site.root), with_stderr=with_stderr)
        if site.reports:
            site.write_front_page()
    if not site.reports:
        raise InputError(" ".join(map(str, site.errors.values())) or "There is no run to publish.")
    for error in site.errors.values():
        print(f"Left out: {error}", file=sys.stderr)
    table = pd.DataFrame({"run": list(site.reports), "report": list(site.reports.values())})
    table.attrs["errors"] = site.errors
    return table


def _folders(given: Sequence[str | Path], site: Path) -> list[Path]:
    folders = [] if given else recorded_folders()
    for path in (Path(each).expanduser() for each in given):
        found = [] if os.path.lexists(path / MANIFEST) else folders_in(path)
        if not found:
            folders.append(path)
        for folder in found:
            if folder.resolve() != path.resolve() / folder.relative_to(path):
                print(f"Not followed: the link to {folder}", file=sys.stderr)
            elif folder.parent == path or folder.resolve().parent != site.resolve():
                folders.append(folder)  # and not the copies in a site that lies among the runs
    return folders


class _Site:
    def __init__(self, root: Path, staging: Path) -> None:
        self.root = root
        self.reports: dict[Path, Path] = {}
        self.errors: dict[Path, InputError] = {}
        self._staging = staging
        self._ledger = Ledger(root)
        self._ours = {notebook.name: notebook for notebook in bundled_notebooks()}
        self._shown: dict[str, Run] = {}
        self._titles: dict[str, str] = {}

    def add(self, folders: Sequence[Path], *, with_stderr: bool) -> None:
        sources = self._named(self._open_all(folders))
        if not sources:
            return
        jobs = [
            partial(stage, source, self._staging / name, self._ours, with_stderr=with_stderr)
            for name, source in sources.items()
        ]
        with in_kernels(jobs) as outcomes, bundling():
            names = dict(zip(outcomes, sources, strict=True))
            for outcome in as_completed(outcomes):
                name = names[outcome]
                with self._left_out_on_error(sources[name].folder):
                    self._install(self._staging / name, outcome.result())
        for name, source in sources.items():
            if name in self._shown:
                self.reports[source.folder] = self.root / name / REPORT

    def write_front_page(self) -> None:
        """With the runs that were published earlier too."""
        for name in self._ledger.folders():
            if name not in self._shown:
                with self._left_out_on_error(self.root / name):
                    self._ledger.require_no_links(name)
                    self._shown[name] = self._presentable(self.root / name)
        shown = sections(list(self._shown.values()), dict(sorted(self._titles.items())))
        answers = [each["glance"] for each in shown]
        page = render_page(
            "site.html", title="Measured with labkit", sections=shown, **at_a_glance(answers)
        )
        self._ledger.write_front_page(page)

    @contextmanager
    def _left_out_on_error(self, folder: Path) -> Iterator[None]:
        try:
            with explained_os_errors():
                yield
        except Exception as error:  # damaged data can fail a study's code in any way
            cause = str(error) if isinstance(error, LabkitError) else f"It is damaged ({error!r})."
            cause = re.sub(rf"{re.escape(str(self._staging))}/[\w-]+", lambda _: str(folder), cause)
            self.errors[folder] = InputError(
                cause if str(folder) in cause else f"{folder}: {cause}"
            )

    def _open_all(self, folders: Sequence[Path]) -> list[Run]:
        runs: dict[str, Run] = {}
        for folder in folders:
            with self._left_out_on_error(folder):
                run = open_source(folder, self._ours)
                runs.setdefault(run.manifest.model_dump_json(), run)
        return list(runs.values())

    def _named(self, sources: Sequence[Run]) -> dict[str, Run]:
        """By their folders in the site: the notebook's name, and the time too if that is taken."""
        sharing = Counter(run.manifest.notebook for run in sources)
        published = {}
        for name in self._ledger.folders():
            with suppress(InputError):
                manifest = read_manifest(self.root / name)
                published[manifest.notebook, manifest.started] = name
        named: dict[str, Run] = {}
        for run in sources:
            plain, timed = folder_names(run.manifest)
            name = published.pop((run.manifest.notebook, run.manifest.started), "")
            if run.folder.resolve() == self.root.resolve() / (name or plain):
                itself = f"{run.folder} is the run itself. Publish into another folder."
                self.errors[run.folder] = InputError(itself)
                continue
            first = [plain, timed] if sharing[run.manifest.notebook] == 1 else [timed]
            choices = chain(first, (f"{timed}-{number}" for number in count(2)))
            free = (each for each in choices if each not in named and not self._holds_run(each))
            named[name or next(free)] = run
        return named

    def _holds_run(self, name: str) -> bool:
        return not (self.root / name).is_symlink() and os.path.lexists(self.root / name / MANIFEST)

    def _install(self, staged: Path, shown: Staged) -> None:
        run, notice = self._presentable(staged), ""
        if (notebook := self._ours.get(run.manifest.notebook)) and (study := notebook.study):
            if not shown.was_redrawn and is_judged_otherwise(study, run):
                notice = f"{_EARLIER_VERDICTS} {counts(study.result(run))}"
            study.write_claims(run)
        title = Notebook(staged / NOTEBOOK).heading or run.manifest.notebook
        page = report_page(
            shown.document, title, run.manifest.subject, home=f"../{INDEX}", notice=notice
        )
        (staged / REPORT).write_text(page, "utf-8")
        self._ledger.write_folder(staged)
        self._shown[staged.name] = run
        print(f"Published {self.root / staged.name}", file=sys.stderr)

    def _presentable(self, folder: Path) -> Run:
        """The run, once it is known that it will not fail the front page."""
        run = Run(folder)
        name = run.manifest.notebook
        title = {name: Notebook(folder / NOTEBOOK).heading or name}
        sections([run], title)
        self._titles |= title
        return run
