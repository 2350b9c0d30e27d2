"""Whether a server's processes are at work, whatever the server says."""

import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from labkit.errors import MeasurementError
from labkit.lsp.connection import Connection

_LOOK_EVERY_S = 0.02
# The kernel counts in hundredths of a second, and a sleeping runtime's timer earns the odd one.
_LEAST_WORK_S = 0.015
_LOOKS_TO_BE_STARVED = 3


def cpu_s(processes: Sequence[psutil.Process]) -> float:
    """With that of the children that they have waited for."""
    total = 0.0
    for process in processes:
        with suppress(psutil.Error):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def peak_rss_bytes(processes: Sequence[psutil.Process]) -> int | None:
    """The largest process's. None without /proc."""
    peaks = []
    for process in processes:
        with suppress(OSError):
            status = Path(f"/proc/{process.pid}/status").read_bytes()
            peaks += [1024 * int(size) for size in re.findall(rb"VmHWM:\s*(\d+)", status)]
    return max(peaks, default=None)


def _threads_wanting_to_run(processes: Sequence[psutil.Process]) -> set[Path]:
    threads = set()
    for process in processes:
        with suppress(OSError):
            for stat in Path(f"/proc/{process.pid}/task").glob("*/stat"):
                if stat.read_bytes().rpartition(b") ")[2].startswith((b"R", b"D")):
                    threads.add(stat)
    return threads


def watch_until_quiet(
    server: Connection,
    quiet_s: float,
    patience_s: float,
    is_enough: Callable[[], bool] = lambda: False,
) -> float:
    """Return once no work has been seen for `quiet_s`, with the seconds since the last work.

    A thread that waits for a core or the disk uses no CPU, but keeps the watch going.
    """
    started = last_work = time.perf_counter()
    cpu_then_s = cpu_s(server.family())
    looks: Counter[Path] = Counter()
    while not is_enough():
        time.sleep(_LOOK_EVERY_S)
        server.require_alive("before it was idle")
        family, now = server.family(), time.perf_counter()
        looks = Counter({thread: looks[thread] + 1 for thread in _threads_wanting_to_run(family)})
        is_starved = max(looks.values(), default=0) >= _LOOKS_TO_BE_STARVED
        cpu_now_s = cpu_s(family)
        if abs(cpu_now_s - cpu_then_s) > _LEAST_WORK_S:  # it falls when an orphan leaves the tree
            last_work, cpu_then_s = now, cpu_now_s
        elif now - last_work >= quiet_s and not is_starved:
            return time.perf_counter() - last_work
        if now - started > patience_s + quiet_s:
            raise MeasurementError(
                f"the server never became idle: it was still at work after {patience_s:g} s. "
                "If it is only slow, raise --patience"
            )
    return 0
