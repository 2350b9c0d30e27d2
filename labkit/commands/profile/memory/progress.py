"""How much of a run has passed, by a clock that a stall hardly moves.

Page faults on a cold machine add tens of milliseconds of CPU time, which is much of a short run.
Allocation is the same in every run, but misses work that allocates nothing. So both count.
"""

from labkit.haskell.heap_graph.snapshot import Event, History, Moment

# All of a run's allocation weighs as much as this CPU time.
_ALLOCATION_S = 0.5


def progress_of(allocated_share: float, mutator_s: float, whole_run_s: float) -> float:
    return (mutator_s + _ALLOCATION_S * allocated_share) / (whole_run_s + _ALLOCATION_S)


def progress_at(point: Moment | Event, history: History) -> float:
    allocated_share = point.allocated_bytes / max(history.allocated_bytes, 1)
    return progress_of(allocated_share, point.mutator_s, history.mutator_s)
