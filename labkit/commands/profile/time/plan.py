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
    # The sampler cannot walk a profiled program's stacks.
    if settings.cost_centres or (
        not settings.by_line and cost_centres.is_built_with_profiling(target)
    ):
        cost_centres.require_cost_centres(target)
        return partial(cost_centres.by_cost_centre, target, settings)
    if not takes_probes(target.ghc):
        return partial(sampling.from_a_run_of_its_own, recorder)
    recorder.probes.append(sampling.sampler_probe)
    return partial(sampling.from_the_shared_run, recorder)
