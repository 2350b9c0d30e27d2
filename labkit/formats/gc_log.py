"""The row per collection that `+RTS -S` writes."""

import re
from collections.abc import Sequence

import pandas as pd

ROW_MARK = "(Gen:"

_COLUMNS = {
    "allocated_bytes": "int64",
    "copied_bytes": "int64",
    "live_bytes": "int64",
    "gc_cpu_s": "float64",
    "gc_elapsed_s": "float64",
    "total_cpu_s": "float64",
    "total_elapsed_s": "float64",
    "generation": "int64",
}
_ROW = re.compile(
    r"(?<!\S)"
    + r"(\d{1,18})\s++" * 3
    + r"(-?\d{1,12}\.\d{1,9})\s++" * 4
    + r"\d++\s++\d++\s++\(Gen: *+(\d{1,2})\)"
)

GcRow = tuple[str, ...]


def gc_row(line: str) -> GcRow | None:
    return found.groups() if (found := _ROW.search(line)) else None


def row_elapsed_s(row: GcRow) -> float:
    return float(row[6])


def collections_table(rows: Sequence[GcRow]) -> pd.DataFrame:
    """`live_bytes` is exact in major rows and an upper bound in others.

    `waited_s` is the time since the previous collection in which the program used no CPU.
    """
    log = pd.DataFrame(rows, columns=list(_COLUMNS), dtype=object).astype(_COLUMNS)
    # Every program ends with a major collection, but a log cut short may have none.
    log["major"] = (log["generation"] == log["generation"].max()) & (log["generation"] > 0)
    between = {
        clock: log[f"total_{clock}_s"].diff() - log[f"gc_{clock}_s"] for clock in ("cpu", "elapsed")
    }
    log["waited_s"] = (between["elapsed"] - between["cpu"]).clip(lower=0).round(6)
    return log


def read_gc_log(text: str) -> pd.DataFrame:
    """One row per collection of a text that holds one run."""
    return collections_table(_ROW.findall(text))
