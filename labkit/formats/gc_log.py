"""The row per collection that `+RTS -S` writes."""

import re

import pandas as pd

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
    r"^ *(\d+) +(\d+) +(\d+)" + r" +(-?\d+\.\d+)" * 4 + r" +\d+ +\d+ +\(Gen: *(\d+)\)", re.M
)


def read_gc_log(text: str) -> pd.DataFrame:
    """One row per collection. `live_bytes` is exact in major rows and an upper bound in others."""
    log = pd.DataFrame(_ROW.findall(text), columns=list(_COLUMNS)).astype(_COLUMNS)
    # Every program ends with a major collection, but a log cut short may have none.
    log["major"] = (log["generation"] == log["generation"].max()) & (log["generation"] > 0)
    return log
