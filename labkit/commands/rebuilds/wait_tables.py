"""Where the wait after an edit goes, in words and as a table."""

from collections.abc import Sequence

import pandas as pd

from labkit.charts.text import Table
from labkit.commands.rebuilds.spread import Spread
from labkit.commands.rebuilds.waiting import LINK, PARTS
from labkit.units import MISSING, format_seconds

_WORTH_NAMING = 0.1


def wait_by_part(edits: Sequence[Spread]) -> pd.DataFrame:
    """A column of seconds for each edit that has parts, and a row for each part and each link."""
    columns = {}
    for each in (each for each in edits if len(each.parts)):
        parts = each.parts.sort_values("part", key=lambda part: part.map(PARTS.index))
        labels = parts["part"].where(parts["part"] != LINK, f"{LINK} " + parts["name"])
        columns[each.name] = parts["seconds"].groupby(labels, sort=False).sum()
    return pd.DataFrame(columns).sort_index(key=lambda labels: labels.map(_place), kind="stable")


def wait_table(edits: Sequence[Spread]) -> Table | None:
    if (seconds := wait_by_part(edits)).empty:
        return None
    seconds.loc["the whole wait"] = seconds.sum()
    shown = seconds.map(format_seconds).fillna(MISSING).rename_axis("part").reset_index()
    return Table(shown, "Where the wait goes, in each edit's median round")


def wait_sentence(each: Spread) -> str:
    if each.parts.empty:
        return ""
    shares = each.parts.groupby("part")["seconds"].sum() / each.parts["seconds"].sum()
    large = shares[shares >= _WORTH_NAMING].sort_values(ascending=False)
    return f" That wait is {', '.join(f'{share:.0%} {part}' for part, share in large.items())}."


def _place(label: str) -> int:
    return PARTS.index(LINK if label.startswith(LINK) else label)
