"""A report's charts as SVG and PNG, and its tables as CSV and Markdown."""

import json
import re
import sys
import textwrap
from itertools import count
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd
import vl_convert
from bs4 import BeautifulSoup, Tag

from labkit.charts import FONT, VEGA_LITE_MIME
from labkit.charts.text import Table
from labkit.workbench import LINKS
from labkit.workbench.site import table_files

_PNG_SCALE = 2
_LONGEST_NAME, _LONGEST_LINE = 80, 90
_LABELS = {"svg": "SVG", "png": "PNG", "csv": "CSV", "md": "Markdown"}


def export(document: Any, folder: Path, source: str = "") -> None:
    """Write the files below `folder`, and give the outputs of `document` links to them.

    `source` goes under each chart's title, since the file will be seen without its report.
    """
    heading = ""
    for cell in document.cells:
        if cell.cell_type == "markdown":
            heading = [heading, *re.findall(r"^#+ +(.+)", cell.source, re.M)][-1]
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            if spec := data.get(VEGA_LITE_MIME):
                if files := _chart_files(_with_source(spec, source)):
                    output.metadata[LINKS] = _write(
                        folder / "charts", _title(spec) or heading, files
                    )
            elif "<table" in data.get("text/html", ""):
                data["text/html"] = _with_table_links(data["text/html"], heading, folder)


def export_file(path: str, source: str) -> None:
    """`export` for a notebook stored as JSON, which gains the links."""
    file = Path(path)
    document = nbformat.from_dict(json.loads(file.read_bytes()))  # type: ignore[no-untyped-call]
    export(document, file.parent, source)
    file.write_text(json.dumps(document), "utf-8")


def _with_source(spec: dict[str, Any], source: str) -> dict[str, Any]:
    if not source or not spec.get("usermeta", {}).get("labkit"):
        return spec
    lines = [*spec["title"].get("subtitle", []), *textwrap.wrap(source, _LONGEST_LINE)]
    return spec | {"title": spec["title"] | {"subtitle": lines}}


def _chart_files(spec: dict[str, Any]) -> dict[str, bytes]:
    spec = spec | {"config": {"font": FONT} | spec.get("config", {})}
    try:
        # No address is allowed, so a chart in someone's notebook cannot fetch anything.
        svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
        png = vl_convert.svg_to_png(_without_line_layers(svg), scale=_PNG_SCALE)
    except (ValueError, RuntimeError) as error:
        print(f"A chart has no SVG or PNG: {str(error).splitlines()[0]}", file=sys.stderr)
        return {}
    return {"svg": svg.encode(), "png": png}


def _without_line_layers(svg: str) -> str:
    """It looks the same. `opacity` costs a layer for each line: seconds, for a module graph."""
    return re.sub(r'(<line (?![^>]*stroke-opacity=)[^>]*? )opacity="', r'\1stroke-opacity="', svg)


def _title(spec: dict[str, Any]) -> str:
    title = spec.get("title", "")
    return str(title.get("text", "") if isinstance(title, dict) else title)


def _with_table_links(html: str, heading: str, folder: Path) -> str:
    page = BeautifulSoup(html, "html.parser")
    for element in page.find_all("table"):
        rows = [[cell.get_text() for cell in row(["th", "td"])] for row in element("tr")]
        if len(rows) < 2 or len(set(map(len, rows))) > 1 or not rows[0]:
            continue
        scroll = element.find_parent(class_="scroll")
        block = scroll.parent if scroll and scroll.parent else None  # as `Table` writes it
        captions = _texts(block, ".caption, summary") if block else _texts(element, "caption")
        caption = " ".join(captions) or heading
        notes = _texts(block, ".note") if block else []
        table = Table(pd.DataFrame(rows[1:], columns=rows[0]), caption, notes)
        files = {"csv": table_files.csv(table).encode(), "md": table_files.markdown(table).encode()}
        links = BeautifulSoup(
            _write(folder / "tables", caption or rows[0][0], files), "html.parser"
        )
        if block:
            block.append(links)
        else:
            element.insert_after(links)
    return str(page)


def _texts(within: Tag, selector: str) -> list[str]:
    return [found.get_text() for found in within.select(selector)]


def _write(folder: Path, title: str, files: dict[str, bytes]) -> str:
    """Under a name made of the title's words. Returns the links."""
    words = " ".join(re.findall("[a-z0-9]+", title.lower().replace("'", "")))
    stem = (textwrap.wrap(words, _LONGEST_NAME) or ["untitled"])[0].replace(" ", "-")
    stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    free = next(each for each in stems if not any(folder.glob(f"{each}.*")))
    folder.mkdir(exist_ok=True)
    links = []
    for suffix, content in files.items():
        name = f"{free}.{suffix}"
        (folder / name).write_bytes(content)
        path = f"{folder.name}/{name}"
        links.append(f'<a href="{path}" download="{name}">{_LABELS[suffix]}</a>')
    return f'<p class="note exports">{" ".join(links)}</p>'
