"""How the time profile is taken."""

from collections.abc import Callable
from functools import partial

from labkit.commands.profile.recording import Recorder
from labkit.commands.profile.time.timing import INSTRUCTIONS, TICKS, profile_time
from labkit.measure.experiment import Harness, Observation
from labkit.measure.metrics import Metric

TIME_METRICS = {TICKS: Metric("count"), INSTRUCTIONS: Metric("count", exact=True)}


def plan_time(recorder: Recorder) -> Callable[[Harness], Observation]:
    return partial(profile_time, recorder.target, recorder.settings)
