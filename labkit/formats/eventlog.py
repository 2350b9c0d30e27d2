"""A binary eventlog (`+RTS -l`) as tables. The environment that it may hold is never read."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING, TypeAlias

from labkit.formats.columns import Array, Categories, Columns, Tables
from labkit.formats.eventlog_bands import peak_bytes, read_bands
from labkit.formats.eventlog_framing import (
    MAGIC,
    NO_CAPABILITY,
    Events,
    Integers,
    Kind,
    find_events,
)
from labkit.formats.eventlog_stacks import read_stacks
from labkit.formats.format import BinaryFormat
from labkit.formats.reading import Reading
from labkit.formats.stack_exports import exports
from labkit.formats.stack_views import KEPT_STACKS, STACK_FIGURES, show_stacks
from labkit.formats.views import Listing, View, only_the_first, shortened
from labkit.lazy import np

if TYPE_CHECKING:
    from numpy.typing import NDArray

STATES = ("running", "collecting")

_RUN, _STOP, _GC_START, _GC_END = 1, 2, 9, 10
_MESSAGE, _RUNTIME, _ARGUMENTS, _NEW_CAPABILITY, _MARKER = 19, 29, 30, 45, 58
_ALLOCATED, _HEAP_SIZE, _LIVE, _HEAP_SETTINGS, _GC_STATISTICS = 49, 50, 51, 52, 53
_SYNC_START, _SYNC_END = 202, 203
_MOST_MARKS = 40
_SPARK_COUNTERS = 34
_SPARK_FIELDS = ("created", "dud", "overflowed", "converted", "gcd", "fizzled")

Floats: TypeAlias = "NDArray[np.float64]"
Arrays: TypeAlias = "dict[str, Array]"


def read_eventlog(data: bytes) -> Reading:
    events = find_events(data)
    running = _spans(events.kind(_RUN), events.kind(_STOP))
    collecting = _spans(events.kind(_GC_START), events.kind(_GC_END))
    syncs = _spans(events.kind(_SYNC_START), events.kind(_SYNC_END))
    collections = _collections(events, collecting, running)
    bands, samples = read_bands(events)
    stacks, messages = read_stacks(events), _messages(events)
    tables = Tables(
        collections=collections,
        syncs={"total_elapsed_s": syncs["end_s"], "pause_s": syncs["end_s"] - syncs["start_s"]},
        activity=_activity(running, collecting),
        bands=bands,
        messages=messages,
        marks=_marks(messages),
        **(stacks.tables() if stacks.depths else {}),
    )
    figures = _figures(events) | _collection_figures(events, collections) | _spark_figures(events)
    if "syncs" in tables and "max_pause_s" in figures:
        figures["max_sync_pause_s"] = float(tables.numbers("syncs", "pause_s").max())
        figures["max_pause_s"] = max(figures["max_pause_s"], figures["max_sync_pause_s"])
    if stacks.depths:
        figures["ticks"] = round(sum(stacks.ticks))
    if len(messages["text"]):
        figures["messages"] = len(messages["text"])
    if samples:
        figures |= {"samples": samples, "peak_bytes": peak_bytes(bands)}
    arguments = _first_text(events, _ARGUMENTS).removesuffix("\0")
    return Reading(
        "eventlog",
        figures,
        tables,
        events.damage,
        command=shlex.join(arguments.split("\0")) if arguments else "",
        runtime=_first_text(events, _RUNTIME).rstrip("\0"),
        notes=[] if "collections" in tables else ["GC statistics were not recorded."],
    )


def _first_text(events: Events, id_: int) -> str:
    return b"".join(events.kind(id_, 4).tails(4)[:1]).decode(errors="replace")


def _order(kind: Kind) -> Integers:
    """A key that sorts events by capability, and then as the file has them."""
    return kind.capabilities << 40 | kind.offsets


def _spans(starts: Kind, ends: Kind) -> Arrays:
    """Each start with the end that follows it on its capability. The file is not in time order."""
    keys = np.concatenate([_order(starts), _order(ends)])
    order = keys.argsort(kind="stable")
    is_pair = (order[:-1] < len(starts)) & (order[1:] >= len(starts))
    first, second = order[:-1][is_pair], order[1:][is_pair]
    times = np.concatenate([starts.times_s, ends.times_s])
    kept = (keys[first] >> 40 == keys[second] >> 40) & (times[first] <= times[second])
    first, second = first[kept], second[kept]
    return {
        "start_key": keys[first],
        "end_key": keys[second],
        "start_s": times[first],
        "end_s": times[second],
    }


def _activity(running: Arrays, collecting: Arrays) -> Columns:
    def both(column: str) -> Array:
        return np.concatenate([running[column], collecting[column]])

    capabilities = (both("start_key") >> 40).astype(np.int32)
    counts = [len(running["start_key"]), len(collecting["start_key"])]
    states = np.repeat(np.arange(2, dtype=np.int8), counts)
    kept = capabilities != NO_CAPABILITY
    return {
        "capability": capabilities[kept],
        "state": Categories(states[kept], STATES),
        "start_s": both("start_s")[kept],
        "end_s": both("end_s")[kept],
    }


def busy_before_s(spans: Columns, moments_s: Floats) -> Floats:
    """How much of `spans`, which may overlap, lies before each moment."""

    def since(column: str) -> Floats:
        edges = np.sort(np.asarray(spans[column]), kind="stable")
        passed = np.searchsorted(edges, moments_s)
        total: Floats = passed * moments_s - np.append(0, edges.cumsum())[passed]
        return total

    return since("start_s") - since("end_s")


def _collections(events: Events, collecting: Arrays, running: Arrays) -> Arrays:
    """A collection's pause is the span on the capability that reports its statistics."""
    statistics = events.kind(_GC_STATISTICS, 50)
    keys = _order(statistics)
    # Statistics outside any span take the place -1, which has no times.
    spans = np.searchsorted(collecting["start_key"], keys) - 1
    spans[np.append(collecting["end_key"], 0)[spans] <= keys] = -1
    start_s, end_s = (np.append(collecting[name], np.nan)[spans] for name in ("start_s", "end_s"))
    table: Arrays = {
        "total_elapsed_s": np.where(np.isnan(end_s), statistics.times_s, end_s),
        "gc_elapsed_s": end_s - start_s,
        "generation": statistics.field(4, 2),
        "threads": statistics.field(30, 4),
        "copied_bytes": statistics.field(6, 8),
        "live_bytes": _reported_after(keys, events.kind(_LIVE, 12)),
        "heap_size_bytes": _reported_after(keys, events.kind(_HEAP_SIZE, 12)),
    }
    order = table["total_elapsed_s"].argsort(kind="stable")
    table = {name: column[order] for name, column in table.items()}
    table["major"] = ~np.isnan(table["live_bytes"])
    table["waited_s"] = np.full(len(keys), np.nan)
    if len(running["start_s"]):
        ends_s = table["total_elapsed_s"]
        not_running_s = np.diff(ends_s) - np.diff(busy_before_s(running, ends_s))
        table["waited_s"][1:] = (not_running_s - table["gc_elapsed_s"][1:]).clip(min=0)
    return table


