"""Findings about the size of the live heap."""

from __future__ import annotations

import re
from itertools import islice

from labkit.commands.read import series
from labkit.commands.read.case import Case, Finding, Weighed
from labkit.formats.columns import Tables
from labkit.formats.views import shortened
from labkit.lazy import np
from labkit.units import format_bytes, format_seconds

_LEAST_GROWTH_BYTES, _FEWEST_POINTS = 8 * 2**20, 5
_LARGE_BYTES, _LARGE_AT_ANY_COST_BYTES, _COSTLY_GC_SHARE = 2**30, 2**32, 0.1
_INFO_TABLE_FLAGS = "-finfo-table-map -fdistinct-constructor-tables"
_ADDRESS = re.compile(r"0x[0-9a-f]+")
_SOURCE_POSITION = re.compile(r"\.l?hsc?:[\d(]")


def is_large(case: Case) -> bool:
    live = case.figures.get("max_residency_bytes", case.figures.get("peak_bytes", 0))
    least = _LARGE_BYTES if case.share("gc") >= _COSTLY_GC_SHARE else _LARGE_AT_ANY_COST_BYTES
    return live >= least and "max_residency_bytes" not in case.miscounts


def _large_heap(case: Case) -> Weighed | None:
    if not is_large(case):
        return None
    live = case.figures.get("max_residency_bytes", case.figures.get("peak_bytes", 0))
    evidence, band = f"{format_bytes(live)} is live at the peak.", ""
    if case.share("major") > 0:
        evidence += f" Major collections, which go through all of it, took {case.spent('major')}."
    if "bands" in case.reading.tables and (heap := series.exact_heap(case.reading)):
        sizes = _bands_at(case.reading.tables, heap.samples[heap.live_bytes.argmax()])
        band = max(sizes, key=sizes.__getitem__)
        evidence += f" {shortened(band)} is largest, with {format_bytes(sizes[band])}."
    summary = "The live heap is large. Find what holds it before trying any flag."
    return Weighed(2, Finding("large-heap", summary, evidence, _next_profile(case, band)))


def _growth(case: Case) -> Weighed | None:
    if not (heap := series.exact_heap(case.reading)) or not len(heap.times_s):
        return None
    count = len(heap.times_s)
    if not case.reading.damage:
        # A program lets go of its data as it ends, and the last few points show only that.
        count = max(count - max(1, count // 10), int(heap.live_bytes.argmax()) + 1)
    if count < _FEWEST_POINTS or "max_residency_bytes" in case.miscounts or case.is_nonmoving:
        return None
    times, live, tables = heap.times_s[:count], heap.live_bytes[:count], case.reading.tables
    # A leak raises the floor. A program that loads its data and then works on it does not.
    floors = np.minimum.accumulate(live[::-1])[::-1]
    end_s = times[-1] if "bands" in tables else case.figures["total_elapsed_s"]
    early, middle, late = np.interp(np.array([0.2, 0.6, 1]) * times[-1], times, floors)
    is_steady = middle >= 1.3 * early and late >= 1.15 * middle and late >= 0.9 * live.max()
    if not is_steady or late - early < _LEAST_GROWTH_BYTES or times[-1] < 0.4 * end_s:
        return None
    evidence = (
        f"Live data rose from {format_bytes(early)} at {format_seconds(0.2 * times[-1])} to "
        f"{format_bytes(late)} at {format_seconds(times[-1])}, without falling back."
    )
    band = ""
    if "bands" in tables:
        first = _bands_at(tables, heap.samples[np.searchsorted(times, 0.2 * times[-1])])
        last = _bands_at(tables, heap.samples[count - 1])
        grown = {name: size - first.get(name, 0) for name, size in last.items()}
        band = max(grown, key=grown.__getitem__)
        evidence += f" {shortened(band)} grew most, by {format_bytes(grown[band])}."
    summary = (
        "The heap keeps growing. Unless the program is meant to keep its data, that is a leak."
    )
    return Weighed(3, Finding("growing-heap", summary, evidence, _next_profile(case, band)))


def _bands_at(tables: Tables, sample: int) -> dict[str, int]:
    start, end = np.searchsorted(tables.numbers("bands", "sample"), [sample, sample + 1]).tolist()
    names = islice(tables.columns("bands")["band"], start, end)
    return dict(zip(names, tables.numbers("bands", "live_bytes")[start:end].tolist(), strict=True))


def _next_profile(case: Case, band: str) -> str:
    """One step on from what this run shows. `band` is the suspect, if it has a profile."""
    kinds = {flag[:3] for flag in case.flags if flag.startswith("-h")}
    is_eventlog = case.reading.format == "eventlog"
    if not band and kinds:
        return "This run wrote a heap profile. Read its .hp file to see what the heap holds."
    if not band:
        # Some runtimes abort a heap profile under the non-moving collector.
        flag = "-hT and the copying collector" if case.is_nonmoving else "-hT"
        return f"Run with +RTS {flag} to see which types it holds. That needs no profiling build."
    if _ADDRESS.fullmatch(band) and is_eventlog:
        return (
            f"The eventlog has no name for it. Build with {_INFO_TABLE_FLAGS}, which also names a "
            "library's constructors by where you use them. Its thunks need the library built so."
        )
    if _ADDRESS.fullmatch(band):
        step = (
            "Read" if any(flag.startswith("-l") for flag in case.flags) else "Add +RTS -l and read"
        )
        return f"{step} the eventlog, which has the names of these addresses."
    if "-hr" in kinds:
        return "That band names what keeps the data. Look there for a reference that is not needed."
    retainers = "+RTS -hr, in a profiling build, shows what keeps it."
    if "-hi" in kinds or _SOURCE_POSITION.search(band):
        return f"That is where it is allocated. {retainers}"
    if not case.may_be_from(9, 2):
        return retainers
    flags = "-hi" if is_eventlog or "-l" in case.flags else "-hi -l"
    return (
        f"Build with {_INFO_TABLE_FLAGS} (GHC 9.2 on) and run with +RTS {flags}: the eventlog "
        f"then names the line that allocates it. {retainers}"
    )


CHECKS = (_growth, _large_heap)
