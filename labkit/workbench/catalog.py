"""Find a notebook, and learn from it what it runs and which parameters it takes."""

from __future__ import annotations

import ast
import math
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import nbformat
from pydantic import Field, create_model

from labkit.errors import InputError
from labkit.files import bundled
from labkit.lazy import pd
from labkit.measure.parameters import Parameters
from labkit.measure.study import Study
from labkit.measure.value_types import Anything, Items, Number, Text, Whole

MOST_NOTEBOOK_BYTES = 200 * 2**20


@dataclass(frozen=True)
class Notebook:
    """Its metadata may name a `Study`, as `{"labkit": {"study": "package:STUDY"}}`."""

    path: Path

    @property
    def name(self) -> str:
        return self.study.name if self.study else self.path.stem

    @cached_property
    def document(self) -> Any:
        document = self.stored()
        # A notebook that papermill has run before still holds that run's values.
        document.cells = [
            cell for cell in document.cells if not tagged(cell, "injected-parameters")
        ]
        return document

    def stored(self) -> Any:
        if self.path.stat().st_size > MOST_NOTEBOOK_BYTES:
            raise InputError(f"{self.path} is over 200 MiB. Clear its outputs.")
        try:
            return nbformat.reads(self.path.read_text("utf-8-sig"), as_version=4)  # type: ignore[no-untyped-call]
        except (ValueError, AttributeError, TypeError, RecursionError, nbformat.ValidationError):
            raise InputError(f"{self.path} is not a notebook. Save it from Jupyter.") from None

    @property
    def title(self) -> str:
        return self.heading or self.name

    @property
    def heading(self) -> str:
        """Empty if it has none. Unlike `name`, it imports nothing that the notebook names."""
        first = self.document.cells[0].source if self.document.cells else ""
        return str(first.splitlines()[0].removeprefix("# ")) if first.startswith("# ") else ""

    @cached_property
    def study(self) -> Study[Any, Any] | None:
        reference = self.document.metadata.get("labkit", {}).get("study")
        try:
            return pkgutil.resolve_name(reference) if reference else None
        except (ImportError, AttributeError, ValueError):
            raise InputError(
                f"{self.path} runs {reference}, which this labkit lacks. If it is a copy of an "
                "earlier release's notebook, move it away, and `labkit lab` makes a new one."
            ) from None

    @property
    def is_published_study(self) -> bool:
        reference = self.document.metadata.get("labkit", {}).get("study", "")
        return bool(reference.startswith("labkit.studies."))

    @cached_property
    def declared(self) -> dict[str, Declaration]:
        cells = [cell.source for cell in self.document.cells if tagged(cell, "parameters")]
        return declarations(cells[0]) if cells else {}

    @cached_property
    def parameters(self) -> type[Parameters]:
        """The study's settings, and any others with the types that their defaults have."""
        base = self.study.settings if self.study else Parameters
        fields: dict[str, Any] = {
            name: (_type_of(found.default), Field(found.default, description=found.meaning))
            for name, found in self.declared.items()
            if name not in base.model_fields and not name.startswith("_")
        }
        return create_model(base.__name__, __base__=base, **fields) if fields else base

    def settings(self, given: Mapping[str, object]) -> Parameters:
        """`given`, checked, over the defaults in this copy's own parameters cell."""
        defaults = {
            name: declaration.default
            for name, declaration in self.declared.items()
            if declaration.is_literal and name in self.parameters.model_fields
        }
        return self.parameters.parse(defaults | dict(given))


@dataclass(frozen=True)
class Declaration:
    """An assignment in a parameters cell. `meaning` is the comment that ends its line."""

    default: object
    is_literal: bool
    meaning: str


def tagged(cell: Any, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def declarations(source: str) -> dict[str, Declaration]:
    lines = [line for line in source.split("\n") if not line.lstrip().startswith(("%", "!"))]
    try:
        statements = ast.parse("\n".join(lines)).body
    except SyntaxError as error:
        raise InputError(f"The parameters cell is not valid Python: {error}.") from None
    found = {}
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                ast.Name(name), _, ast.expr() as value
            ):
                rest = lines[(statement.end_lineno or 1) - 1].encode()[statement.end_col_offset :]
                meaning = rest.decode().partition("#")[2].strip()
                try:
                    found[name] = Declaration(ast.literal_eval(value), True, meaning)
                except ValueError:
                    found[name] = Declaration(None, False, meaning)
    return found


def _type_of(default: object) -> Any:
    if isinstance(default, list):
        kinds = {_type_of(item) for item in default}
        return Items[kinds.pop() if len(kinds) == 1 else Anything]  # type: ignore[misc]
    return {bool: bool, int: Whole, float: Number, str: Text}.get(type(default), Anything)


def bundled_notebooks() -> list[Notebook]:
    """The notebooks that measure something: the published studies in their places, then others."""
    found = [Notebook(path) for path in sorted(bundled("notebooks").glob("*.ipynb"))]
    measuring = [notebook for notebook in found if notebook.study]
    return sorted(measuring, key=lambda each: each.document.metadata.labkit.get("place", math.inf))


def published_studies() -> list[Notebook]:
    return [notebook for notebook in bundled_notebooks() if notebook.is_published_study]


def find_notebook(name_or_path: str | Path) -> Notebook:
    paths = sorted(bundled("notebooks").glob("*.ipynb"))
    ours = {path.stem: Notebook(path) for path in paths if path.stem != "panel"}
    if name_or_path in ours:
        return ours[str(name_or_path)]
    if (path := Path(name_or_path).expanduser()).is_file():
        return Notebook(path)
    raise InputError(
        f"No notebook {str(name_or_path)!r}. Give a path, or one of: {', '.join(ours)}."
    )


def notebooks() -> pd.DataFrame:
    """A row per notebook and parameter: `notebook, title, parameter, default, meaning`."""
    rows = [
        (notebook.name, notebook.title, name, getattr(defaults, name), declaration.meaning)
        for notebook in bundled_notebooks()
        for defaults in [notebook.settings({})]
        for name, declaration in notebook.declared.items()
    ]
    columns = ["notebook", "title", "parameter", "default", "meaning"]
    return pd.DataFrame(rows, columns=columns, dtype=object)
