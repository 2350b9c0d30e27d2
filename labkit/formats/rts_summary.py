"""The summary that `+RTS -s` prints, and that ends a `+RTS -S` log."""

import re

_NUMBER = r"([\d,]+)"
_SECONDS = r"(-?\d+\.\d+)s"
_LINES = {
    "allocated_bytes": rf"{_NUMBER} bytes allocated in the heap",
    "copied_bytes": rf"{_NUMBER} bytes copied during GC",
    "max_residency_bytes": rf"{_NUMBER} bytes maximum residency",
    "residency_samples": r".*maximum residency \((\d+) sample",
    "max_slop_bytes": rf"{_NUMBER} bytes maximum slop",
    "memory_in_use_bytes": r"(\d+) Mi?B total memory in use",
    "work_balance_pct": r"Parallel GC work balance: *(\d+\.\d+)%",
}
_PHASES = {"INIT": "init", "MUT": "mut", "GC": "gc", "EXIT": "exit", "Total": "total"}


def read_summary(text: str) -> dict[str, float]:
    """The figures that one summary states. One that it does not state is absent, never zero."""
    figures = {}
    for key, pattern in _LINES.items():
        if found := re.search(rf"^[ \t]*{pattern}", text, re.M):
            figures[key] = float(found[1].replace(",", ""))
    if "memory_in_use_bytes" in figures:
        figures["memory_in_use_bytes"] *= 2**20  # the runtime's MB is a MiB
    for label, phase in _PHASES.items():
        # Anchored, because "%GC time" and "CONC GC time" hold "GC time" too.
        pattern = rf"^[ \t]*{label} +time *{_SECONDS} *\( *{_SECONDS} elapsed\)"
        if found := re.search(pattern, text, re.M):
            figures[f"{phase}_cpu_s"], figures[f"{phase}_elapsed_s"] = map(float, found.groups())
    return figures
