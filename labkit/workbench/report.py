"""An executed notebook as one HTML page that works offline."""

import copy
import json
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import nbformat
from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape

from labkit.charts import VEGA_LITE_MIME
from labkit.files import without_home, write_atomically
from labkit.measure.claims import MEANINGS
from labkit.measure.records import clear_secrets
from labkit.measure.run import Run
from labkit.measure.run_folder import NOTEBOOK, REPORT
from labkit.workbench import LINKS
from labkit.workbench.arrangement import arranged
from labkit.workbench.authorship import is_todays, mark
from labkit.workbench.catalog import Notebook
from labkit.workbench.notebook_secrets import mask_notebook
from labkit.workbench.vega_bundle import vega_bundle
from labkit.workbench.withholding import withhold_from

_PAGES = Environment(loader=PackageLoader("labkit.workbench", "pages"), autoescape=True)
_WIDGET_MIME = "application/vnd.jupyter.widget-view+json"


def render_page(template: str, **values: object) -> str:
    return _PAGES.get_template(template).render(meanings=MEANINGS, **values)


def write_report(run: Run, executed: Any, notebook: Notebook) -> None:
    """Write `notebook.ipynb` and `report.html`. The page is meant to be sent on."""
    document = nbformat.from_dict(without_home(without_transients(executed)))  # type: ignore[no-untyped-call]
    mask_notebook(document, clear_secrets(run.folder))
    shown = copy.deepcopy(document)
    if is_todays(notebook.document, notebook.name):  # and so it was given no stderr
        mark(document)
    else:
        withhold_from(shown, run)
    page = report_page(shown, notebook.title, run.manifest.subject)
    write_atomically(run.folder / NOTEBOOK, nbformat.writes(document) + "\n")  # type: ignore[no-untyped-call]
    write_atomically(run.folder / REPORT, page)


def without_transients(executed: Any) -> Any:
    """Drop progress bars, and widgets, which are dead without their kernel."""
    document = copy.deepcopy(executed)
    document.metadata.pop("widgets", None)
    for key in ("input_path", "output_path"):
        document.metadata.get("papermill", {}).pop(key, None)
    for cell in document.cells:
        if cell.cell_type == "code":
            cell.outputs = [
                output
                for output in cell.outputs
                if output.get("name") != "stderr" and _WIDGET_MIME not in output.get("data", {})
            ]
    return document


def report_page(
    executed: Any, title: str, subject: str = "", home: str = "", notice: str = ""
) -> str:
    """`home` is the address of a front page to link to, and `notice` goes above the title."""
    document = copy.deepcopy(executed)
    document.cells = arranged(document.cells)
    specs: list[object] = []
    for cell in document.cells:
        for output in cell.get("outputs", []):
            if spec := output.get("data", {}).get(VEGA_LITE_MIME):
                place = f'<div class="chart" id="chart-{len(specs)}"></div>'
                output.data = {"text/html": place + output.metadata.pop(LINKS, "")}
                specs.append(spec)
    body, _ = _exporter().from_notebook_node(document)
    if subject:  # after Markdown is rendered, so that it stays text
        named = f'<span class="subject">{escape(subject)}: </span>'
        body = re.sub(r"<h1\b[^>]*>", lambda tag: tag[0] + named, body, count=1)
    return render_page(
        "report.html",
        title=f"{subject}: {title}" if subject else title,
        home=home,
        notice=notice,
        body=Markup(body),
        **chart_scripts(specs),
    )


def chart_scripts(specs: Sequence[object]) -> dict[str, str]:
    """What a page needs to draw each into its element `chart-N`."""
    # With no "<" left, no label can close the script element.
    text = json.dumps(specs, separators=(",", ":")).replace("<", "\\u003c")
    return {"specs": Markup(text), "vega": Markup(vega_bundle()) if specs else ""}


def prepare_pages() -> None:
    """Load and compile what a first page needs, at a time when that delays nothing."""
    _exporter().from_notebook_node(nbformat.v4.new_notebook())  # type: ignore[no-untyped-call]


@cache
def _exporter() -> Any:
    from nbconvert import HTMLExporter

    return HTMLExporter(  # type: ignore[no-untyped-call]
        template_name="basic",
        exclude_input=True,
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
