"""The benchmarks: lists of several lengths, the real program's work, and V8's own evidence."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, get_args

import pandas as pd
from pydantic import Field

from labkit.errors import InputError
from labkit.files import folder_sha256
from labkit.measure.experiment import Benchmark, Harness, Observation, Variant
from labkit.measure.metrics import Metric
from labkit.measure.parameters import option
from labkit.measure.plans import Archive, Experiment
from labkit.measure.process import TrialError
from labkit.measure.records import Facts
from labkit.measure.settings import Scale, StudySettings, TimeLimit, time_limit
from labkit.measure.value_types import Maybe, Selection, Text, Whole
from labkit.studies.elm.bundles import PACKAGE, read_script, real_program, with_list_benchmarks
from labkit.studies.elm.elm_modules import elm_module
from labkit.studies.elm.engines import ENGINES, SCRIPTS, Engine, EngineName, Job, run_job
from labkit.studies.elm.rewrites import ORIGINAL, STUDY_VARIANTS, VARIANTS, rewrite_source
from labkit.studies.elm.v8_log import optimised_code, with_named_functions
from labkit.toolchains.install import install_all
from labkit.toolchains.pins import Pin

THROUGHPUT = "throughput"
METRICS = {
    THROUGHPUT: Metric("ops/s"),
    "optimised body size": Metric("bytes", exact=True),
    "optimised instruction size": Metric("bytes", exact=True),
    "inlined functions": Metric("count", exact=True),
    "call stubs": Metric("count", exact=True),
}
LIST_BENCHMARKS = ("foldl", "map")
REAL_PROGRAM, OWN_PROGRAM = "real program", "your program"

# The study gives no length. This one carries the verdicts, and was chosen before measuring.
JUDGED_LENGTH = 1000
# Each function whose code is looked at: its name in V8's log, and the benchmark that runs it.
V8_FUNCTIONS = {
    "foldl": ("List.foldl", "foldl"),
    "map's caller": ("labkit.map", "map"),
    "foldrHelper": ("List.foldrHelper", "map"),
}
_V8_FLAGS = ("--no-concurrent-recompilation", "--print-opt-code", "--no-use-osr")
_V8_CALLS = 30_000


@dataclass(frozen=True)
class Sizes:
    """`lengths` carry no verdict, and have `sweep_rounds`. A whole program has far more code to
    compile, so its times are `program_factor` times longer."""

    lengths: tuple[int, ...]
    warm_up_ms: int
    measure_ms: int
    rounds: int
    sweep_rounds: int
    program_factor: int = 4


SIZES: dict[Scale, Sizes] = {
    "smoke": Sizes((), 2, 2, rounds=1, sweep_rounds=1),
    "quick": Sizes((10,), 80, 100, rounds=4, sweep_rounds=3),
    "paper": Sizes((10, 100_000), 150, 200, rounds=6, sweep_rounds=4),
}


class ElmSettings(StudySettings):
    """`bundle` replaces the study's workloads, and is measured if it has a `driver`."""

    engines: Selection[EngineName] = option(list(get_args(EngineName)), "any of these four")
    lengths: Maybe[Selection[Annotated[Whole, Field(ge=1, le=1_000_000)]]] = option(
        None, "of the lists, besides 1000; by default by scale"
    )
    bundle: Maybe[Text] = option(None, "your own compiled Elm, to rewrite into the run folder")
    driver: Maybe[Text] = option(
        None, "a script with function run(Elm, settle), to measure your bundle with"
    )
    time_limit_s: Maybe[TimeLimit] = time_limit(120)


class ElmFacts(Facts, frozen=True):
    """`browsers` gives, for each engine, the browser in the study that has its family."""

    program: str
    browsers: dict[str, str]
    rewrites: dict[str, dict[str, int]]


def benchmark_name(workload: str, engine: str, length: int | None = None) -> str:
    return f"{workload}{f' of {length}' if length else ''}, {engine}"


def code_benchmark_name(function: str, engine: str) -> str:
    return f"optimised code: {function}, {engine}"


def _engines(settings: ElmSettings) -> list[Engine]:
    is_measured = settings.driver or not settings.bundle
    return [ENGINES[name] for name in settings.engines] if is_measured else []


def pins(settings: ElmSettings) -> list[Pin]:
    return [engine.pin for engine in _engines(settings)]


