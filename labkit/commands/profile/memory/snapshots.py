"""Take the memory profile from snapshots of the heap's graph."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from labkit.commands.profile.memory import tables
from labkit.commands.profile.memory.closures import Closures
from labkit.commands.profile.memory.facts import PEAK, Finding
from labkit.commands.profile.memory.growth import SMALLEST_GROWTH_BYTES
from labkit.commands.profile.memory.holders import Holders
from labkit.commands.profile.memory.own_types import OwnTypes
from labkit.commands.profile.memory.resident import resident_findings
from labkit.commands.profile.recording import Probe, Recorder, Recording
from labkit.commands.profile.series import notes_table
from labkit.commands.profile.settings import ProfileSettings
from labkit.commands.profile.source import Sources, file_and_line
from labkit.haskell.heap_graph.linking import walker_environment, walker_link_flags
from labkit.haskell.heap_graph.snapshot import History
from labkit.haskell.info_tables import describe
from labkit.haskell.sampler.linking import sampler_flags
from labkit.haskell.sampler.own_code import OwnCode, OwnFile
from labkit.measure.experiment import Harness, Observation
from labkit.measure.process import TrialError
from labkit.project.project import Project
from labkit.running.sampling import own_code_of
from labkit.toolchains.ghc import Ghc
from labkit.units import counted, format_bytes

_BEFORE_STOPPING_S = 0.3
_TINY_BYTES = 2**20
_UNOPTIMISED = (
    "The program was built without optimisation, where thunks pile up that -O would remove. "
    "To see what users get, add --ghc-options=-O."
)


def walker_probe(ghc: Ghc, stop_after_s: float) -> Probe:
    """The sampler's table of lines also places the frames that have no position."""
    ask_after_s = max(stop_after_s - _BEFORE_STOPPING_S, stop_after_s / 2)
    return Probe(
        flags=sampler_flags(ghc),
        link_flags=walker_link_flags(ghc),
        environment=partial(walker_environment, ask_after_s=ask_after_s),
    )


def from_snapshots(recorder: Recorder, histories: list[History], harness: Harness) -> Observation:
    recording, history = recorder.recording(harness), histories[0]
    ending = recording.ending
    partial = [f"The heap profile is partial: {ending.trouble}."] if ending.trouble else []
    if lost := sum(each.kind == "lost" for each in history.events):
        partial.append(f"{counted(lost, 'snapshot')} could not be taken, so a peak may be missing.")
    if not history.snapshots:
        cause = ending.cause or ("each one failed" if lost else "the program never collected")
        raise TrialError(f"there is no snapshot, since {cause}", ending.stderr)
    if ending.status and history.peak_bytes < SMALLEST_GROWTH_BYTES:  # it may have failed at once
        partial += ending.remarks
    assert recorder.target.project
    closures = closures_of(history, recording, recorder.target.project, harness)
    found, sources = Holders(history, closures), Sources(recorder.target)
    holders, snapshot = found.listed(), found.telling.snapshot
    is_troubled = any(each.growing for each in holders)
    findings = [
        *_findings(found, recording, recorder.settings),
        *resident_findings(history, is_troubled=is_troubled),
    ]
    series = tables.holder_tables(holders) | {
        "findings": pd.DataFrame([each.model_dump() for each in findings]),
        "sites": tables.sites_table(found, closures, sources),
        "sharing": tables.sharing_table(snapshot, closures),
        "boxes": tables.boxes_table(snapshot, closures),
        "bands": tables.bands_table(found),
        "lines": tables.margin_table(holders, sources),
        "moments": tables.moments_table(history),
        "marks": tables.marks_table(history),
        "notes": notes_table(partial, [*ending.remarks, _method(histories, found)]),
    }
    kept = {kind: rows for kind, rows in series.items() if len(rows)}
    return Observation({PEAK: history.peak_bytes}, series=kept)


def closures_of(
    history: History, recording: Recording, project: Project, harness: Harness
) -> Closures:
    runner, own = recording.runner, own_code_of(project)
    codes = {code for snapshot in history.snapshots for code in snapshot.codes()}
    described = describe(runner.program, codes, runner.environment, harness)
    in_use = {place[0] for each in described.values() if (place := file_and_line(each.source))}
    types = OwnTypes(list(_own_files(project, own, in_use)))
    return Closures(runner.program, described, own, types)


def _own_files(project: Project, own: OwnCode, in_use: set[str]) -> Iterator[OwnFile]:
    """Each module once. Of several with one name, such as Main, the one that the program has."""
    modules = set()
    sources = (name for name in project.snapshot.files if name.endswith((".hs", ".lhs", ".hsc")))
    for name in [
        *sorted(in_use),
        *([project.snapshot.main] if project.snapshot.main else []),
        *sources,
    ]:
        if (file := own.file(name)) and file.module not in modules:
            modules.add(file.module)
            yield file


def _findings(found: Holders, recording: Recording, settings: ProfileSettings) -> Iterator[Finding]:
    if found.telling is not found.peak:
        peak = format_bytes(found.peak.live_bytes)
        how = (
            "thunks are evaluated on the stack"
            if found.peak.divider.is_unwinding()
            else "calls return"
        )
        text = f"The heap peaks later, at {peak}, while those {how}."
        yield Finding(text=text, leads=False)
    if len(found.divisions) == 1 and found.peak.live_bytes < _TINY_BYTES:
        advice = "more work" if settings.stdin else "more work, or its input with --stdin"
        text = f"The program hardly allocated. If that is a surprise, give it {advice}."
        yield Finding(text=text, leads=True)
    if not recording.build.is_optimised:
        yield Finding(text=_UNOPTIMISED, leads=True)


def _method(histories: list[History], found: Holders) -> str:
    moment, count = found.telling.snapshot.moment, len(histories[0].snapshots)
    forks = f" Of {len(histories)} forks, this had the largest heap." if len(histories) > 1 else ""
    return (
        f"The heap was walked {counted(count, 'time')}. The holders are those after "
        f"{found.telling.progress:.0%} of the run, "
        f"when {format_bytes(moment.live_bytes)} was live.{forks}"
    )
