"""The benchmarks: timings, memory by range, the premise, a sweep of the share, and the probes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from labkit.files import folder_sha256
from labkit.measure.experiment import Benchmark, Harness, Observation, Variant
from labkit.measure.plans import Experiment
from labkit.studies.interning import trials
from labkit.studies.interning.facts import InterningFacts
from labkit.studies.interning.points import census_edges
from labkit.studies.interning.programs import Program
from labkit.studies.interning.settings import SIZES, InterningSettings
from labkit.studies.interning.workload import (
    CONTROL_TYPES,
    NAMED_TYPES,
    Workload,
    build_workloads,
    check_flags,
    profiled_program,
    values_workload,
)
from labkit.studies.interning.wrapper import (
    CENSUS,
    IGNORE_TAG,
    PER_CONSTRUCTOR,
    POLICIES,
    RUNTIME_RANGE,
    SOURCES,
    STOCK,
    VARIANTS,
    Runtime,
    Sharing,
)
from labkit.toolchains.ghc import find_ghcs

TIMINGS, MEMORY, HEAP_LOG = "timings", "memory", "GC log"
PREMISE, SHARE, SIDE_EFFECTS, REACH = "premise", "share", "side effects", "reach"
PROFILING = "profiling build"

COLLECTORS = {"copying": [], "compacting": ["-c"], "non-moving": ["--nonmoving-gc"]}


def benchmark_name(part: str, compiler: str, *subject: object) -> str:
    return f"{part}: {', '.join(map(str, (*subject, compiler)))}"


def swept_name(policy: str, high: int) -> str:
    return f"{policy} up to {high}"


def large_values(type_name: str) -> str:
    return f"{type_name}, large values"


def experiment(settings: InterningSettings) -> Experiment:
    check_flags(settings)
    project = settings.open_project()
    ghcs = settings.find_compilers(project)
    programs, workloads = build_workloads(ghcs, settings, project)
    smallest = settings.model_copy(update={"scale": "smoke", "low": 0, "high": 255})
    for program in programs:
        trials.require_sharing(values_workload(program, "Word", smallest, share=1))

    benchmarks = [each for workload in workloads for each in _benchmarks(workload, settings)]
    for program in [] if settings.source else programs:
        if "types" in settings.workloads:
            benchmarks += [_premise(program, settings), *_share_sweep(program, settings)]
        benchmarks += _probes(program)
    profiling = find_ghcs(settings.profiling_compilers)
    benchmarks += [_profiling(profiled_program(ghc), smallest) for ghc in profiling]
    sizes = SIZES[settings.scale]
    return Experiment(
        benchmarks=benchmarks,
        metrics=trials.METRICS,
        rounds=settings.rounds or sizes.rounds,
        warmups=0 if settings.scale == "smoke" else 1,
        inputs={
            "the wrapper's source": folder_sha256(SOURCES),
            "the program": " ".join(dict.fromkeys(each.program.digest for each in workloads)),
            "the workloads' size": repr(sizes),
        },
        toolchains={ghc.label: ghc.build for ghc in (*ghcs, *profiling)},
        watched=settings.given_files,
        facts=InterningFacts(
            workloads={workload.name: workload.kind for workload in workloads},
            sizes=sizes,
            capabilities=trials.capabilities(),
        ),
    )


def _benchmark(
    part: str, workload: Workload, variants: Sequence[Variant], **factors: str | float
) -> Benchmark:
    compiler = workload.program.ghc.label
    return Benchmark(
        benchmark_name(part, compiler, workload.name, *factors.values()),
        variants,
        {"part": part, "workload": workload.name, "compiler": compiler, **factors},
        # Two compilers write different object files, and may print a user's values differently.
        answer_group=f"{workload.name}, {compiler}"
        if workload.kind in ("GHC", "own")
        else workload.name,
    )


def _untimed(benchmark: Benchmark) -> Benchmark:
    return replace(benchmark, rounds=1, warms_up=False)


def _timed_variants(
    workload: Workload, runtime: Runtime, settings: InterningSettings
) -> list[Variant]:
    return [
        Variant(
            name,
            partial(trials.timings, workload, runtime, Sharing(name, settings.low, settings.high)),
        )
        for name in VARIANTS
    ]


def _benchmarks(workload: Workload, settings: InterningSettings) -> Iterator[Benchmark]:
    is_cut_short = workload.kind == "GHC" and settings.rounds is None
    for runtime in workload.runtimes:
        variants = _timed_variants(workload, runtime, settings)
        timed = _benchmark(TIMINGS, workload, variants, runtime=runtime)
        yield replace(timed, rounds=SIZES[settings.scale].ghc_rounds) if is_cut_short else timed
    yield _untimed(_benchmark(MEMORY, workload, _memory_variants(workload, settings)))
    if workload.kind in ("programs", "own"):
        logged = [
            Variant(
                name, partial(trials.heap_log, workload, Sharing(name, settings.low, settings.high))
            )
            for name in VARIANTS
        ]
        yield _untimed(_benchmark(HEAP_LOG, workload, logged))


def _memory_variants(workload: Workload, settings: InterningSettings) -> list[Variant]:
    # A list of one type draws its values from the range, so another range would show nothing new.
    is_swept = workload.kind != "types" and (workload.kind, settings.scale) != ("GHC", "smoke")
    highs = settings.highs if is_swept else [settings.high]
    swept = [Sharing(policy, settings.low, high) for policy in POLICIES for high in highs]

    def measure(name: str, sharing: Sharing) -> Variant:
        keeps_bands = workload.kind != "types" and sharing.high == settings.high
        return Variant(name, partial(trials.memory, workload, sharing, keeps_bands))

    edges = census_edges(settings.low, settings.highs)
    return [
        measure(STOCK, Sharing(STOCK, settings.low, settings.high)),
        Variant(CENSUS, partial(trials.census, workload, edges, swept)),
        *(measure(swept_name(each.variant, each.high), each) for each in swept),
    ]


def _premise(program: Program, settings: InterningSettings) -> Benchmark:
    """The stock runtime alone, on values that it shares if they are Int or Char."""
    low, high = RUNTIME_RANGE
    stock, plain = Sharing(STOCK, low, high), settings.model_copy(update={"low": low, "high": high})

    def measure(type_name: str, share: float, harness: Harness) -> Observation:
        workload = values_workload(program, type_name, plain, share)
        return replace(trials.timings(workload, "serial", stock, harness), answer=None)

    variants = [Variant(name, partial(measure, name, 1)) for name in (*CONTROL_TYPES, *NAMED_TYPES)]
    variants += [Variant(large_values(name), partial(measure, name, 0)) for name in CONTROL_TYPES]
    compiler = program.ghc.label
    return Benchmark(
        benchmark_name(PREMISE, compiler), variants, {"part": PREMISE, "compiler": compiler}
    )


def _share_sweep(program: Program, settings: InterningSettings) -> Iterator[Benchmark]:
    for share in sorted(settings.swept_shares):
        workload = values_workload(program, "Word", settings, share)
        swept = _benchmark(
            SHARE, workload, _timed_variants(workload, "serial", settings), share=share
        )
        yield replace(swept, answer_group=f"Word at a share of {share}")


def _profiling(program: Program, settings: InterningSettings) -> Benchmark:
    words = values_workload(program, "Word", settings, share=1)
    variants = [
        Variant(name, partial(trials.profile_by_type, words, Sharing(name, *RUNTIME_RANGE)))
        for name in (STOCK, *POLICIES)
    ]
    factors = {"part": PROFILING, "compiler": program.ghc.label}
    return _untimed(Benchmark(benchmark_name(PROFILING, program.ghc.label), variants, factors))


def _probes(program: Program) -> list[Benchmark]:
    def probe(
        name: str, argument: int, columns: list[str], ways: dict[str, tuple[str, list[str]]]
    ) -> Benchmark:
        workload = Workload(name, "types", program, [name, str(argument)], ["serial"])
        variants = [
            Variant(
                way,
                partial(trials.probe, workload, Sharing(policy, *RUNTIME_RANGE), flags, columns),
            )
            for way, (policy, flags) in ways.items()
        ]
        factors = {"part": name, "compiler": program.ghc.label}
        return _untimed(Benchmark(benchmark_name(name, program.ghc.label), variants, factors))

    policies: dict[str, tuple[str, list[str]]] = {
        name: (name, []) for name in (STOCK, *POLICIES, IGNORE_TAG)
    }
    collectors = {name: (PER_CONSTRUCTOR, flags) for name, flags in COLLECTORS.items()}
    return [
        probe(SIDE_EFFECTS, 7, ["value", "question", "answer"], policies),
        probe(REACH, 1000, ["case", "collections", "shared_pct"], collectors),
    ]
