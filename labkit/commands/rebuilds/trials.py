"""One trial of each kind: the first build, a rebuild after an edit, and an editor's fresh start."""

import re
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from labkit.commands.rebuilds.editing import BLANK_LINE, Change
from labkit.commands.rebuilds.facts import AS_IT_IS, ELAPSED, OPTIMISATION, REBUILDS
from labkit.commands.rebuilds.imports import read_imports, without_output
from labkit.commands.rebuilds.working_copy import Build, WorkingCopy
from labkit.errors import InputError, MeasurementError
from labkit.formats.build_log import progress_of
from labkit.measure.experiment import Harness, Observation
from labkit.measure.process import TrialError
from labkit.project.builder import fetching_advice
from labkit.units import counted

_OUTPUT_FLAGS = ("-outputdir", "-odir", "-hidir", "-hiedir", "-stubdir")
_LEVEL = re.compile(r"-O(\d?)")


def first_build(copy: WorkingCopy, harness: Harness) -> Observation:
    """A failure is not stored as a trial, so that the command can be repeated once it is mended."""
    copy.discard()  # a trial that was paused is taken again
    try:
        build = copy.built(harness)
        imports = read_imports(copy, build, harness)
    except TrialError as error:
        snapshot = copy.project.snapshot
        what = "The project" if snapshot.is_working_tree else f"Commit {str(snapshot.commit)[:7]}"
        message = f"{what} does not build with {copy.ghc.label} ({error}):\n{error.stderr}"
        advice = fetching_advice(copy.project.layout, error.stderr)
        raise MeasurementError(message + advice) from None
    if build.compiled.empty:
        raise InputError(
            f"The build compiled nothing with `ghc --make` of {copy.ghc.label}. Make it use the "
            "ghc on the PATH, as `stack build --system-ghc` does, or give --ghc with the one that "
            "it asks for. One call of `ghc -c` for each file gives no reasons."
        )
    values = _values(build) | {OPTIMISATION: max(_level(make.words) for make in build.makes)}
    series = {"modules": build.compiled, "imports": imports, "phases": build.phases}
    return Observation(values, series=series)


def start_from_first_build(copy: WorkingCopy, sources: Collection[str], harness: Harness) -> None:
    """`sources` are the files that the project's own first build compiled."""
    if not copy.home.exists():
        way = "as it is" if copy.way.name == AS_IT_IS else f"with {copy.way.name}"
        print(f"Building a copy {way}", file=sys.stderr)
    _require_compiler_ran(copy, copy.built(harness), sources)
    copy.restore()


def rebuild(
    copy: WorkingCopy, change: Change, sources: Collection[str], harness: Harness
) -> Observation:
    build = _after(copy, change, sources, harness, is_detailed=True)
    series = {"rebuilt": build.compiled.drop(columns="splices"), "parts": build.parts}
    return Observation(_values(build), series=series)


def rebuild_each(
    copy: WorkingCopy, changes: Sequence[Change], sources: Collection[str], harness: Harness
) -> Observation:
    """Every edit, each from the first build, and built as users build."""
    builds = [_after(copy, each, sources, harness, is_detailed=False) for each in changes]
    edits = pd.DataFrame(
        {
            "edit": [each.name for each in changes],
            "elapsed_s": [each.elapsed_s for each in builds],
            "modules": [len(each.compiled) for each in builds],
        }
    )
    values = {ELAPSED: float(edits["elapsed_s"].sum()), REBUILDS: int(edits["modules"].sum())}
    return Observation(values, series={"edits": edits} | fallbacks_of(copy, harness))


def fallbacks_of(copy: WorkingCopy, harness: Harness) -> dict[str, pd.DataFrame]:
    fallbacks = copy.built(harness).fallbacks
    return {"fallbacks": fallbacks} if len(fallbacks) else {}


def _after(
    copy: WorkingCopy,
    change: Change,
    sources: Collection[str],
    harness: Harness,
    *,
    is_detailed: bool,
) -> Build:
    start_from_first_build(copy, sources, harness)
    change.make(copy.folder, harness.round)
    build = copy.build(harness, is_detailed=is_detailed)
    if build.compiled.empty:
        advice = "Edit a file that it uses"
        if change.kind == BLANK_LINE:
            advice += ", and that Cabal has among the extra-source-files"
        raise TrialError(
            f"the build compiled nothing after the edit to {', '.join(change.files)}. {advice}"
        )
    return build


def fresh_start(
    copy: WorkingCopy, opened: Change, flags: Sequence[str], output: Path, harness: Harness
) -> Observation:
    """A fresh GHC checks the component of a module with splices, just after an edit to that."""
    makes = copy.built(harness).makes
    make = next(make for make in makes if opened.name in set(make.compiled["file"]))
    argv: list[str | Path] = [copy.ghc.executable, "--make", *without_output(make), *flags]
    argv += ["-v1", *(word for flag in _OUTPUT_FLAGS for word in (flag, output))]
    copy.restore()
    if not output.exists():
        copy.builds.run(harness, argv, make.folder)
    opened.make(copy.folder, harness.round)
    elapsed_s = copy.builds.run(harness, argv, make.folder)
    with copy.builds.stdout.open(encoding="utf-8", errors="replace") as lines:
        steps = (progress_of(line.rstrip()) for line in lines)
        compiled = sum(1 for step in steps if step and step.is_compiled)
    if not compiled:
        raise TrialError(f"GHC checked nothing after the edit to {opened.name}")
    return Observation({ELAPSED: elapsed_s, REBUILDS: compiled})


def _require_compiler_ran(copy: WorkingCopy, first: Build, sources: Collection[str]) -> None:
    """A build that names its own compiler succeeds without the one that is being tried."""
    if first.compiled.empty:
        raise TrialError(f"{copy.ghc.label} never ran, since the build chooses its own compiler")
    if missed := sorted(set(sources) - set(first.compiled["file"])):
        raise TrialError(
            f"{copy.ghc.label} did not compile {counted(len(missed), 'module')} of the project, "
            f"such as {missed[0]}"
        )


def _values(build: Build) -> dict[str, float]:
    return {ELAPSED: build.elapsed_s, REBUILDS: len(build.compiled)}


def _level(words: Sequence[str]) -> int:
    """Of optimisation. The last flag wins, and a bare -O is -O1."""
    levels = [int(found[1] or 1) for found in map(_LEVEL.fullmatch, words) if found]
    return levels[-1] if levels else 0
