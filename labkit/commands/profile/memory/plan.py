"""How the memory profile is taken."""

from collections.abc import Callable
from functools import partial

from labkit.commands.profile.memory.census import PEAK, profile_heap
from labkit.commands.profile.recording import Recorder
from labkit.measure.experiment import Harness, Observation
from labkit.measure.metrics import Metric

MEMORY_METRICS = {PEAK: Metric("bytes", exact=True)}


def plan_memory(recorder: Recorder) -> Callable[[Harness], Observation]:
    return partial(profile_heap, recorder.target, recorder.settings)
