"""The user's own program, with and without -qg, in as many rounds as a pilot says that it takes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from labkit.files import file_sha256
from labkit.formats.rts_summary import read_summary
from labkit.haskell.rts import RTS_METRICS, heap_series, rts_values
from labkit.measure.experiment import Benchmark, Harness, Observation, Variant
from labkit.measure.machine import this_machine
from labkit.measure.metrics import PROCESS_METRICS, Metric, process_values
from labkit.measure.plans import Batches, Search
from labkit.measure.process import TrialError, Usage
from labkit.measure.stats import FEWEST_ROUNDS, rounds_to_decide
from labkit.project.project import Project
from labkit.running.own_program import OwnProgram
from labkit.scratch import Scratch
from labkit.studies.parallel_gc.experiment import (
    HEAP_ROWS_KEPT,
    MOST_ROUNDS,
    SMALLEST_CHANGE,
    ParallelGcFacts,
    ParallelGcSettings,
    benchmark_name,
    caveats_of,
    flag_sets,
)

PILOT, COLLECTIONS = "pilot", "collections"

_THREADED = "threaded"


def own_search(project: Project, settings: ParallelGcSettings) -> Search:
    ghcs = settings.find_compilers(project)
    programs = [
        OwnProgram(project.varied(ghc, project.flags), settings, {_THREADED: ["-threaded"]})
        for ghc in ghcs
    ]
    return Search(
        choose=partial(_measure, programs, settings),
        metrics=PROCESS_METRICS | RTS_METRICS | {COLLECTIONS: Metric("count")},
        rounds=max(settings.rounds or 0, *MOST_ROUNDS.values()),
        warmups=0,  # the pilot does that
        inputs={"the program": project.digest},
        toolchains={ghc.label: ghc.build for ghc in ghcs},
        watched=settings.given_files,
        facts=ParallelGcFacts(sizes={}, own=programs[0].name),
    )


def _measure(
    programs: Sequence[OwnProgram], settings: ParallelGcSettings, batches: Batches
) -> None:
    cores = this_machine().usable_cores
    before, after = flag_sets(cores)[:2]
    for program in programs:
        ghc = program.project.ghc
        name = benchmark_name(program.name, ghc.label)
        variants = [
            Variant(flags, partial(_time, program, flags), caveats_of(ghc, flags, cores))
            for flags in (before, after)
        ]
        factors = {"workload": program.name, "compiler": ghc.label}
        timed = Benchmark(name, variants, factors, answer_group=name)
        rounds = settings.rounds or MOST_ROUNDS[settings.scale]
        if not settings.rounds and rounds > FEWEST_ROUNDS:
            pilot = replace(timed, name=f"{PILOT}: {name}", rounds=FEWEST_ROUNDS)
            seen = batches.measure_batches(pilot).compare(pilot.name, after, "total elapsed")
            rounds = rounds_to_decide(seen, SMALLEST_CHANGE, most=rounds)
        logged = [Variant(flags, partial(_log_heap, program, flags)) for flags in (before, after)]
        batches.measure_batches(
            replace(timed, rounds=rounds),
            replace(timed, name=f"GC log: {name}", variants=logged, rounds=1),
        )


def _time(program: OwnProgram, flags: str, harness: Harness) -> Observation:
    usage, answer, statistics = _execute(program, flags, "-s", harness)
    summary = read_summary(statistics)
    values = process_values(usage) | rts_values(summary)
    if "collections" in summary:
        values[COLLECTIONS] = summary["collections"]
    return Observation(values, answer, exit_status=usage.exit_status)


def _log_heap(program: OwnProgram, flags: str, harness: Harness) -> Observation:
    usage, answer, statistics = _execute(program, flags, "-S", harness)
    series = {"heap": heap_series(statistics, HEAP_ROWS_KEPT)}
    return Observation({}, answer, series, usage.exit_status)


def _execute(
    program: OwnProgram, flags: str, statistics_flag: str, harness: Harness
) -> tuple[Usage, str, str]:
    with Scratch() as scratch:
        stdout, statistics = scratch / "stdout", scratch / "statistics"
        # -qg0 undoes a -qg that the program was linked with.
        rts = ["-qg0", *flags.split(), f"{statistics_flag}{statistics}"]
        usage = program.run(_THREADED, rts, harness, stdout=stdout)
        # Its first line holds paths of this machine.
        text = statistics.read_text("utf-8", "replace").partition("\n")[2]
        answer = file_sha256(stdout)[:16]
    if "Total" not in text:
        raise TrialError("it left no statistics. Let main return, and leave -s out of arguments")
    return usage, answer, text
