"""Take a time profile by sampling the ordinary optimised program."""

from pathlib import Path

from labkit.commands.profile.recording import Probe, Recorder
from labkit.commands.profile.running import Ending, Runner
from labkit.commands.profile.series import notes_table
from labkit.commands.profile.source import Sources
from labkit.commands.profile.time import facts
from labkit.commands.profile.time.tables import shortfalls, time_series
from labkit.haskell.sampler.frames import Role, Spending
from labkit.haskell.sampler.linking import (
    preloading,
    sampler_environment,
    sampler_flags,
    sampler_link_flags,
)
from labkit.haskell.sampler.log import read_logs
from labkit.measure.experiment import Harness, Observation
from labkit.measure.process import TrialError
from labkit.project.programs import OneProgram
from labkit.running.sampling import namer_for, sampled_build
from labkit.scratch import Scratch
from labkit.toolchains.ghc import Ghc
from labkit.units import counted, format_bytes, format_seconds

_MILLISECONDS = 1000
_FEW_STACKS = 0.8


def sampler_probe(ghc: Ghc) -> Probe:
    flags, link_flags = sampler_flags(ghc), sampler_link_flags(ghc)
    return Probe(flags=flags, link_flags=link_flags, environment=sampler_environment)


def from_the_shared_run(recorder: Recorder, harness: Harness) -> Observation:
    recording = recorder.recording(harness)
    return _observation(recorder, recording.runner, recording.ending, recording.folder, harness)


def from_a_run_of_its_own(recorder: Recorder, harness: Harness) -> Observation:
    """For a compiler that is too old to share one with the heap, and for a built program."""
    target = recorder.target
    with Scratch() as scratch:
        if target.project:
            build = sampled_build(target.project, OneProgram(target.exe), scratch, harness)
            runner = Runner(target, build, recorder.settings)
            ending = runner.run([], harness, variables=sampler_environment(scratch))
        else:
            runner = Runner(target, target.build([], scratch, harness), recorder.settings)
            ending = runner.run([], harness, preloading(scratch))
        return _observation(recorder, runner, ending, scratch, harness)


def _observation(
    recorder: Recorder, runner: Runner, ending: Ending, folder: Path, harness: Harness
) -> Observation:
    target = recorder.target
    if not (logs := read_logs(folder)):
        cause = ending.cause or "the program left none"
        if not target.project and not ending.trouble:
            cause = "a statically linked program cannot load the sampler. Name its source"
        raise TrialError(f"there is no time profile, since {cause}", ending.stderr)
    namer = namer_for(target.project, runner.environment, harness)
    spending = namer.spending(logs)
    series = time_series(
        spending,
        namer.own,
        Sources(target),
        by_line=recorder.settings.by_line,
        raw=harness.raw,
        ticks_per_unit=_MILLISECONDS,
        calls={},
    )
    methods = [*ending.remarks, _method(spending, is_built=not target.project)]
    series["notes"] = notes_table(shortfalls(ending, spending.samples), methods)
    values = {
        facts.SECONDS: sum(spending.time.values()),
        facts.SAMPLES: spending.samples,
        facts.IN_HASKELL: spending.in_haskell,
        facts.WITH_STACK: spending.with_stack,
    }
    if spending.allocation_samples:
        values[facts.ALLOCATED] = sum(spending.allocated_bytes.values())
        values[facts.ALLOCATION_SAMPLES] = spending.allocation_samples
    return Observation(values, series=series)


def _method(spending: Spending, *, is_built: bool) -> str:
    seconds = format_seconds(sum(spending.time.values()))
    said = f"Time is from {counted(spending.samples, 'sample')} over {seconds}"
    if spending.allocation_samples:
        allocated = format_bytes(sum(spending.allocated_bytes.values()))
        said += f", and allocation from {spending.allocation_samples:,} over {allocated}"
    said += ". A tail call leaves no frame, and lazy work is listed under the code that forces it."
    if spending.with_stack < _FEW_STACKS * spending.in_haskell:
        said += (
            f" {1 - spending.with_stack / spending.in_haskell:.0%} of the samples have no stack: "
            "the program may be built with -prof, or a sandbox may forbid process_vm_readv."
        )
    frames = {frame for stack in spending.time for frame in stack}
    if is_built and not any(frame.file for frame in frames if frame.role == Role.OWN):
        said += " For source lines, name the source, or build with -g and do not strip."
    elif is_built:
        said += " For allocation, and what the collector copies, name the source."
    return said
