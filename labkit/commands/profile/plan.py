"""`profile` as an experiment, with one trial for each kind of profile."""

from collections.abc import Callable
from functools import partial

from labkit.commands.profile.facts import ProfileFacts, Profiles, profiles_of
from labkit.commands.profile.fixing.plan import fixable_project, profile_and_fix
from labkit.commands.profile.memory.plan import MEMORY_METRICS, plan_memory
from labkit.commands.profile.recording import Recorder
from labkit.commands.profile.settings import HEAP, TIME, ProfileSettings
from labkit.commands.profile.target import open_target
from labkit.commands.profile.time.plan import TIME_METRICS, plan_time
from labkit.errors import InputError
from labkit.measure.experiment import Benchmark, Variant
from labkit.measure.plans import Experiment, Search
from labkit.measure.run import Run
from labkit.running.command_lines import input_file


def _earlier(folder: str) -> Profiles:
    run = Run(folder)
    if run.manifest.notebook != "profile":
        raise InputError(f"{folder} is a run of {run.manifest.notebook}. Give one of profile.")
    return profiles_of(run)


def make_plan(settings: ProfileSettings) -> Experiment | Search:
    earlier = _earlier(settings.against) if settings.against else None
    watched = {"the input": input_file(settings.stdin)} if settings.stdin else {}
    target = open_target(settings)
    recorder = Recorder(target, settings)
    benchmarks = [
        Benchmark(part, [Variant("profile", plan(recorder))], rounds=1)
        for part, plan in ((HEAP, plan_memory), (TIME, plan_time))
        if settings.only in (None, part)
    ]
    make: Callable[..., Experiment | Search] = partial(Experiment, benchmarks)
    if settings.fix:  # which starts from what the heap profile finds
        project = fixable_project(target, settings)
        make = partial(Search, partial(profile_and_fix, project, settings, benchmarks))
    return make(
        MEMORY_METRICS | TIME_METRICS,
        rounds=1,
        warmups=0,
        inputs={"the target": target.digest()},
        toolchains={target.ghc.label: target.ghc.build} if target.ghc else {},
        watched=watched,
        facts=ProfileFacts(earlier=earlier),
    )
