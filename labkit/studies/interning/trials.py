"""The ways to run a workload once."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from labkit.errors import InputError
from labkit.files import file_sha256, folder_sha256
from labkit.formats.heap_profile import read_heap_profile
from labkit.formats.rts_summary import read_summary
from labkit.haskell.rts import RTS_METRICS, heap_series, rts_values
from labkit.measure.experiment import Harness, Observation
from labkit.measure.machine import this_machine
from labkit.measure.metrics import PROCESS_METRICS, Metric, process_values
from labkit.measure.process import Launcher, TrialError, Usage
from labkit.scratch import Scratch
from labkit.studies.interning.points import (
    Point,
    census_frame,
    fullest,
    predicted_saving_bytes,
    read_points,
    short_name,
)
from labkit.studies.interning.programs import UsersProgram
from labkit.studies.interning.workload import Workload
from labkit.studies.interning.wrapper import (
    CENSUS,
    INT_TABLE,
    RUNTIME_RANGE,
    STOCK,
    Build,
    Runtime,
    Sharing,
)
from labkit.toolchains.ghc import ghc_environment

_FROM_RTS = ("max residency", "copied", "GC elapsed")
METRICS = {
    "live bytes": Metric("bytes", exact=True),
    "table bytes": Metric("bytes", exact=True),
    "profiled bytes": Metric("bytes", exact=True),
    "evacuate calls": Metric("count", exact=True),
    "closures copied": Metric("count", exact=True),
    **{name: RTS_METRICS[name] for name in _FROM_RTS},
    **PROCESS_METRICS,
}

_HEAP_ROWS_KEPT = 120
_BANDS_KEPT = 12
# points.c takes the samples of a heap profile, so the runtime's timer must take none. Without
# timed context switches, collections fall at the same places in every variant.
_SAMPLING_FLAGS = ("-i1000000", "-C0")


@dataclass(frozen=True)
class _Outcome:
    usage: Usage
    answer: str
    output: str
    statistics: str
    points: str
    profile: str

    def observed(self, values: Mapping[str, float], **series: pd.DataFrame) -> Observation:
        return Observation(values, self.answer, series, self.usage.exit_status)


def capabilities() -> int:
    return min(2, this_machine().usable_cores)


def timings(
    workload: Workload, runtime: Runtime, sharing: Sharing, harness: Harness
) -> Observation:
    outcome = _execute(workload, runtime, sharing, harness)
    counted = rts_values(read_summary(outcome.statistics))
    values = process_values(outcome.usage) | {name: counted[name] for name in _FROM_RTS}
    if workload.kind != "own":  # which has fixed points only when they are forced on it
        values["live bytes"] = fullest(read_points(outcome.points)).live_bytes
    return outcome.observed(values)


def memory(
    workload: Workload, sharing: Sharing, keeps_bands: bool, harness: Harness
) -> Observation:
    outcome = _at_fixed_points(workload, sharing, harness, {})
    point = fullest(read_points(outcome.points))
    series = {"bands": _bands(outcome.profile, point)} if keeps_bands else {}
    values = {"live bytes": point.live_bytes, "table bytes": point.table_bytes}
    return outcome.observed(values, **series)


def profile_by_type(workload: Workload, sharing: Sharing, harness: Harness) -> Observation:
    """For a list of one type in a profiling build: the bytes that `-hy` gives to that type."""
    outcome = _at_fixed_points(workload, sharing, harness, {}, "-hy")
    point = fullest(read_points(outcome.points))
    sizes = _band_sizes(outcome.profile, point)
    if sizes.empty:
        raise TrialError("its heap profile has no sample at the fullest point")
    values = {"live bytes": point.live_bytes, "profiled bytes": int(sizes.get(workload.name, 0))}
    return outcome.observed(values)


def census(
    workload: Workload, edges: Sequence[int], predicted: Sequence[Sharing], harness: Harness
) -> Observation:
    environment = {"LABKIT_CENSUS_EDGES": " ".join(map(str, edges))}
    outcome = _at_fixed_points(workload, Sharing(CENSUS, *RUNTIME_RANGE), harness, environment)
    points = read_points(outcome.points, edges)
    rows = [(each.variant, each.high, predicted_saving_bytes(points, each)) for each in predicted]
    series = {
        "census": census_frame(fullest(points)),
        "prediction": pd.DataFrame(rows, columns=["policy", "high", "predicted_bytes"]),
    }
    values = {"evacuate calls": points[-1].visits, "closures copied": points[-1].copies}
    return outcome.observed(values, **series)


def heap_log(workload: Workload, sharing: Sharing, harness: Harness) -> Observation:
    outcome = _execute(workload, "serial", sharing, harness, statistics_flag="-S")
    heap = heap_series(outcome.statistics, _HEAP_ROWS_KEPT)
    return outcome.observed({}, heap=heap)


def probe(
    workload: Workload, sharing: Sharing, flags: Sequence[str], columns: list[str], harness: Harness
) -> Observation:
    """For a workload that prints a table of what it saw, which is meant to differ by variant."""
    outcome = _execute(workload, "serial", sharing, harness, flags)
    table = pd.read_csv(io.StringIO(outcome.output), sep="\t", names=columns)
    return Observation({}, series={workload.name.replace(" ", "_"): table})


def require_sharing(words: Workload) -> None:
    """Refuse a compiler whose collector never reaches the wrapper: that is not "no effect"."""
    with Launcher() as launcher, Scratch() as raw:
        harness = Harness(launcher, raw, round=0, time_limit_s=None)
        for runtime in words.runtimes:
            stock, shared = (
                timings(words, runtime, Sharing(name, *RUNTIME_RANGE), harness).values["live bytes"]
                for name in (STOCK, INT_TABLE)
            )
            if shared > 0.9 * stock:  # two fifths of this heap can be shared
                raise InputError(
                    f"The {runtime} collector of {words.program.ghc.label} does not call the "
                    "wrapper, so nothing would be shared. Use a compiler with a stock runtime."
                )


def _band_sizes(profile: str, point: Point) -> "pd.Series[int]":
    samples = read_heap_profile(profile)
    sample = samples[samples["mut_cpu_s"] == point.collection]
    return sample.groupby(sample["band"].map(short_name))["live_bytes"].sum()


def _bands(profile: str, point: Point) -> pd.DataFrame:
    sizes = _band_sizes(profile, point)
    largest = sizes.nlargest(_BANDS_KEPT)
    largest["other"] = sizes.sum() - largest.sum()
    return largest.reset_index()


def _at_fixed_points(
    workload: Workload,
    sharing: Sharing,
    harness: Harness,
    environment: Mapping[str, str],
    breakdown: str = "-hT",
) -> _Outcome:
    forcing = {"LABKIT_FORCE_POINTS": "1"} if workload.kind == "own" else {}
    flags = [breakdown, *_SAMPLING_FLAGS]
    outcome = _execute(workload, "serial", sharing, harness, flags, {**environment, **forcing})
    if not outcome.points:
        raise TrialError("it ended without a major collection, so its live heap is unknown")
    return outcome


def _execute(
    workload: Workload,
    runtime: Runtime,
    sharing: Sharing,
    harness: Harness,
    flags: Sequence[str] = (),
    environment: Mapping[str, str] | None = None,
    *,
    statistics_flag: str = "-s",
) -> _Outcome:
    program, build = workload.program, Build(runtime, sharing.wrapper)
    with Scratch() as scratch:
        stdout, statistics, points = (scratch / name for name in ("stdout", "rts", "points"))
        if workload.project:
            workload.project.write(scratch)
        rts = [*flags, f"{statistics_flag}{statistics}"]
        rts += [f"-N{capabilities()}"] if runtime == "threaded" else []
        variables = sharing.environment | {"LABKIT_POINTS": str(points), **(environment or {})}
        if isinstance(program, UsersProgram):
            rts += ["-N1"] if runtime == "serial" and program.is_always_threaded else []
            usage = program.linked.run(build.name, rts, harness, stdout=stdout, variables=variables)
        else:
            argv: list[str | Path] = [program.executable(build), "+RTS", *rts, "-RTS"]
            argv += workload.arguments
            usage = harness.run(argv, stdout=stdout, env=ghc_environment() | variables, cwd=scratch)
        profile = scratch / "points.hp"
        answer = folder_sha256(scratch / "out") if workload.project else file_sha256(stdout)
        outcome = _Outcome(
            usage,
            answer=answer[:16],
            output="" if workload.kind == "own" else stdout.read_text("utf-8"),
            # Their first lines hold paths of this machine.
            statistics=statistics.read_text("utf-8", "replace").partition("\n")[2],
            points=points.read_text("utf-8"),
            profile=profile.read_text("utf-8", "replace").partition("\n")[2]
            if _SAMPLING_FLAGS[0] in flags
            else "",
        )
    if "Total" not in outcome.statistics:
        raise TrialError("it left no statistics. Let main return, and leave -s out of arguments")
    kept = {"rts.txt": outcome.statistics, "points.tsv": outcome.points, "heap.hp": outcome.profile}
    for file, text in kept.items():
        if text:
            (harness.raw / file).write_text(text, "utf-8")
    return outcome