def _reported_after(keys: Integers, sizes: Kind) -> Floats:
    """For each collection, the size that its capability reports before its next collection."""
    values = np.full(len(keys), np.nan)
    if len(keys):
        order, theirs = keys.argsort(kind="stable"), _order(sizes)
        before = np.searchsorted(keys[order], theirs) - 1
        kept = (before >= 0) & (keys[order[before]] >> 40 == theirs >> 40)
        values[order[before[kept]]] = sizes.field(4, 8)[kept]
    return values


def _figures(events: Events) -> dict[str, float]:
    figures: dict[str, float] = {
        "events": len(events.offsets),
        "gc_starts": len(events.kind(_GC_START)),
    }
    if len(events.offsets):
        figures["last_event_s"] = int(events.times_ns.max()) / 1e9
    if capabilities := len(events.kind(_NEW_CAPABILITY)):
        figures["capabilities"] = capabilities
    if len(allocated := events.kind(_ALLOCATED, 12)):
        figures["allocated_bytes"] = _total(allocated, 4)
    if len(settings := events.kind(_HEAP_SETTINGS, 22)):
        figures["nursery_bytes"] = int(settings.field(14, 8)[0])
        figures["generations"] = int(settings.field(4, 2)[0])
    for name, id_ in (("max_residency_bytes", _LIVE), ("memory_in_use_bytes", _HEAP_SIZE)):
        if len(sizes := events.kind(id_, 12)):
            figures[name] = int(sizes.field(4, 8).max())
    return figures


