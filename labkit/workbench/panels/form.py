"""A widget for each of a notebook's parameters."""

import json
from collections.abc import Mapping
from contextlib import suppress
from html import escape
from typing import Any

import ipywidgets as widgets
from traitlets import TraitError

from labkit.masking.finding import MASK
from labkit.workbench.catalog import Notebook

LABEL_STYLE = {"description_width": "140px"}

_MOST_UNFOLDED = 6


def field_layout() -> widgets.Layout:
    return widgets.Layout(width="440px", min_width="440px")


def picker(name: str) -> widgets.Dropdown:
    return widgets.Dropdown(description=name, style=LABEL_STYLE, layout=field_layout())


def offer(chosen: widgets.Dropdown, options: dict[str, Any], preferred: object = None) -> None:
    """Change a picker's options, keeping its choice where that is still among them."""
    wanted = [value for value in (preferred, chosen.value) if value in options.values()]
    chosen.options = list(options.items())
    chosen.value = next(iter([*wanted, *options.values()]), None)


class ParameterForm:
    """Text is read just as `-p NAME VALUE` is."""

    def __init__(self, notebook: Notebook) -> None:
        self.notebook = notebook
        defaults = notebook.settings({})
        described = notebook.parameters.described()
        described.pop("redraw", None)  # the viewer does that
        self.fields = {
            name: _field(name, getattr(defaults, name), parameter.choices)
            for name, parameter in described.items()
        }
        self._defaults = {name: field.value for name, field in self.fields.items()}
        rows = {
            name: widgets.HBox([field, _hint(described[name].meaning)])
            for name, field in self.fields.items()
        }
        # A command has many options, and its answer should not be a screen away from its form.
        is_command = any(each.is_operand for each in described.values())
        folded = list(rows)[_MOST_UNFOLDED:] if is_command else []
        shown = [row for name, row in rows.items() if name not in folded]
        if folded:
            more = widgets.VBox([rows[name] for name in folded])
            shown.append(widgets.Accordion([more], titles=["More parameters"]))
        self.widget = widgets.VBox(shown)

    def changes(self) -> dict[str, Any]:
        """What the user has set. The rest is left to the notebook, which may compute it."""
        values = {name: field.value for name, field in self.fields.items()}
        return {name: value for name, value in values.items() if value != self._defaults[name]}

    def fill(self, values: Mapping[str, object]) -> None:
        """As a run was given them. A secret was not kept, and has to be typed again."""
        for name, field in self.fields.items():
            value = values.get(name)
            if name not in values or MASK.search(repr(value)):
                field.value = self._defaults[name]
                continue
            with suppress(TraitError):  # the parameter has another type now
                field.value = _typed(value) if isinstance(field, widgets.Text) else value

    def take_over(self, earlier: "ParameterForm") -> None:
        for name, value in earlier.changes().items():
            if name in self.fields:
                with suppress(TraitError):  # the parameter has another type now
                    self.fields[name].value = value


def _field(name: str, default: object, choices: tuple[Any, ...]) -> widgets.ValueWidget:
    look = {"description": name, "style": LABEL_STYLE, "layout": field_layout()}
    if isinstance(default, bool):
        return widgets.Checkbox(default, **look)
    if choices and isinstance(default, list):
        return widgets.SelectMultiple(options=choices, value=default, rows=len(choices), **look)
    if choices and default is not None:
        return widgets.Dropdown(options=choices, value=default, **look)
    return widgets.Text(_typed(default), placeholder="None", **look)


def _typed(value: object) -> str:
    if value is None:
        return ""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else str(value)


def _hint(meaning: str) -> widgets.HTML:
    return widgets.HTML(
        f'<div style="opacity:.65;margin:5px 8px;line-height:1.4">{escape(meaning)}</div>'
    )
