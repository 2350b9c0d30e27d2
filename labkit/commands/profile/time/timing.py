"""Take a time profile: by cost centre where the libraries allow it, and else by instruction."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from labkit.commands.profile.running import Ending, Runner, runtime_of
from labkit.commands.profile.series import notes_table
from labkit.commands.profile.settings import ProfileSettings
from labkit.commands.profile.source import Sources, file_and_line
from labkit.commands.profile.target import Target
from labkit.formats.any_format import read_any
from labkit.formats.cachegrind import read_cachegrind_lines
from labkit.formats.stack_exports import exports
from labkit.haskell.symbols import haskell_name
from labkit.measure.experiment import Harness, Observation
from labkit.measure.process import TrialError
from labkit.project.mirror import Mirror
from labkit.project.programs import DOES_NOT_BUILD, Build
from labkit.scratch import Scratch
from labkit.toolchains.ghc import Ghc
from labkit.toolchains.native import counting_instructions

TICKS, INSTRUCTIONS = "ticks", "instructions"
COLLECTOR = "the garbage collector"

_IN_COLLECTOR = re.compile(
    r"evacuate|scavenge|copy_tag|eval_thunk_selector|GarbageCollect|todo_block|alloc_for_copy"
    r"|allocGroup|allocLargeChunk|freeGroup|clearNursery|threadPaused|countOccupied"
)
_FEWEST_TICKS, _MOST_COSTS = 50, 100
_BUILD_ERRORS = "profiled-build.txt"
_NO_PROFILED_BUILD = (
    f"since the profiling build failed ({_BUILD_ERRORS} under raw/ has why: often a dependency "
    "lacks profiling libraries, or the .cabal file does not list TemplateHaskell)"
)


def _has_profiling_libraries(ghc: Ghc) -> bool:
    patterns = ("base*/libHSbase*_p.a", "*/base*/libHSbase*_p.a")
    return any(path for pattern in patterns for path in ghc.libdir.glob(pattern))


def profile_time(target: Target, settings: ProfileSettings, harness: Harness) -> Observation:
    ghc, reason = target.ghc, "for want of profiling libraries"
    if settings.by_line:
        reason = "as --by-line asks"
    elif ghc and _has_profiling_libraries(ghc):
        centres = "-fprof-late" if ghc.version_numbers >= (9, 4) else "-fprof-auto-top"
        with Scratch() as scratch:
            if build := _profiled_build(target, centres, scratch, harness):
                runner = Runner(target, build, settings)
                return _by_cost_centre(runner, centres, target, scratch=scratch, harness=harness)
        reason = _NO_PROFILED_BUILD
    with Scratch() as scratch:
        build = target.build(["-g"], scratch, harness)
        runner = Runner(target, build, settings)
        if not target.project and not settings.by_line and _is_profiled(runner, harness):
            return _by_cost_centre(runner, "", target, scratch=scratch, harness=harness)
        return _by_instruction(runner, reason, target, build.root, scratch=scratch, harness=harness)


def _profiled_build(target: Target, centres: str, scratch: Path, harness: Harness) -> Build | None:
    try:
        return target.build(["-fno-prof-auto", centres], scratch, harness, profiled=True)
    except TrialError as error:
        if str(error) != DOES_NOT_BUILD:
            raise
        (harness.raw / _BUILD_ERRORS).write_text(error.stderr, "utf-8")
        return None


def _is_profiled(runner: Runner, harness: Harness) -> bool:
    try:
        return runtime_of(runner, harness).is_profiled
    except TrialError:  # instructions can be counted without RTS flags
        return False


def _by_cost_centre(
    runner: Runner, centres: str, target: Target, *, scratch: Path, harness: Harness
) -> Observation:
    ending = runner.run(["-pj", f"-po{scratch}/profile"], harness)
    (reading,) = read_any(_written(scratch / "profile.prof", ending))
    for name, text in exports(reading).items():
        (harness.raw / f"time.{name}").write_text(text, "utf-8")
    ticks = reading.figures.get("ticks", 0)
    partial = _partial(ending)
    if ticks < _FEWEST_TICKS:
        partial.append(f"The program ran for only {ticks:.0f} ticks. Give it more work.")
    placed = {
        "-fprof-late": "placed after optimisation, so they keep it, but may name what GHC made",
        "-fprof-auto-top": "on each top-level function. They hinder optimisation; from GHC 9.4, "
        "late ones do not",
        "": "that the program was built with",
    }
    method = (
        f"Time was sampled by cost centres {placed[centres]}. A library's time goes to its caller. "
        "The garbage collector's stands apart, and profiling makes it larger."
    )
    rows = reading.tables.records("centres", _MOST_COSTS)
    costs = Counter({_centre(row): row["ticks"] for row in rows if row["ticks"]})
    if centres == "-fprof-late" and mostly_has_no_line(costs):
        method += " Most of the program's own time is in code that has no line: try --by-line."
    notes = notes_table(partial, [*ending.remarks, method])
    series = _series(costs, ticks, Sources(target)) | {"notes": notes}
    if "flame" in reading.tables:
        series["flame"] = reading.tables["flame"]
    return Observation({TICKS: ticks}, series=series)


def mostly_has_no_line(costs: Mapping[tuple[str, str], int]) -> bool:
    placed = sum(ticks for (_, source), ticks in costs.items() if source)
    return 2 * placed < sum(ticks for (name, _), ticks in costs.items() if name != COLLECTOR)


def _centre(row: Mapping[str, Any]) -> tuple[str, str]:
    """The runtime's own centres have no position, and nor have most that the optimiser made."""
    if file_and_line(row["source"]):
        return row["name"], row["source"].removeprefix("./")
    return COLLECTOR if row["name"] == "GC" else row["name"], ""


