"""Tables as CSV in which no text can be taken for a formula by a spreadsheet."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from labkit.files import hide_home, write_atomically
from labkit.lazy import pd

_FORMULA = re.compile(r"[=+@\t\r]|-(?![\d.,]*%?\Z)")
_RTS_FLAGS = re.compile(r"-[A-Za-z][\w.]*(?: -[A-Za-z][\w.]*)*")


def write_table(path: Path, table: pd.DataFrame) -> None:
    # Flags such as "-N2 -qg" are names in the format, and can call nothing.
    write_atomically(path, hide_home(csv_text(table, keeps_flags=True)))


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As `write_table`, without loading pandas."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_as_text, columns))
    for row in rows:
        known = (None if isinstance(cell, float) and math.isnan(cell) else cell for cell in row)
        writer.writerow(_as_text(cell, keeps_flags=True) for cell in known)
    write_atomically(path, hide_home(text.getvalue()))


def csv_text(table: pd.DataFrame, *, keeps_flags: bool = False) -> str:
    cells = table.map(partial(_as_text, keeps_flags=keeps_flags))
    header = [str(_as_text(name)) for name in table.columns]
    return cells.to_csv(index=False, header=header, lineterminator="\n")


def read_table(path: Path, text_columns: Sequence[str]) -> pd.DataFrame:
    """What `write_table` wrote. A name such as `NA` or `1` in one of `text_columns` stays text."""
    converters = dict.fromkeys(text_columns, _as_written)
    table = pd.read_csv(path, converters=converters, keep_default_na=False, na_values=[""])
    texts = table.columns.intersection(list(text_columns))
    return table.assign(**{name: table[name].astype("str").fillna("") for name in texts})


def _as_written(cell: str) -> str:
    return cell[1:] if _as_text(cell[1:]) == cell != "" else cell


def _as_text(cell: object, keeps_flags: bool = False) -> object:
    if not isinstance(cell, str) or not _FORMULA.match(cell):
        return cell
    return cell if keeps_flags and _RTS_FLAGS.fullmatch(cell) else f"'{cell}"