def _total(kind: Kind, at: int) -> int:
    """Of a field in which each capability reports its own running total."""
    latest = np.unique(kind.capabilities[::-1], return_index=True)[1]
    return int(kind.field(at, 8)[::-1][latest].sum())


def _collection_figures(events: Events, collections: Arrays) -> dict[str, float]:
    pauses, is_major = collections["gc_elapsed_s"], collections["major"]
    if not len(pauses):
        return {}
    figures: dict[str, float] = {
        "collections": len(pauses),
        "copied_bytes": int(collections["copied_bytes"].sum()),
    }
    is_timed = ~np.isnan(pauses)
    if len(timed := pauses[is_timed]):
        figures |= {"gc_elapsed_s": float(timed.sum()), "max_pause_s": float(timed.max())}
    if len(major_pauses := pauses[is_timed & is_major]):
        figures["major_max_pause_s"] = float(major_pauses.max())
    for name, rows in (("minor", ~is_major), ("major", is_major)):
        figures[f"{name}_collections"] = int(rows.sum())
        figures[f"{name}_parallel"] = int((collections["threads"][rows] > 1).sum())
        if len(timed):
            figures[f"{name}_elapsed_s"] = float(pauses[is_timed & rows].sum())
    balanced = events.kind(_GC_STATISTICS, 58)
    is_parallel = balanced.field(30, 4) > 1
    if (copied := int(balanced.field(42, 8)[is_parallel].sum())) > 0:
        figures["work_balance_pct"] = 100 * int(balanced.field(50, 8)[is_parallel].sum()) / copied
    return figures


def _spark_figures(events: Events) -> dict[str, float]:
    if not len(counters := events.kind(_SPARK_COUNTERS, 8 * len(_SPARK_FIELDS))):
        return {}
    totals = {name: _total(counters, 8 * place) for place, name in enumerate(_SPARK_FIELDS)}
    fates: dict[str, float] = {f"sparks_{name}": totals[name] for name in _SPARK_FIELDS[1:]}
    return {"sparks": totals["created"] + totals["dud"] + totals["overflowed"], **fates}


def _messages(events: Events) -> Columns:
    kinds = [events.kind(_MESSAGE), events.kind(_MARKER)]
    times_s = np.concatenate([kind.times_s for kind in kinds])
    texts = [text.decode(errors="replace") for kind in kinds for text in kind.tails(0)]
    order = times_s.argsort(kind="stable")
    return {
        "total_elapsed_s": times_s[order],
        "marker": order >= len(kinds[0]),
        "text": [texts[row] for row in order],
    }


def read_marks(events: Events) -> Columns:
    return _marks(_messages(events))


def _marks(messages: Columns) -> Columns:
    """The first messages, with markers before any events, since those are meant for graphs."""
    rows = np.sort(np.argsort(~messages["marker"], kind="stable")[:_MOST_MARKS])
    return {
        "total_elapsed_s": messages["total_elapsed_s"][rows],
        "marker": messages["marker"][rows],
        "text": [shortened(messages["text"][row], 200) for row in rows],
    }


def _show(reading: Reading) -> list[View]:
    views = show_stacks(reading)
    if marks := reading.tables.records("marks", _MOST_MARKS):
        kinds = {True: "traceMarker", False: "traceEvent"}
        rows = [[f"{m['total_elapsed_s']:.3f} s", kinds[m["marker"]], m["text"]] for m in marks]
        notes = only_the_first(len(rows), reading.figures["messages"], "messages")
        views.append(Listing(["at", "from", "text"], rows, "The program's own messages", notes))
    return views


FORMATS = [
    BinaryFormat(
        "eventlog",
        "eventlog",
        magic=MAGIC,
        most_bytes=4 * 2**30,
        read=read_eventlog,
        show=_show,
        kept=KEPT_STACKS | {"marks": _MOST_MARKS},
        figure_names=STACK_FIGURES | {"messages": "the program's messages"},
        exports=exports,
        is_diagnosed=True,
    )
]
