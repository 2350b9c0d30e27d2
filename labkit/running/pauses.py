"""The collector's pauses during a server's load, from the runtime's eventlog.

A pause is a collection, or a sync of the non-moving collector: both stop the program. That
collector's concurrent marking and sweeping lie outside both kinds of span, and are not counted.
The summary of `+RTS -s` would not do: it has no percentiles, and includes starting and exiting.
"""

from __future__ import annotations

from pathlib import Path

from labkit.formats.eventlog import read_eventlog
from labkit.formats.eventlog_framing import find_events
from labkit.formats.reading import UnreadableError
from labkit.lazy import np

LONGEST_PAUSE = "longest pause"
P99_PAUSE = "p99 pause"
MINORS, MAJORS = "minor collections", "major collections"
# The longest time without a collection that a major one ended. Idle GC needs such a lull.
LULL = "lull before a major collection"
WHAT_PAUSES_ARE = (
    "Pauses are the collector's during the load, as the runtime logs them, and not the latency "
    "of requests."
)

_WALL_CLOCK = 43


def eventlog_flags(log: Path) -> list[str]:
    """Only the collector's events, which cost next to nothing."""
    return ["-l-ag", f"-ol{log}"]


def pauses_during(log: Path, period: tuple[float, float]) -> dict[str, float]:
    """The longest pause, the 99th percentile, and each generation's collections and their time.

    Empty if the log is missing or cut short. `period` is by the wall clock.
    """
    try:
        data = log.read_bytes()
        events = find_events(data)
    except (FileNotFoundError, UnreadableError):
        return {}
    clock = events.kind(_WALL_CLOCK, 16)
    if events.damage or not len(clock):
        return {}
    started_s = clock.field(4, 8)[0] + clock.field(12, 4)[0] / 1e9 - clock.times_s[0]
    tables = read_eventlog(data).tables
    figures, pauses_s = dict.fromkeys((MINORS, MAJORS, LULL), 0.0), [np.zeros(0)]
    for name, column in (("collections", "gc_elapsed_s"), ("syncs", "pause_s")):
        if name not in tables:
            continue
        lengths_s = tables.numbers(name, column)
        ends_s = started_s + tables.numbers(name, "total_elapsed_s")
        is_during = (ends_s > period[0]) & (ends_s - lengths_s < period[1])
        pauses_s.append(lengths_s[is_during])
        if name == "collections":
            is_old = tables.numbers(name, "generation") > 0
            for kind, rows in (("minor", is_during & ~is_old), ("major", is_during & is_old)):
                figures[f"{kind} collections"] = float(rows.sum())
                figures[f"{kind} GC elapsed"] = float(lengths_s[rows].sum())
            lulls_s = ends_s - lengths_s - np.concatenate([[started_s], ends_s[:-1]])
            figures[LULL] = float(lulls_s[is_during & is_old].max(initial=0))
    every = np.concatenate(pauses_s)
    figures[LONGEST_PAUSE] = float(every.max(initial=0))
    # A pause that really happened, so with under 100 of them it is the longest.
    figures[P99_PAUSE] = float(np.quantile(every, 0.99, method="inverted_cdf")) if len(every) else 0
    return figures
