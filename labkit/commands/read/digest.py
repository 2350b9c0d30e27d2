"""A log cut down to what a report draws, so that its size does not follow the log's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from labkit.charts.bands import OTHER, largest_bands
from labkit.charts.heap import HEAP_COLUMNS, thin_heap
from labkit.charts.thinning import thin, thin_each
from labkit.commands.read import series
from labkit.commands.read.sources import Log
from labkit.formats.any_format import format_of
from labkit.formats.benchmark_rows import SUITE_FORMATS
from labkit.formats.columns import Tables
from labkit.formats.eventlog import busy_before_s
from labkit.formats.reading import Reading

# Beyond these, a run has its figures and findings in the report, but no charts of its own.
MOST_DRAWN = 8

_MOST_POINTS = 600
_MOST_SAMPLES = 150
_MOST_NAMES = 300
_MOST_CAPABILITIES, _MOST_STRETCHES, _MOST_CELLS = 32, 150, 600


def digests(logs: Sequence[Log]) -> Iterator[Log]:
    """Only those that are drawn keep tables, and every suite, since all are compared."""
    for place, log in enumerate(logs):
        if place < MOST_DRAWN or log.reading.format in SUITE_FORMATS:
            yield digest(log)
        else:
            yield replace(log, reading=replace(log.reading, tables=Tables()))


def digest(log: Log) -> Log:
    reading, tables = log.reading, {}
    if (collections := reading.tables.get("collections")) is not None:
        tables["heap"] = thin_heap(collections[HEAP_COLUMNS].dropna(), _MOST_POINTS)
    if len(pauses := _pauses(reading)):
        tables["pauses"] = thin_each(pauses, ["kind"], "pause_s", _MOST_POINTS)
        tables["percentiles"] = _percentiles(pauses)
    if "bands" in reading.tables and (heap := series.exact_heap(reading)):
        tables |= _bands(reading.tables["bands"], heap)
    if "activity" in reading.tables:
        tables["activity"] = _activity(reading.tables["activity"])
    for name, most_rows in format_of(reading).kept.items():
        tables[name] = pd.DataFrame(reading.tables.records(name, most_rows))
    return replace(log, reading=replace(reading, tables=Tables(**tables)))


def _pauses(reading: Reading) -> pd.DataFrame:
    """`total_elapsed_s, pause_s, kind` of each collection, and each sync of the non-moving one."""
    parts = []
    if (log := reading.tables.get("collections")) is not None:
        kinds = log["major"].map({False: "minor", True: "major"})
        parts.append(log[["total_elapsed_s"]].assign(pause_s=log["gc_elapsed_s"], kind=kinds))
    if (syncs := reading.tables.get("syncs")) is not None:
        parts.append(syncs.assign(kind="non-moving sync"))
    return pd.concat(parts, ignore_index=True).dropna() if parts else pd.DataFrame()


def _percentiles(pauses: pd.DataFrame) -> pd.DataFrame:
    """Each is a pause that happened, never a value between two."""
    rows = [
        (kind, len(group), name, np.quantile(group["pause_s"], share, method="inverted_cdf"))
        for kind, group in [*pauses.groupby("kind", sort=False), ("all", pauses)]
        for name, share in series.PERCENTILES.items()
    ]
    return pd.DataFrame(rows, columns=["kind", "pauses", "percentile", "pause_s"])


def _bands(bands: pd.DataFrame, heap: series.Heap) -> dict[str, pd.DataFrame]:
    totals = pd.DataFrame({"time_s": heap.times_s, "live_bytes": heap.live_bytes}, heap.samples)
    totals = thin(totals, "live_bytes", _MOST_SAMPLES)
    kept = bands[bands["sample"].isin(totals.index)]
    names = kept["band"].where(kept["band"].isin(largest_bands(bands)), OTHER)
    sizes = kept.groupby(["sample", names])["live_bytes"].sum().unstack(fill_value=0)
    stacked = sizes.melt(value_name="live_bytes", ignore_index=False).reset_index()
    stacked[series.band_clock(bands)] = stacked["sample"].map(totals["time_s"])
    peak = bands[bands["sample"] == totals["live_bytes"].idxmax()]
    return {
        "bands": stacked,
        "peak": peak.nlargest(_MOST_NAMES, "live_bytes")[["band", "live_bytes"]],
    }


def _activity(spans: pd.DataFrame) -> pd.DataFrame:
    """The share of each stretch of time that each capability spends in each state."""
    shown = np.sort(spans["capability"].unique())[:_MOST_CAPABILITIES]
    stretches = min(_MOST_STRETCHES, _MOST_CELLS // len(shown))
    edges = np.linspace(0, max(spans["end_s"].max(), 1e-6), stretches + 1)
    parts = [
        pd.DataFrame(
            {
                "capability": capability,
                "state": state,
                "start_s": edges[:-1],
                "end_s": edges[1:],
                "share": (np.diff(busy_before_s(group, edges)) / np.diff(edges))
                .clip(0, 1)
                .round(3),
            }
        )
        for (capability, state), group in spans.groupby(["capability", "state"], observed=True)
        if capability in shown
    ]
    return pd.concat(parts, ignore_index=True)
