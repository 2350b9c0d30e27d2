"""A table of a page as CSV, with its figures as numbers, and as Markdown."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import pandas as pd

from labkit.charts.text import Table
from labkit.measure.csv_files import csv_text
from labkit.units import MISSING

_SIZES = {"B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
# What a page writes after a number: the factor to the unit of `results.csv`, and that unit.
_UNITS: dict[str, tuple[int | str, str]] = {
    **{name: (size, "bytes") for name, size in _SIZES.items()},
    **{f"{name}/s": (size, "bytes/s") for name, size in _SIZES.items()},
    "s": (1, "s"),
    "ms": ("0.001", "s"),
    "\N{MICRO SIGN}s": ("0.000001", "s"),
    "ops/s": (1, "ops/s"),
    "%": (1, "%"),
    "M": (10**6, ""),
}
_NUMBER = r"[-+]?(?:\d{1,3}(?:,\d{3}){1,9}|\d{1,30})(?:\.\d{1,30})?(?:e[-+]\d\d?)?"
_UNIT = "|".join(_UNITS)
_FIGURE = re.compile(
    rf"(?P<value>{_NUMBER}) ?(?P<unit>{_UNIT})?"
    rf"(?: \((?P<low>{_NUMBER})%? to (?P<high>{_NUMBER})%?\))?(?:,? (?P<note>.+))?",
    re.ASCII,
)
_CHANGE = re.compile(
    rf"(?P<value>{_NUMBER})(?P<unit> times as \w+|% (?:less|fewer|more))"
    rf"(?: \((?P<low>{_NUMBER})%?(?P<crosses> less| fewer)? to (?P<high>{_NUMBER})%?(?: more)?\))?",
    re.ASCII,
)
_DAGGER = "\N{DAGGER}"


class _Figure(NamedTuple):
    value: str = ""
    low: str = ""
    high: str = ""
    unit: str = ""
    note: str = ""


def markdown(table: Table) -> str:
    """With every character that Markdown or HTML would act on written as text."""
    frame = table.frame
    rows = [map(_escaped, frame.columns), ["---"] * frame.shape[1]]
    rows += [map(_escaped, row) for row in frame.to_numpy()]
    blocks = [f"**{_escaped(table.caption)}**"] if table.caption else []
    blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    blocks += [f"Note: {_escaped(note)}" for note in table.notes]
    return "\n\n".join(blocks) + "\n"


def _escaped(text: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~@!]", r"\\\g<0>", " ".join(str(text).split()))


def csv(table: Table) -> str:
    """The caption and the notes are columns, so that the file stays one table."""
    columns: list[tuple[str, Sequence[str]]] = []
    for place, (name, cells) in enumerate(table.frame.items()):
        columns += _split(str(name), list(cells), names_rows=place == 0)
    for name, text in (("table caption", table.caption), ("table notes", " ".join(table.notes))):
        if text:
            columns.append((name, [text] * len(table.frame)))
    names, contents = zip(*columns, strict=True)
    return csv_text(pd.DataFrame(list(zip(*contents, strict=True)), columns=_distinct(names)))


def _distinct(names: Sequence[str]) -> list[str]:
    """A page can leave a heading out, or repeat it. A program that reads the file cannot."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in (each or "row" for each in names):
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct


def _split(name: str, cells: list[str], *, names_rows: bool) -> list[tuple[str, Sequence[str]]]:
    """A column of figures becomes their numbers, and whatever else the cells say."""
    figures = [_figure(cell) for cell in cells]
    numbers = sum(bool(each.value) for each in figures)
    words = sum(bool(each.note) and not each.value for each in figures)
    has_labels = names_rows and any(each.unit or each.note or each.low for each in figures)
    if numbers <= words or has_labels:
        is_blank = not numbers and not words
        return [(name, [""] * len(cells) if is_blank else cells)]
    parts = dict(zip(_Figure._fields, zip(*figures, strict=True), strict=True))
    name = name.removesuffix(" (95% interval)")
    others = [(f"{name}: {part}", each) for part, each in parts.items() if part != "value"]
    return [(name, parts["value"]), *((head, each) for head, each in others if any(each))]


def _change(found: re.Match[str]) -> _Figure:
    """An end of the interval that lies on the other side of no change is negative."""
    value, low, high = (
        (each or "").replace(",", "") for each in found.group("value", "low", "high")
    )
    if found["crosses"]:
        low, high = (f"-{low}", high) if found["unit"] == "% more" else (f"-{high}", low)
    return _Figure(value, low, high, found["unit"].strip())


def _figure(cell: str) -> _Figure:
    if change := _CHANGE.fullmatch(cell.strip()):
        return _change(change)
    if not (found := _FIGURE.fullmatch(cell.strip())):
        return _Figure(note="" if cell == MISSING else cell)
    factor, unit = _UNITS.get(found["unit"], (1, ""))

    def number(text: str | None) -> str:
        if text is None:
            return ""
        value = Decimal(text.replace(",", "")) * Decimal(factor)
        is_whole = unit.startswith("bytes") or found["unit"] == "M"
        return f"{value:.0f}" if is_whole else f"{value:f}"

    value, low, high = map(number, found.group("value", "low", "high"))
    note = (found["note"] or "").replace(_DAGGER, f"{_DAGGER} (see the table notes)")
    return _Figure(value, low, high, unit, note)
