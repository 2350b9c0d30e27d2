"""The `.prof` file that `+RTS -pj` writes."""

import math
from collections.abc import Iterator
from typing import Any

from labkit.formats.columns import Tables
from labkit.formats.format import TextFormat
from labkit.formats.json_cursor import JSON_ERRORS, Cursor, printable_name
from labkit.formats.reading import Reading, UnreadableError
from labkit.formats.stack_exports import exports
from labkit.formats.stack_views import KEPT_STACKS, STACK_FIGURES, show_stacks
from labkit.formats.stacks import Centre, Stacks
from labkit.formats.text import Text

_MARK = '"cost_centres"'
_FIGURES = {"total_ticks": "ticks", "total_alloc": "allocated_bytes", "total_time": "profiled_s"}


def read_prof_json(text: Text) -> Iterator[Reading]:
    whole = text.whole(_MARK)
    cursor, stacks, damage = Cursor(whole, max(whole.find("{"), 0), 1), Stacks(), ""
    stated: dict[str, Any] = {}
    centres: dict[int, str] = {}
    try:
        for key in cursor.keys(is_inside=False):
            if key == "cost_centres":
                centres.update(_centre(cursor.value()) for _ in cursor.items())
            elif key == "profile":
                _read_tree(cursor, stacks)
            else:
                stated[key] = cursor.value()
    except UnreadableError:
        raise
    except (*JSON_ERRORS, LookupError, TypeError, OverflowError):
        damage = f"is cut or damaged at line {cursor.line}"
    figures = {
        ours: stated[theirs]
        for theirs, ours in _FIGURES.items()
        if isinstance(stated.get(theirs), int | float) and math.isfinite(stated[theirs])
    }
    if not damage and not (stacks.depths and len(figures) == len(_FIGURES)):
        damage = "lacks its totals or its stacks"
    # Until here, each stack has had the file's own id for its centre.
    for row, known_as in enumerate(stacks.centres):
        stacks.centres[row] = stacks.number_of(centres.get(known_as) or _unknown(known_as))
    command = printable_name(str(stated.get("program", "")))
    yield Reading("prof-json", figures, Tables(**stacks.tables()), damage, command=command)


def _centre(fields: dict[str, Any]) -> tuple[int, str]:
    parts = (printable_name(str(fields[name])) for name in ("label", "module", "src_loc"))
    return int(fields["id"]), Centre(*parts).key


def _unknown(known_as: int) -> str:
    return Centre(str(known_as), "(unnamed)", "").key


def _read_tree(cursor: Cursor, stacks: Stacks) -> None:
    """Without recursion, since stacks are deeper than Python's. Keys may come in any order."""
    columns: dict[str, Any] = {
        "id": stacks.centres,
        "ticks": stacks.ticks,
        "alloc": stacks.allocated_bytes,
        "entries": stacks.entries,
    }
    # For each stack that is open: its row, its keys, and its children while those are being read.
    open_stacks: list[tuple[int, Iterator[str], Iterator[None] | None]] = []

    def begin() -> None:
        stacks.add(len(open_stacks), -1, 0, 0)
        stacks.entries.append(0)
        open_stacks.append((len(stacks.depths) - 1, cursor.keys(), None))

    begin()
    while open_stacks:
        row, keys, children = open_stacks[-1]
        if children and next(children, False) is None:
            begin()
            continue
        for key in keys:
            if key == "children":
                open_stacks[-1] = (row, keys, cursor.items())
                break
            value = cursor.value()
            if key in columns:
                if not 0 <= value < 2**64:
                    raise ValueError("not a count")
                columns[key][row] = value
        else:
            open_stacks.pop()


FORMATS = [
    TextFormat(
        "prof-json",
        "time profile as JSON",
        marks=[_MARK],
        read=read_prof_json,
        show=show_stacks,
        kept=KEPT_STACKS,
        figure_names=STACK_FIGURES,
        exports=exports,
    )
]
