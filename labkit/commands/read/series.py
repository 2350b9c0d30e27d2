"""The series that several formats hold, each in one shape."""

from __future__ import annotations

from dataclasses import dataclass

from labkit.formats.columns import Array, Columns
from labkit.formats.reading import Reading
from labkit.lazy import np

PERCENTILES = {"50%": 0.5, "90%": 0.9, "99%": 0.99, "99.9%": 0.999, "longest": 1.0}


@dataclass(frozen=True)
class Heap:
    """Exact sizes in order of time. `samples` numbers each as its table does."""

    samples: Array
    times_s: Array
    live_bytes: Array


def band_clock(bands: Columns) -> str:
    """A `.hp` file counts the mutator's CPU time, and an eventlog elapsed time."""
    return "mut_cpu_s" if "mut_cpu_s" in bands else "total_elapsed_s"


def exact_heap(reading: Reading) -> Heap | None:
    """At each census or, with none, at each major collection."""
    tables = reading.tables
    if "bands" in tables:
        samples = tables.numbers("bands", "sample")
        starts = np.flatnonzero(np.append(True, samples[1:] != samples[:-1]))
        times_s = tables.numbers("bands", band_clock(tables.columns("bands")))[starts]
        live_bytes = np.add.reduceat(tables.numbers("bands", "live_bytes"), starts)
        order = times_s.argsort(kind="stable")
        return Heap(samples[starts][order], times_s[order], live_bytes[order])
    if "collections" in tables:
        major = np.flatnonzero(tables.numbers("collections", "major"))
        times_s = tables.numbers("collections", "total_elapsed_s")[major]
        return Heap(major, times_s, tables.numbers("collections", "live_bytes")[major])
    return None


def pauses_s(reading: Reading) -> Array:
    """Of each collection, and each sync of the non-moving one."""
    columns = {"collections": "gc_elapsed_s", "syncs": "pause_s"}
    tables = reading.tables
    parts = [tables.numbers(name, column) for name, column in columns.items() if name in tables]
    pauses: Array = np.concatenate([[], *parts])
    return pauses[~np.isnan(pauses)]


def with_totals(reading: Reading) -> dict[str, float]:
    """The figures, with those that follow from them where the file states none."""
    figures, derived = reading.figures, {}
    if "gc_rows" in figures:
        derived = _totals_of_rows(reading)
    elif "last_event_s" in figures:
        derived["total_elapsed_s"] = figures["last_event_s"]
    else:
        for clock in ("cpu", "elapsed"):
            if {f"mut_{clock}_s", f"gc_{clock}_s"} <= figures.keys():
                phases = (figures.get(f"{phase}_{clock}_s", 0) for phase in ("init", "mut", "gc"))
                derived[f"total_{clock}_s"] = sum(phases)
    return derived | figures


def _totals_of_rows(reading: Reading) -> dict[str, float]:
    ends_s, took_s, major, allocated, live = (
        reading.tables.numbers("collections", column)
        for column in ("total_elapsed_s", "gc_elapsed_s", "major", "allocated_bytes", "live_bytes")
    )
    totals = {
        # A log may have lost its beginning, so only the span of its rows counts.
        "total_elapsed_s": ends_s[-1] - ends_s[0] + took_s[0],
        "allocated_bytes": allocated.sum(),
        "gc_elapsed_s": took_s.sum(),
        "collections": len(took_s),
        "max_pause_s": pauses_s(reading).max(),
        "major_max_pause_s": took_s.max(where=major, initial=0),
        "max_residency_bytes": live.max(where=major, initial=0),
    }
    for name, rows in (("minor", ~major), ("major", major)):
        totals[f"{name}_collections"] = rows.sum()
        totals[f"{name}_elapsed_s"] = took_s.sum(where=rows)
    return {name: float(total) for name, total in totals.items()}
