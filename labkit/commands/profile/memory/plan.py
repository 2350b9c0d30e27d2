"""How the memory profile is taken."""

from collections.abc import Callable
from functools import partial

from labkit.commands.profile.memory.census import from_censuses
from labkit.commands.profile.memory.facts import MEMORY_METRICS
from labkit.commands.profile.memory.snapshots import from_snapshots, walker_probe
from labkit.commands.profile.recording import Recorder, takes_probes
from labkit.haskell.heap_graph.snapshot import read_histories
from labkit.measure.experiment import Harness, Observation

__all__ = ["MEMORY_METRICS", "plan_memory"]


def plan_memory(recorder: Recorder) -> Callable[[Harness], Observation]:
    if not takes_probes(recorder.target.ghc):
        return partial(from_censuses, recorder)
    recorder.probes.append(partial(walker_probe, stop_after_s=recorder.settings.stop_after_s))
    return partial(_from_the_shared_run, recorder)


def _from_the_shared_run(recorder: Recorder, harness: Harness) -> Observation:
    """The walker stays idle in a program that is linked dynamically or for profiling."""
    if histories := read_histories(recorder.recording(harness).folder):
        return from_snapshots(recorder, histories, harness)
    return from_censuses(recorder, harness)