def _by_instruction(
    runner: Runner, reason: str, target: Target, root: Path, *, scratch: Path, harness: Harness
) -> Observation:
    """`root` is that of the copy in which the program was built."""
    ending = runner.run([], harness, counting_instructions(scratch / "profile"))
    counts = read_cachegrind_lines(_written(scratch / "profile", ending).decode(errors="replace"))
    sources, costs = Sources(target), Counter[tuple[str, str]]()
    for (file, line, function), count in counts.items():
        relative = Mirror(root).unmirrored(os.path.normpath(file))
        source = f"{relative.removeprefix(f'{target.source_folder}/')}:{line}"
        if line and sources.is_own(source):
            costs[sources.definition_at(source), source] += count
        else:
            costs[_function_name(function), ""] += count
    method = (
        f"Instructions were counted under Valgrind, {reason}. That has no "
        "stacks, and sees neither waiting nor cache misses. Inlined code counts where it ended up."
    )
    if not any(source for _, source in costs):
        method += " For source lines, name the source, or build with -g and run this in its folder."
    series = _series(costs, costs.total(), sources)
    notes = notes_table(_partial(ending), [*ending.remarks, method])
    return Observation({INSTRUCTIONS: costs.total()}, series=series | {"notes": notes})


def _function_name(symbol: str) -> str:
    if named := haskell_name(symbol):
        return ".".join(named)
    if _IN_COLLECTOR.search(symbol):
        return COLLECTOR
    return "library code with no name" if symbol == "???" else symbol


def _written(file: Path, ending: Ending) -> bytes:
    if not file.exists() or not file.stat().st_size:
        cause = ending.cause or "the program left none"
        raise TrialError(f"there is no time profile, since {cause}", ending.stderr)
    return file.read_bytes()


def _partial(ending: Ending) -> list[str]:
    return [f"The time profile is partial: {ending.trouble}."] if ending.trouble else []


def _series(
    costs: Counter[tuple[str, str]], total: float, sources: Sources
) -> dict[str, pd.DataFrame]:
    rows = [
        (name, source, sources.text_at(source), amount / total)
        for (name, source), amount in costs.most_common(_MOST_COSTS)
    ]
    by_line: dict[tuple[str, int], float] = {}
    for _, source, _, share in rows:
        if (place := file_and_line(source)) and sources.is_own(source):
            by_line[place] = by_line.get(place, 0) + share
    table = pd.DataFrame(rows, columns=["name", "source", "text", "share"])
    series = {"costs": table, "lines": sources.annotated(by_line)}
    return {kind: rows for kind, rows in series.items() if len(rows)}
