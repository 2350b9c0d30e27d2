"""Run a variant's command once, and gather what its programs report."""

import shlex
import shutil
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

from labkit.commands.bench.facts import HELD, SUITE
from labkit.commands.bench.outputs import digest_without
from labkit.commands.bench.stage import Stage
from labkit.files import start_of
from labkit.formats import criterion, tasty_bench
from labkit.formats.any_format import read_any
from labkit.formats.benchmark_rows import SUITE_FORMATS, numbered
from labkit.formats.reading import Reading, UnreadableError
from labkit.lazy import pd
from labkit.measure.counts import padding
from labkit.measure.experiment import ANY_OUTPUT, Harness, Observation
from labkit.measure.process import TrialError, Usage
from labkit.running.residency import ONE_GENERATION, largest_object_bytes, probe_flags
from labkit.toolchains.native import counting_instructions

_SUITE_MARKS = (criterion.PRINTED_MARK, *tasty_bench.PRINTED_MARKS)
# What tasty-bench says, before it measures anything, if two benchmarks share a name.
_NO_CSV = "CSV report cannot proceed"


def measure(stage: Stage, harness: Harness) -> Observation:
    usage, reports = _run(stage, harness, stage.settings.exit_status)
    if (suite := _suite(stage.folder)) is not None:
        # A suite runs for as long as it likes, so its own totals say nothing.
        return Observation({}, ANY_OUTPUT, {SUITE: suite}, usage.exit_status)
    values = {"time": usage.elapsed_s, "cpu": usage.cpu_s, "rss": usage.peak_rss_bytes}
    if allocated := _figures(reports, "allocated_bytes"):
        values["allocated"] = sum(allocated)
        values["residency"] = max(_figures(reports, "max_residency_bytes"))
    output = digest_without(stage.folder / "stdout", stage.folder)
    return Observation(values, output, exit_status=usage.exit_status)


def probe_residency(
    seen_bytes: float, accepted: Collection[int], stage: Stage, harness: Harness
) -> Observation:
    is_logged, flags = harness.round == ONE_GENERATION, probe_flags(harness.round, seen_bytes)
    _, reports = _run(stage, harness, accepted, rts_flags=flags, logs_collections=is_logged)
    sizes, held = (
        _figures(reports, f"{name}_bytes") for name in ("max_residency", "memory_in_use")
    )
    if not sizes or not held:
        return Observation({})
    if is_logged:
        for path in reports:
            command = start_of(path).partition(" Alloc ")[0]  # the log starts with it
            logs = _readings(path.read_bytes())
            sizes += [largest_object_bytes(log, command, seen_bytes) for log in logs]
    return Observation({"residency": round(max(sizes)), HELD: max(held)})


def count_instructions(accepted: Collection[int], stage: Stage, harness: Harness) -> Observation:
    """With no timer, a run that is fifty times slower still does the same work."""
    valgrind = shlex.join(counting_instructions(stage.folder / "reports/instructions-"))
    _, reports = _run(stage, harness, accepted, wrapper=f"{valgrind}$$", rts_flags="-V0")
    counts = _figures([each for each in reports if each.name.startswith("instr")], "instructions")
    return Observation({"instructions": sum(counts)} if counts else {})


def _run(
    stage: Stage,
    harness: Harness,
    accepted: Collection[int],
    *,
    wrapper: str = "",
    rts_flags: str = "",
    logs_collections: bool = False,
) -> tuple[Usage, list[Path]]:
    """Each process of the variant's programs leaves a report of its own."""
    reports, csv = stage.folder / "reports", stage.folder / "suite.csv"
    statistics = "" if wrapper else f"{shlex.quote(f'-t{reports}/')}$$ --machine-readable"
    if logs_collections:
        statistics = f"{shlex.quote(f'-S{reports}/')}$$"
    unlimited = replace(harness, time_limit_s=None)  # a resumed run may have to build first
    install = partial(stage.install, unlimited, wrapper, f"{statistics} {rts_flags}")
    install()
    shutil.rmtree(reports, ignore_errors=True)
    reports.mkdir()
    csv.unlink(missing_ok=True)
    environment = stage.environment() | padding(harness.round)
    run = partial(
        harness.run,
        stage.argv(),
        stdout=stage.folder / "stdout",
        stderr=stage.folder / "stderr",
        cwd=stage.work,
        accepted=accepted,
    )
    try:
        usage = run(env=environment | {"TASTY_CSV": str(csv)})
        refuses_csv = usage.exit_status != 0 and _refuses_csv(stage.folder)
    except TrialError:
        if not (refuses_csv := _refuses_csv(stage.folder)):
            raise
    if refuses_csv:
        install()
        usage = run(env=environment)
    return usage, list(reports.iterdir())


def _refuses_csv(folder: Path) -> bool:
    outputs = (folder / "stdout", folder / "stderr")
    return any(_NO_CSV in start_of(each) for each in outputs if each.exists())


def _readings(content: bytes) -> list[Reading]:
    try:
        return read_any(content)
    except UnreadableError:
        return []


def _figures(reports: Collection[Path], name: str) -> list[float]:
    """None at all if some process left no figure: the sum of the others would be too small."""
    readings = (each for path in reports for each in _readings(path.read_bytes()))
    found = [each.figures[name] for each in readings if name in each.figures]
    return found if len(found) == len(reports) else []


def _suite(folder: Path) -> "pd.DataFrame | None":
    """tasty-bench prints rounded allocations, so those are only taken from its CSV."""
    printed, csv = start_of(folder / "stdout"), folder / "suite.csv"
    tables = []
    if any(mark in printed for mark in _SUITE_MARKS):
        found = [each for each in _readings(printed.encode()) if each.format in SUITE_FORMATS]
        tables = [each.tables["benchmarks"].assign(allocated_bytes=None) for each in found]
    if csv.is_file():
        written = _readings(csv.read_bytes())
        tables[:0] = [each.tables["benchmarks"] for each in written if "benchmarks" in each.tables]
    columns = {"name": "name", "mean_s": "time", "allocated_bytes": "allocated"}
    rows: dict[str, dict[object, object]] = {}
    for table in tables:
        named = table.assign(name=numbered(table["name"].tolist()))
        for row in named[list(columns)].rename(columns=columns).to_dict("records"):
            rows.setdefault(row["name"], dict(row.items()))
    return pd.DataFrame(list(rows.values())) if rows else None
