"""The search for a patch, as one more trial after the profiles."""

import shutil
from collections.abc import Sequence
from functools import partial
from statistics import median

import pandas as pd

from labkit.commands.profile.fixing.candidates import candidates, worth_fixing
from labkit.commands.profile.fixing.diff import unified_diff
from labkit.commands.profile.fixing.edits import apply_edits
from labkit.commands.profile.fixing.facts import (
    FIRST_BUILDS,
    FIX,
    MOST_BUILDS,
    PATCH_FILE,
    Attempt,
    Fix,
)
from labkit.commands.profile.fixing.program import Program
from labkit.commands.profile.fixing.search import Found, Searcher
from labkit.commands.profile.fixing.sources import program_of
from labkit.commands.profile.fixing.suspects import steps_of
from labkit.commands.profile.fixing.trying import Trier, UntestableError
from labkit.commands.profile.memory.facts import Holder, memory_of
from labkit.commands.profile.recording import OLDEST_GHC, takes_probes
from labkit.commands.profile.settings import TIME, ProfileSettings
from labkit.commands.profile.source import file_and_line
from labkit.commands.profile.target import Target
from labkit.errors import InputError
from labkit.measure.experiment import Benchmark, Harness, Observation, Variant
from labkit.measure.plans import Batches
from labkit.measure.stats import paired_ratio
from labkit.project.project import Project


def fixable_project(target: Target, settings: ProfileSettings) -> Project:
    if settings.only == TIME:
        raise InputError("--fix starts from the heap profile. Leave out --only time.")
    if not target.project:
        raise InputError(f"--fix edits source, and {target.path.name} is built. Name its source.")
    if not takes_probes(target.ghc):
        oldest = ".".join(map(str, OLDEST_GHC))
        raise InputError(f"--fix needs GHC {oldest} or later. Choose one with --ghc.")
    return target.project


def profile_and_fix(
    project: Project, settings: ProfileSettings, profiles: Sequence[Benchmark], batches: Batches
) -> None:
    run = batches.measure_batches(*profiles)
    search = partial(_search, project, settings, worth_fixing(memory_of(run).holders))
    batches.measure_batches(Benchmark(FIX, [Variant("search", search)], rounds=1))
    for patch in run.folder.glob(f"raw/*/{PATCH_FILE}"):
        shutil.move(patch, run.folder / PATCH_FILE)


def _search(
    project: Project, settings: ProfileSettings, holders: Sequence[Holder], harness: Harness
) -> Observation:
    places = (file_and_line(step.source) for each in holders for step, _ in steps_of(each))
    program = program_of(project, [place[0] for place in places if place])
    if not (edits := candidates(holders, program)):
        return _observation(builds=1)
    attempts: list[Attempt] = []
    fix, obstacle = None, ""
    try:
        trier = Trier(project, program, settings, harness)
        attempts = trier.attempts
        if found := Searcher(trier.attempt, trier.before, MOST_BUILDS - FIRST_BUILDS).search(edits):
            fix = _confirmed(found, trier, program, harness)
    except UntestableError as error:
        obstacle = str(error)
    return _observation(FIRST_BUILDS + len(attempts), obstacle, attempts, fix)


def _confirmed(found: Found, trier: Trier, program: Program, harness: Harness) -> Fix:
    timings = trier.timings(found.edits)
    before_s, after_s = (
        [each.elapsed_s for each in side] for side in (timings.before, timings.after)
    )
    time = paired_ratio(after_s, before_s)
    texts = {file: each.written for file, each in program.originals.items()}
    patch = unified_diff(texts, apply_edits(found.edits, program.originals).texts)
    (harness.raw / PATCH_FILE).write_bytes(patch)
    in_order = sorted(found.edits, key=lambda each: each.splices)
    return Fix(
        patch=patch.decode(errors="replace"),
        edits="; ".join(map(trier.described, in_order)),
        count=len(found.edits),
        is_minimal=found.is_minimal,
        forces=any(each.sort == "strictness" for each in found.edits),
        before_bytes=trier.before.seen_bytes,
        after_bytes=found.peak.seen_bytes,
        most_after_bytes=found.peak.most_bytes,
        before_rss_bytes=median(each.peak_rss_bytes for each in timings.before),
        after_rss_bytes=median(each.peak_rss_bytes for each in timings.after),
        before_s=median(before_s),
        after_s=median(after_s),
        rounds=time.rounds,
        time_ratio=time.ratio,
        time_low=time.low,
        time_high=time.high,
    )


def _observation(
    builds: int, obstacle: str = "", attempts: Sequence[Attempt] = (), fix: Fix | None = None
) -> Observation:
    tables = {
        "search": [{"builds": builds, "obstacle": obstacle}],
        "attempts": [each.model_dump() for each in attempts],
        "fix": [fix.model_dump()] if fix else [],
    }
    return Observation(
        {}, series={kind: pd.DataFrame(rows) for kind, rows in tables.items() if rows}
    )
