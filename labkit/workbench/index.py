"""`index.html`: every study's verdicts on one page."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from markupsafe import Markup

from labkit.charts.text import Group
from labkit.errors import InputError, LabkitError
from labkit.files import hide_home, write_atomically
from labkit.measure.run import Run
from labkit.measure.run_folder import REPORT
from labkit.workbench.catalog import Notebook, published_studies
from labkit.workbench.glance import Glance, at_a_glance
from labkit.workbench.overview import folded_verdicts, overview
from labkit.workbench.report import render_page

INDEX = "index.html"

_TITLE = "Published studies, run again"
_OUR_MARK = b'<meta name="generator" content="labkit">'


def check_index(folder: Path) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder for the reports.")
    if (folder / INDEX).exists() and _OUR_MARK not in (folder / INDEX).read_bytes():
        raise InputError(f"{folder / INDEX} is not labkit's. Choose another folder.")


def write_index(
    folder: Path, finished: Mapping[str, Run], errors: Mapping[str, LabkitError]
) -> None:
    """`finished` and `errors` are this command's, by study. Any other run there is a recording."""
    sections = [
        _section(folder, each, finished.get(each.name), errors.get(each.name))
        for each in published_studies()
    ]
    folder.mkdir(parents=True, exist_ok=True)
    answers = [each["glance"] for each in sections if "glance" in each]
    page = render_page(INDEX, title=_TITLE, sections=sections, **at_a_glance(answers))
    write_atomically(folder / INDEX, page)


def _section(
    folder: Path, notebook: Notebook, run: Run | None, error: LabkitError | None
) -> dict[str, Any]:
    study = notebook.study
    assert study
    section: dict[str, Any] = {
        "title": notebook.title,
        "command": shlex.join(["labkit", "reproduce", notebook.name]),
        "error": hide_home(str(error or "").partition("\n")[0]),  # the rest is what a tool printed
    }
    if (folder / notebook.name / REPORT).exists():
        try:
            run = run or study.open(folder / notebook.name)
        except InputError as damage:
            return section | {"error": hide_home(str(damage))}
        section["report"] = f"{notebook.name}/{REPORT}"
        section["glance"] = Glance(
            title=notebook.title,
            report=section["report"],
            origin=run.origin,
            result=study.result(run),
        )
        parts = Group([overview(study, run), folded_verdicts(study, run)])
        section["overview"] = Markup(parts._repr_html_())
    return section
