"""`profile` as an experiment, with one trial for each kind of profile."""

from functools import partial

from labkit.commands.profile.facts import ProfileFacts, Profiles, profiles_of
from labkit.commands.profile.heap import PEAK, profile_heap
from labkit.commands.profile.settings import HEAP, TIME, ProfileSettings
from labkit.commands.profile.target import open_target
from labkit.commands.profile.timing import INSTRUCTIONS, TICKS, profile_time
from labkit.errors import InputError
from labkit.measure.experiment import Benchmark, Variant
from labkit.measure.metrics import Metric
from labkit.measure.plans import Experiment
from labkit.measure.run import Run
from labkit.running.command_lines import input_file

_METRICS = {
    PEAK: Metric("bytes", exact=True),
    TICKS: Metric("count"),
    INSTRUCTIONS: Metric("count", exact=True),
}


def _earlier(folder: str) -> Profiles:
    run = Run(folder)
    if run.manifest.notebook != "profile":
        raise InputError(f"{folder} is a run of {run.manifest.notebook}. Give one of profile.")
    return profiles_of(run)


def make_plan(settings: ProfileSettings) -> Experiment:
    earlier = _earlier(settings.against) if settings.against else None
    watched = {"the input": input_file(settings.stdin)} if settings.stdin else {}
    target = open_target(settings)
    benchmarks = [
        Benchmark(part, [Variant("profile", partial(take, target, settings))], rounds=1)
        for part, take in ((HEAP, profile_heap), (TIME, profile_time))
        if settings.only in (None, part)
    ]
    return Experiment(
        benchmarks,
        _METRICS,
        rounds=1,
        warmups=0,
        inputs={"the target": target.digest()},
        toolchains={target.ghc.label: target.ghc.build} if target.ghc else {},
        watched=watched,
        facts=ProfileFacts(earlier=earlier),
    )
