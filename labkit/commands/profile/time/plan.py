"""How the time profile is taken."""

from collections.abc import Callable
from functools import partial

from labkit.commands.profile.recording import Recorder, takes_probes
from labkit.commands.profile.time import cost_centres, sampling
from labkit.commands.profile.time.facts import TIME_METRICS
from labkit.measure.experiment import Harness, Observation

__all__ = ["TIME_METRICS", "plan_time"]


def plan_time(recorder: Recorder) -> Callable[[Harness], Observation]:
    target, settings = recorder.target, recorder.settings
    if settings.cost_centres:
        cost_centres.require_cost_centres(target)
        return partial(cost_centres.by_cost_centre, target, settings)
    if not takes_probes(target.ghc):
        return partial(_apart_from_the_heap, recorder)
    recorder.probes.append(sampling.sampler_probe)
    return partial(sampling.from_the_shared_run, recorder)


def _apart_from_the_heap(recorder: Recorder, harness: Harness) -> Observation:
    """The sampler cannot walk a profiled program's stacks, but that has cost centres."""
    target, settings = recorder.target, recorder.settings
    if not settings.by_line and cost_centres.is_ready_to_count(target, settings, harness):
        return cost_centres.by_cost_centre(target, settings, harness)
    return sampling.from_a_run_of_its_own(recorder, harness)