def experiment(settings: ElmSettings) -> Experiment | Archive:
    if settings.driver and not settings.bundle:
        raise InputError("A driver is for your own program. Set bundle too.")
    driver = read_script(settings.driver) if settings.driver else b""
    bundle = read_script(settings.bundle) if settings.bundle else None
    source = with_list_benchmarks(real_program()) if bundle is None else bundle
    name = settings.bundle or PACKAGE.name
    rewritten = {variant: rewrite_source(source, variant, name) for variant in VARIANTS}
    programs = {variant: each.source for variant, each in rewritten.items()}
    install_all(pins(settings))

    sizes = SIZES[settings.scale]
    benchmarks: list[Benchmark] = []
    for engine in _engines(settings):
        if bundle is None:
            benchmarks += _study_benchmarks(engine, programs, settings)
        else:
            benchmarks.append(timed(OWN_PROGRAM, engine, programs, whole_job(driver, None, sizes)))
    digests = (hashlib.sha256(program).hexdigest()[:16] for program in programs.values())
    rewriting = Archive(
        inputs={
            "the program or its rewrites": " ".join(digests),
            "the driver": hashlib.sha256(driver).hexdigest(),
            "the harness": f"{folder_sha256(SCRIPTS)} {sizes}",
        },
        toolchains={engine.label: engine.pin.build for engine in _engines(settings)},
        facts=ElmFacts(
            program=Path(name).name if bundle is not None else f"{name} {PACKAGE.version}",
            browsers={engine.label: engine.browser for engine in _engines(settings)},
            rewrites={k: v.counts | {"bytes": len(v.source)} for k, v in rewritten.items()},
        ),
        products={
            f"rewritten/{variant}.js": program
            for variant, program in programs.items()
            if bundle is not None and variant != ORIGINAL
        },
    )
    if not benchmarks:
        return rewriting
    rounds = settings.rounds or sizes.rounds
    # Each trial warms up its own process.
    return Experiment(benchmarks, METRICS, rounds, warmups=0, **vars(rewriting))


def whole_job(driver: bytes, given: object, sizes: Sizes) -> Job:
    factor = sizes.program_factor
    return Job(b"", driver, given, factor * sizes.warm_up_ms, factor * sizes.measure_ms)


def real_job(seed: int, sizes: Sizes) -> Job:
    modules = [elm_module(seed + number, declarations=6) for number in range(2)]
    return whole_job((SCRIPTS / "program_driver.js").read_bytes(), modules, sizes)


def list_job(benchmark: str, length: int, seed: int, sizes: Sizes) -> Job:
    given = {"benchmark": benchmark, "length": length, "seed": seed % 1000}
    driver = (SCRIPTS / "list_driver.js").read_bytes()
    return Job(b"", driver, given, sizes.warm_up_ms, sizes.measure_ms)


def _study_benchmarks(
    engine: Engine, programs: Mapping[str, bytes], settings: ElmSettings
) -> Iterator[Benchmark]:
    sizes = SIZES[settings.scale]
    for name in LIST_BENCHMARKS:
        for length in sorted({JUDGED_LENGTH, *(settings.lengths or sizes.lengths)}):
            job = list_job(name, length, settings.seed, sizes)
            rounds = None if length == JUDGED_LENGTH or settings.rounds else sizes.sweep_rounds
            yield replace(timed(name, engine, programs, job, length), rounds=rounds)
    yield timed(REAL_PROGRAM, engine, programs, real_job(settings.seed, sizes))
    if engine.browser == "Chrome":
        yield from _code_benchmarks(engine, programs, settings)


def _code_benchmarks(
    engine: Engine, programs: Mapping[str, bytes], settings: ElmSettings
) -> Iterator[Benchmark]:
    named = {variant: with_named_functions(programs[variant]) for variant in STUDY_VARIANTS}
    for function, (logged_as, benchmark) in V8_FUNCTIONS.items():
        job = list_job(benchmark, JUDGED_LENGTH, settings.seed, SIZES[settings.scale])
        job = replace(job, calls=_V8_CALLS)
        variants = [
            Variant(variant, partial(_read_code, engine, replace(job, program=program), logged_as))
            for variant, program in named.items()
        ]
        factors = {"workload": function, "engine": engine.label}
        yield Benchmark(code_benchmark_name(function, engine.label), variants, factors, rounds=1)


def timed(
    workload: str,
    engine: Engine,
    programs: Mapping[str, bytes],
    job: Job,
    length: int | None = None,
) -> Benchmark:
    variants = [
        Variant(variant, partial(_time, engine, replace(job, program=program)))
        for variant, program in programs.items()
    ]
    factors: dict[str, str | float] = {"workload": workload, "engine": engine.label}
    # Engines may round a user's floats differently, so only our own answers must agree across them.
    group = None if workload == OWN_PROGRAM else f"{workload} {length}"
    factors |= {"length": length} if length else {}
    return Benchmark(benchmark_name(workload, engine.label, length), variants, factors, group)


def _time(engine: Engine, job: Job, harness: Harness) -> Observation:
    result = run_job(engine, job, harness)
    return Observation({THROUGHPUT: result.calls_per_s}, result.answer)


def _read_code(engine: Engine, job: Job, function: str, harness: Harness) -> Observation:
    result = run_job(engine, job, harness, _V8_FLAGS)
    if "--- Optimized code ---" not in result.output:
        raise TrialError("V8 printed no optimised code")
    (harness.raw / "optimised.log").write_text(result.output, "utf-8")
    code = optimised_code(result.output, function)
    if code is None:
        return Observation({}, result.answer)
    series = {"inlined": pd.DataFrame({"function": code.inlined})} if code.inlined else {}
    return Observation(code.figures, result.answer, series)
