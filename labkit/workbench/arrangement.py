"""A notebook reads from question to verdict. A reader of its report wants the answer first."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import nbformat

from labkit.charts import VEGA_LITE_MIME
from labkit.workbench.catalog import tagged

_DEEPER_THAN_ANY = 99


def arranged(cells: list[Any]) -> list[Any]:
    """The title, the answer and one chart; then the question, the verdicts, results and method.

    The answer and the chart are taken out of the cells that had them.
    """
    if not cells:
        return []
    first, *rest = cells
    rest.sort(key=lambda cell: tagged(cell, "method") - tagged(cell, "answer"))
    has_title = first.cell_type == "markdown" and first.source.startswith("# ")
    answering = [cell for cell in rest if tagged(cell, "answer")]
    if not has_title or not (answer := _take(answering, _is_answer)):
        return [first, *rest]
    title, _, question = first.source.partition("\n")
    opening = answer + _take(rest, _is_chart)
    rest = _without_empty_sections(rest)
    new: Any = nbformat.v4
    return [
        new.new_markdown_cell(title),
        nbformat.from_dict(new.new_code_cell() | {"outputs": opening}),  # type: ignore[no-untyped-call]
        nbformat.from_dict(first | {"source": question}),  # type: ignore[no-untyped-call]
        *rest,
    ]


def _without_empty_sections(cells: list[Any]) -> list[Any]:
    """A heading goes if nothing shows before the next one of its level or above."""
    kept: list[Any] = []
    next_level = 0  # of the next thing that shows, if that is a heading
    for cell in reversed(cells):
        heading = re.match(r"#+(?= )", cell.source) if cell.cell_type == "markdown" else None
        if _shows_something(cell) or (heading and next_level > len(heading[0])):
            kept.append(cell)
            next_level = len(heading[0]) if heading else _DEEPER_THAN_ANY
    return kept[::-1]


def _take(cells: Iterable[Any], is_wanted: Callable[[dict[str, Any]], bool]) -> list[Any]:
    """The first such output, if there is one."""
    for cell in cells:
        for place, output in enumerate(cell.get("outputs", [])):
            if is_wanted(output.get("data", {})):
                return [cell.outputs.pop(place)]
    return []


def _shows_something(cell: Any) -> bool:
    if cell.cell_type == "markdown":
        return not re.fullmatch(r"#+ .*", cell.source.strip())
    outputs = cell.get("outputs", [])
    return any(output.get("data", {}).get("text/html") != "" for output in outputs)


def _is_answer(data: dict[str, Any]) -> bool:
    return bool(re.match(r'<div class="(answer|lead) ', data.get("text/html", "")))


def _is_chart(data: dict[str, Any]) -> bool:
    return VEGA_LITE_MIME in data
