"""Count the heap with the runtime's own census, in a program that cannot have the walker."""

import math
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from labkit.commands.profile.memory.facts import PEAK
from labkit.commands.profile.memory.progress import progress_of
from labkit.commands.profile.memory.sites import (
    Origin,
    Site,
    closure_origin,
    described_origin,
    sites_of,
    symbol_origin,
)
from labkit.commands.profile.recording import Recorder, takes_probes
from labkit.commands.profile.running import Runner, holds_any, runtime_of, takes_stem
from labkit.commands.profile.series import notes_table
from labkit.commands.profile.settings import ProfileSettings
from labkit.commands.profile.source import Sources, file_and_line
from labkit.commands.profile.target import Target
from labkit.formats.any_format import read_any
from labkit.formats.columns import Array
from labkit.formats.eventlog import read_marks
from labkit.formats.eventlog_bands import InfoTable, info_tables, read_bands
from labkit.formats.eventlog_framing import find_events
from labkit.formats.reading import UnreadableError
from labkit.haskell.info_tables import info_table_flags
from labkit.haskell.symbols import Symbols
from labkit.measure.experiment import Harness, Observation
from labkit.measure.process import TrialError
from labkit.running.runtime import Runtime
from labkit.scratch import Scratch

FEWEST_CENSUSES = 6
_FEWEST_AIMED, _MOST_AIMED = 16, 50
_SMALLEST_NURSERY_BYTES, _LARGEST_NURSERY_BYTES = 2**18, 2**28
_CENSUS_S_PER_BYTE = 4e-9
_SAMPLE_TIME = re.compile(rb"^BEGIN_SAMPLE (-?\d+\.\d+)$", re.M)
_SMALLEST_SHARE = 0.002
_MOST_SITES, _MOST_BANDS, _MOST_SAMPLES = 50, 7, 200


def census_flags(statistics: Mapping[str, float], elapsed_s: float) -> list[str]:
    """Each census collects the whole heap, so together they get about as long as the program.

    The timer is too coarse for a short program. There, every collection is a census instead, and
    the size of the nursery spaces them, which also makes them the same in every run.
    """
    census_s = statistics.get("max_residency_bytes", 0) / 2 * _CENSUS_S_PER_BYTE
    affordable = elapsed_s / census_s if census_s else _MOST_AIMED
    censuses = min(max(affordable, _FEWEST_AIMED), _MOST_AIMED)
    nursery_bytes = statistics.get("allocated_bytes", math.inf) / censuses
    if nursery_bytes <= _LARGEST_NURSERY_BYTES:
        return ["-i0", f"-A{max(round(nursery_bytes), _SMALLEST_NURSERY_BYTES)}"]
    return [f"-i{statistics.get('mut_elapsed_s', elapsed_s) / censuses:.3f}"]


def from_censuses(recorder: Recorder, harness: Harness) -> Observation:
    target, settings = recorder.target, recorder.settings
    with Scratch() as scratch:
        log = scratch / "log"
        if takes_probes(target.ghc):
            runner = recorder.recording(harness).runner
        else:
            runner = Runner(target, target.build([], scratch, harness), settings)
        program, runtime = runner.program, runtime_of(runner, harness)
        # A forked child starts each named file anew. Left to choose, it writes files of its own.
        may_fork = holds_any(program, b"SystemziPosixziProcess")
        logging = ["-l-au"] if runtime.has_eventlog and runtime.version_numbers >= (9, 2) else []
        logging += [f"-ol{log}"] if logging and not may_fork else []
        plain = runner.run([f"-t{scratch}/statistics", "--machine-readable", *logging], harness)
        _collect(runner, ".eventlog", log)
        tables = info_tables(find_events(log.read_bytes())) if _has_content(log) else {}
        spacing = census_flags(_statistics(scratch / "statistics"), plain.elapsed_s)
        flags = [*(["-hi", *logging] if tables else ["-hT"]), *spacing]
        flags += [f"-po{scratch}/profile"] if not may_fork and takes_stem(runner, harness) else []
        ending = runner.run(flags, harness)
        _collect(runner, ".eventlog", log)
        _collect(runner, ".hp", scratch / "profile.hp")
        bands, marks = _logged(log) if tables else (_by_closure(scratch), pd.DataFrame())
        progress = census_progress(_heap_profile(scratch), bands["sample"].nunique())
        sources = Sources(target)
        origin_of = _placing(tables, Symbols(program), sources) if tables else closure_origin
    if bands.empty and ending.cause:
        raise TrialError(f"there is no census, since {ending.cause}", ending.stderr)
    censuses = bands["sample"].nunique()
    partial = [f"The heap profile is partial: {ending.trouble}."] if ending.trouble else []
    if censuses < FEWEST_CENSUSES:
        partial += [*ending.remarks, _too_short(censuses, settings)]
    method = _method(target, runtime, censuses, is_by_line=bool(tables))
    notes = notes_table(partial, [*ending.remarks, method])
    if bands.empty:
        return Observation({}, series={"notes": notes})
    series = _series(sites_of(bands, progress, origin_of), bands, sources) | {
        "notes": notes,
        "marks": marks,
    }
    peak = float(bands.groupby("sample")["live_bytes"].sum().max())
    return Observation(
        {PEAK: peak}, series={kind: rows for kind, rows in series.items() if len(rows)}
    )


