"""Take a time profile by cost centre, which also counts calls."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

from labkit.commands.profile.running import Runner, holds_any, runtime_of
from labkit.commands.profile.series import notes_table
from labkit.commands.profile.settings import ProfileSettings
from labkit.commands.profile.source import Sources, file_and_line
from labkit.commands.profile.target import Target
from labkit.commands.profile.time.facts import ALLOCATED, TICKS
from labkit.commands.profile.time.tables import shortfalls, time_series
from labkit.errors import InputError
from labkit.formats.any_format import read_any
from labkit.formats.columns import Columns
from labkit.formats.stacks import Centre
from labkit.haskell.sampler.frames import COLLECTOR, RUNTIME, WAITING, Frame, Role, Spending
from labkit.haskell.sampler.own_code import OwnCode
from labkit.haskell.sampler.plain_names import plain_name
from labkit.measure.experiment import Harness, Observation
from labkit.measure.process import TrialError
from labkit.project.programs import DOES_NOT_BUILD, Build
from labkit.running.sampling import own_code_of
from labkit.scratch import Scratch

_BUILT_IN = {
    "GC": COLLECTOR,
    "SYSTEM": RUNTIME,
    "MAIN": RUNTIME,
    "IDLE": WAITING,
    "PROFILING": Frame("the profiler's own work", Role.RUNTIME),
}
_PLACED = {
    "-fprof-late": "placed after optimisation, so they keep it, but may name what GHC made",
    "-fprof-auto-top": "on each top-level function. They hinder optimisation; from GHC 9.4, "
    "late ones do not",
    "": "that the program was built with",
}
_NO_PROFILED_BUILD = (
    "the profiling build failed. Often a dependency lacks profiling libraries, or the .cabal file "
    "does not list TemplateHaskell. Leave out --cost-centres"
)


def _is_built_with_profiling(target: Target) -> bool:
    """Only that runtime can write cost centres."""
    return not target.project and holds_any(target.path, b'"cost_centres"')


def is_ready_to_count(target: Target, settings: ProfileSettings, harness: Harness) -> bool:
    """Whether it is a built program that has cost centres, and takes the flags for them."""
    if not _is_built_with_profiling(target):
        return False
    with Scratch() as scratch:
        runner = Runner(target, target.build([], scratch, harness), settings)
        try:
            return runtime_of(runner, harness).is_profiled
        except TrialError:
            return False


def require_cost_centres(target: Target) -> None:
    patterns = ("base*/libHSbase*_p.a", "*/base*/libHSbase*_p.a")
    if target.ghc and not any(path for each in patterns for path in target.ghc.libdir.glob(each)):
        raise InputError(
            f"{target.ghc.label} has no profiling libraries. Leave out --cost-centres, or give "
            "--ghc a compiler that has them."
        )
    if not target.project and not _is_built_with_profiling(target):
        raise InputError(f"{target.path.name} was not built with -prof. Leave out --cost-centres.")


def by_cost_centre(target: Target, settings: ProfileSettings, harness: Harness) -> Observation:
    centres = ""
    if target.ghc:
        centres = "-fprof-late" if target.ghc.version_numbers >= (9, 4) else "-fprof-auto-top"
    with Scratch() as scratch:
        runner = Runner(target, _profiled_build(target, centres, scratch, harness), settings)
        ending, file = runner.run(["-pj", f"-po{scratch}/time"], harness), scratch / "time.prof"
        if not file.exists() or not file.stat().st_size:
            cause = ending.cause or "the program left none"
            raise TrialError(f"there is no time profile, since {cause}", ending.stderr)
        (reading,) = read_any(file.read_bytes())
    if "stacks" not in reading.tables:
        raise TrialError(f"the time profile {reading.damage}", ending.stderr)
    own = own_code_of(target.project)
    spending, calls = _spending(reading.tables.columns("stacks"), own)
    series = time_series(
        spending,
        own,
        Sources(target),
        by_line=settings.by_line,
        raw=harness.raw,
        ticks_per_unit=1,
        calls=calls,
    )
    method = (
        f"Time was sampled by cost centres {_PLACED[centres]}. Calls and allocation are exact. A "
        "library's time goes to its caller, and profiling makes the garbage collector's larger."
    )
    ticks = round(sum(spending.time.values()))
    series["notes"] = notes_table(shortfalls(ending, ticks), [*ending.remarks, method])
    values = {TICKS: ticks, ALLOCATED: sum(spending.allocated_bytes.values())}
    return Observation(values, series=series)


def _profiled_build(target: Target, centres: str, scratch: Path, harness: Harness) -> Build:
    try:
        return target.build(["-fno-prof-auto", centres], scratch, harness, profiled=True)
    except TrialError as error:
        if str(error) != DOES_NOT_BUILD:
            raise
        raise TrialError(_NO_PROFILED_BUILD, error.stderr) from None


def _spending(stacks: Columns, own: OwnCode) -> tuple[Spending, Counter[Frame]]:
    frames = _frames(set(map(Centre.of, set(stacks["centre"]))), own)
    spending, calls, path = Spending(), Counter[Frame](), list[Frame]()
    columns = (stacks[name] for name in ("depth", "centre", "ticks", "allocated_bytes", "entries"))
    for depth, key, ticks, allocated_bytes, entries in zip(*columns, strict=True):
        path[depth:] = [frames[key]]
        stack = tuple(path[1:] or path)  # all start with the runtime's MAIN
        if ticks:
            spending.time[stack] += ticks
        if allocated_bytes:
            spending.allocated_bytes[stack] += allocated_bytes
        if entries:
            calls[frames[key]] += round(entries)
    return spending, calls


def _frames(centres: Collection[Centre], own: OwnCode) -> dict[str, Frame]:
    """By key. What the optimiser made has no position, so it is placed by its module and name."""
    places = {centre: file_and_line(centre.source) for centre in centres}
    files = (own.file(place[0]) for place in places.values() if place)
    modules = {file.module: file for file in files if file}
    frames = {}
    for centre, place in places.items():
        frame = Frame(centre.label, Role.LIBRARY)
        if file := modules.get(centre.module):
            line = place[1] if place else file.definitions.line_of(plain_name(centre.name))
            frame = Frame(centre.label, Role.OWN, file.name if line else "", line or 0)
        frames[centre.key] = frame if place else _BUILT_IN.get(centre.module, frame)
    return frames
