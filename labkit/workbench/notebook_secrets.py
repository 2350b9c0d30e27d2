"""Mask the secrets in an executed notebook: its parameters, its code and its outputs."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from labkit.masking.secrets import Secrets


def written_in(document: Any) -> list[object]:
    """The values in its code, among which there may be secrets."""
    return [_literals(cell) for cell in document.cells]


def mask_notebook(document: Any, known: Secrets) -> None:
    """`known` are the run's, and keep their masks."""
    given = document.metadata.get("papermill", {}).get("parameters", {})
    secrets = known.plus(given, written_in(document))
    document.metadata.update(secrets.masked(document.metadata))
    for cell in document.cells:
        cell.source = secrets.mask(cell.source, written_from=_literals(cell))
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            printed = {kind: data[kind] for kind in data if kind == "text/plain"}
            output.update(secrets.masked(output))
            if "text" in output:
                output.text = secrets.mask_output(output.text)
            for kind, text in printed.items():
                output.data[kind] = secrets.mask_output(text)


def _literals(cell: Any) -> list[object]:
    if cell.cell_type != "code":
        return []
    lines = cell.source.split("\n")
    magics = [line for line in lines if line.lstrip().startswith(("%", "!"))]
    try:
        tree = ast.parse("\n".join(line for line in lines if line not in magics))
    except (SyntaxError, ValueError):  # a cell of another language, such as %%bash
        return [cell.source]
    return [*([line] for line in magics), *(each for n in ast.walk(tree) for each in _values(n))]


def _values(node: ast.AST) -> Iterator[object]:
    with suppress(ValueError, TypeError):  # it is computed
        match node:
            case (
                ast.Assign([ast.Name(name)], value)
                | ast.AnnAssign(ast.Name(name), _, ast.expr() as value)
                | ast.keyword(str(name), value)
                | ast.Assign([ast.Subscript(_, ast.Constant(str(name)))], value)
            ):
                yield {name: ast.literal_eval(value)}
            case ast.Dict() | ast.List() | ast.Tuple():
                yield ast.literal_eval(node)
            case ast.Constant(str(text)):
                yield {"text": text}