def _collect(runner: Runner, suffix: str, destination: Path) -> None:
    """A file that the runtime wrote where it ran, and not a copy of an old one of the user's."""
    written = runner.folder.path / f"{runner.program.name}{suffix}"
    if written.is_file() and runner.folder.mirror.has_changed(written):
        shutil.move(written, destination)


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _statistics(file: Path) -> Mapping[str, float]:
    try:
        figures = [each.figures for each in read_any(file.read_bytes())]  # a child adds its own
        return max(figures, key=lambda each: each.get("allocated_bytes", 0))
    except (OSError, UnreadableError):  # the program was killed
        return {}


def _logged(log: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    events = find_events(log.read_bytes())
    bands = pd.DataFrame(read_bands(events, keeps_addresses=True)[0])
    marks = pd.DataFrame(read_marks(events))
    return bands.rename(columns={"total_elapsed_s": "time_s"}), marks


def _heap_profile(scratch: Path) -> bytes:
    file = scratch / "profile.hp"
    return file.read_bytes() if file.exists() else b""


def census_progress(heap_profile: bytes, censuses: int) -> Array:
    """Only the `.hp` file has the program's own time, which other load does not stretch.

    Its first and last samples are empty, and mark the start and the end. Its clock may include
    what the process did before it became the program, so the first gap counts as a usual one.
    In a short run, each gap has the same allocation.
    """
    times_s = np.array(list(map(float, _SAMPLE_TIME.findall(heap_profile))))
    if len(times_s) <= censuses or times_s.max() <= 0:  # the program was killed
        return np.arange(1, censuses + 1) / max(censuses, 1)
    gaps_s = np.diff(times_s).clip(min=0)
    gaps_s[0] = min(gaps_s[0], np.median(gaps_s) or gaps_s[0])
    passed_s = enumerate(gaps_s.cumsum()[:censuses], 1)
    return np.array([progress_of(n / len(gaps_s), each, gaps_s.sum()) for n, each in passed_s])


def _by_closure(scratch: Path) -> pd.DataFrame:
    readings = read_any(data) if (data := _heap_profile(scratch)) else []
    if not readings or "bands" not in readings[0].tables:
        return pd.DataFrame(columns=["sample"])
    return readings[0].tables["bands"].rename(columns={"mut_cpu_s": "time_s"})


def _placing(
    tables: Mapping[str, InfoTable], symbols: Symbols, sources: Sources
) -> Callable[[str], Origin]:
    """A built program's source may be elsewhere, and its positions are then all taken as given."""
    has_source = any(sources.is_own(table.source) for table in tables.values())

    def origin_of(address: str) -> Origin:
        if table := tables.get(address):
            is_own = sources.is_own(table.source) if has_source else bool(table.source)
            return described_origin(table, is_own=is_own)
        return symbol_origin(symbols.around(address))

    return origin_of


def _series(sites: list[Site], bands: pd.DataFrame, sources: Sources) -> dict[str, pd.DataFrame]:
    least = _SMALLEST_SHARE * sites[0].peak_bytes
    rows = [
        site.row() | {"text": sources.text_at(site.source)}
        for site in sites[:_MOST_SITES]
        if site.peak_bytes >= least
    ]
    by_line = defaultdict(list)
    for site in sites:
        if place := file_and_line(site.source):
            by_line[place].append(site.sizes)
    # Places in one line may peak at different times.
    line_peaks = {place: float(np.sum(each, axis=0).max()) for place, each in by_line.items()}
    times_s = bands.groupby("sample")["time_s"].first()
    sizes = pd.DataFrame(index=times_s.index)
    for rank, site in enumerate(sites):
        band = site.source or site.description
        band = band if rank < _MOST_BANDS and site.peak_bytes >= least else "other"
        sizes[band] = sizes.get(band, 0) + site.sizes
    step = len(sizes) // _MOST_SAMPLES + 1
    stacked = sizes.iloc[::step].melt(var_name="band", value_name="live_bytes", ignore_index=False)
    return {
        "sites": pd.DataFrame(rows),
        "bands": stacked.join(times_s).reset_index(),
        "lines": sources.annotated(line_peaks),
    }


def _too_short(censuses: int, settings: ProfileSettings) -> str:
    advice = (
        "Give it more work" if settings.stdin else "Give it more work, or its input with --stdin"
    )
    if not censuses:
        return f"The program ended before the first census. {advice}."
    return f"The program ended after only {censuses} censuses, too few to tell growth. {advice}."


def _method(target: Target, runtime: Runtime, censuses: int, *, is_by_line: bool) -> str:
    how = "-hi, by the line that allocated" if is_by_line else "-hT, by kind of closure alone"
    if runtime.version_numbers < (9, 2):
        return f"The heap was counted {censuses} times with {how}. Holders need GHC 9.2 or later."
    if target.project:
        advice = "To see who holds it, link without -dynamic, -pie and -prof."
    else:
        advice = "To see who holds it, name the program's source."
    if not target.project and not is_by_line:
        flags = " ".join([*info_table_flags(), *([] if runtime.has_eventlog else ["-eventlog"])])
        advice += f" For lines alone, build {target.path.name} with {flags}."
    return f"The heap was counted {censuses} times with {how}. {advice}"
