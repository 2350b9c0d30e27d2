"""The CSV of criterion or tasty-bench, as it was written or as a spreadsheet saved it again."""

import csv
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from labkit.formats.benchmark_rows import Rows
from labkit.formats.reading import UnreadableError
from labkit.formats.spreadsheet_numbers import AmbiguousNumberError, numbers_of
from labkit.formats.text import Text

_SEPARATORS, _LONGEST_HEADING = "\t;,", 1000
_NAMES_OF_A_TOTAL = {"", "total", "totals", "grand total", "sum"}
# A spreadsheet may show the sum in three digits.
_ROUNDING = 0.005


@dataclass(frozen=True)
class Layout:
    """`columns` gives each heading's figure and its factor, the mean first. The first `needed`
    must be there."""

    columns: Mapping[str, tuple[str, float]]
    needed: int
    has_whole_numbers: bool


class _Header(NamedTuple):
    separator: str
    names: list[str]


def csv_rows(text: Text, layout: Layout) -> Iterator[Rows]:
    """criterion appends each run to its file, under a heading of its own. They are one table."""
    rows: Rows | None = None
    header: _Header | None = None
    required = ["name", *list(layout.columns)[: layout.needed]]
    # A benchmark may be called `x > 0`, so a quotation's marks go only if the heading has them too.
    headings = (line for _, line in text.lines(keeps_margins=True) if required[-1] in line.lower())
    is_bare = next(headings, "").lower().lstrip('"').startswith("name")
    for number, line in text.lines(keeps_margins=is_bare):
        if found := _header(line, required):
            rows, header = rows or Rows(number), found
            rows.begin_run()
        elif line.startswith("```"):
            header = None
        elif rows and header and line.strip(f'{_SEPARATORS} "') and not rows.damage:
            try:
                _add_line(rows, line, header, layout)
            except AmbiguousNumberError as error:
                raise UnreadableError(
                    f"has {error} at line {number}, whose mark may be a decimal point or separate "
                    "thousands. Save it with decimal points and no thousands separators."
                ) from None
            except (ValueError, csv.Error):
                rows.damage = f"is cut or damaged at line {number}: not one number to each heading"
                is_cut = number == text.unended_line
                if not len(rows.names) and not is_cut and header.separator in line:
                    raise UnreadableError(
                        f"has no row that can be read: line {number} lacks one number under each "
                        "heading. Correct that line, or delete it."
                    ) from None
    if rows:
        if not len(rows.names) and not rows.damage:
            rows.damage = f"has no row after the heading at line {rows.line}"
        yield rows


def _cells(line: str, separator: str) -> list[str]:
    reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in next(reader, [])]


def _header(line: str, required: list[str]) -> _Header | None:
    if len(line) > _LONGEST_HEADING or required[-1] not in line.lower():
        return None
    separator = next((mark for mark in _SEPARATORS if mark in line), ",")
    names = _cells(line.lower(), separator)
    return _Header(separator, names) if set(required) <= set(names) else None


def _add_line(rows: Rows, line: str, header: _Header, layout: Layout) -> None:
    values = _cells(line, header.separator)
    cells = dict(zip(header.names, values, strict=False))
    if _is_total(rows, cells, header, layout):
        return
    if len(values) != len(header.names):
        raise ValueError("not a cell for each heading")
    rows.add(cells["name"], **_figures(cells, header, layout))


def _figures(cells: Mapping[str, str], header: _Header, layout: Layout) -> dict[str, float]:
    stated = {heading: found for heading, found in layout.columns.items() if heading in cells}
    numbers = numbers_of(
        [cells[heading] for heading in stated],
        usual_point="," if header.separator == ";" else ".",
        are_whole=layout.has_whole_numbers,
    )
    return {
        figure: number * factor
        for number, (figure, factor) in zip(numbers, stated.values(), strict=True)
    }


def _is_total(rows: Rows, cells: Mapping[str, str], header: _Header, layout: Layout) -> bool:
    """A benchmark may be called `sum`, so the figure must fit too, or else be left empty."""
    if not len(rows.names) or cells.get("name", "").lower().rstrip(":") not in _NAMES_OF_A_TOTAL:
        return False
    mean = next(iter(layout.columns))
    if not cells.get(mean):
        return len(cells) == len(header.names)
    filled = {heading: cell for heading, cell in cells.items() if cell}
    mean_s = _figures(filled, header, layout)["mean_s"]
    is_whole_row = len(filled) == len(header.names)
    if is_whole_row and len(rows.names) == 1:  # then a benchmark like the first may come close
        return mean_s == rows.total_s
    return math.isclose(mean_s, rows.total_s, rel_tol=1e-4 if is_whole_row else _ROUNDING)
