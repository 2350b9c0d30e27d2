"""The benchmarks: each crate's instructions, allocations and wall time, by compiler."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import Field

from labkit.errors import InputError
from labkit.files import file_sha256
from labkit.measure.experiment import Benchmark, Harness, Observation, Variant
from labkit.measure.parameters import option
from labkit.measure.plans import Experiment
from labkit.measure.records import Facts
from labkit.measure.settings import Scale, StudySettings, TimeLimit, time_limit
from labkit.measure.value_types import Items, Maybe, Selection, Text
from labkit.studies.rustc import compiling
from labkit.studies.rustc.compiling import MACRO_SOURCE, Job
from labkit.studies.rustc.crates import (
    DOCS,
    EMPTY,
    MACRO_ALONE,
    OWN,
    REAL,
    TOPICS,
    Crate,
    control_of,
    generated_crates,
)
from labkit.studies.rustc.real_crate import UNICODE_NORMALIZATION
from labkit.studies.rustc.traces import TRACES
from labkit.toolchains.install import install_all
from labkit.toolchains.native import GCC, VALGRIND
from labkit.toolchains.pins import Pin, load_pin
from labkit.toolchains.rustc import Rustc, find_rustc, rustc_pins

BEFORE, AFTER, CURRENT = "1.38.0", "1.41.0", "1.96.0"
INSTRUCTIONS, ALLOCATIONS, TIME = "instructions", "allocations", "time"


@dataclass(frozen=True)
class Sizes:
    """Valgrind takes seconds even to start rustc, so a small scale profiles fewer crates."""

    items: int
    arms: int
    bindings: int
    tokens: tuple[int, ...]
    rounds: int
    counted: tuple[str, ...] | None = None
    under_dhat: tuple[str, ...] = (EMPTY, DOCS)


SIZES: dict[Scale, Sizes] = {
    "smoke": Sizes(50, 50, 20, (500,), 1, (EMPTY, DOCS, control_of(DOCS)), under_dhat=()),
    "quick": Sizes(500, 600, 300, (2000, 4000, 8000), 4),
    "paper": Sizes(
        500,
        2000,
        400,
        (1000, 2000, 4000, 8000, 16000),
        10,
        under_dhat=(EMPTY, MACRO_ALONE, *TOPICS, *map(control_of, TOPICS)),
    ),
}


class RustcSettings(StudySettings):
    """`crate` replaces the generated crates. The first compiler is the baseline."""

    compilers: Maybe[Annotated[Selection[Text], Field(min_length=2, max_length=8)]] = option(
        None, "pinned versions or paths; by default 1.38.0, 1.41.0 and at paper scale 1.96.0"
    )
    crate: Maybe[Text] = option(
        None, "your own lib.rs or main.rs, in place of the generated crates"
    )
    rustc_flags: Items[Text] = option([], "for your own crate, such as --edition=2018")
    time_limit_s: Maybe[TimeLimit] = time_limit(1800)

    @property
    def chosen_compilers(self) -> list[str]:
        return self.compilers or [BEFORE, AFTER, *([CURRENT] if self.scale == "paper" else [])]


class RustcFacts(Facts, frozen=True):
    """By crate: the one whose cost is its `start_up`, and how many `tokens` it appends."""

    compilers: list[str]
    start_up: dict[str, str]
    tokens: dict[str, int]


def benchmark_name(part: str, crate: str) -> str:
    return f"{part}: {crate}"


def pins(settings: RustcSettings) -> list[Pin]:
    tools = [VALGRIND] if settings.crate else [VALGRIND, GCC]
    return [*rustc_pins(settings.chosen_compilers), *map(load_pin, tools)]


def experiment(settings: RustcSettings) -> Experiment:
    path = _own_crate(settings)
    choices, sizes = settings.chosen_compilers, SIZES[settings.scale]
    own = {choice: find_rustc(choice) for choice in choices if not rustc_pins([choice])}
    install_all(pins(settings))
    compilers = [own.get(choice) or find_rustc(choice) for choice in choices]
    files: list[Path] = []
    if path:
        crates = [Crate(EMPTY, ""), Crate(OWN, "")]
        files = [
            file
            for each in compilers
            for file in compiling.files_of(each, path, settings.rustc_flags)
        ]
    else:
        crates = generated_crates(sizes.items, sizes.arms, sizes.bindings, sizes.tokens)
        crates.append(Crate(REAL, ""))

    def job(rustc: Rustc, crate: Crate) -> Job:
        if crate.name == OWN:
            return Job(rustc, crate, settings.rustc_flags, path)
        if crate.name == REAL:
            return compiling.real_job(rustc, crate)
        macro = (
            ["--extern", f"tokens={compiling.macro_library(rustc)}"] if crate.needs_macro else []
        )
        return Job(rustc, crate, macro)

    generated = repr((crates, UNICODE_NORMALIZATION, TRACES, sizes, file_sha256(MACRO_SOURCE)))
    return Experiment(
        benchmarks=[
            benchmark
            for crate in crates
            for benchmark in _benchmarks(
                [job(each, crate) for each in compilers], sizes, bool(path)
            )
        ],
        metrics=compiling.METRICS,
        rounds=settings.rounds or sizes.rounds,
        warmups=0 if settings.scale == "smoke" else 1,
        inputs={"the generated crates": hashlib.sha256(generated.encode()).hexdigest()},
        toolchains={each.label: each.build for each in compilers}
        | {"Valgrind": load_pin(VALGRIND).build},
        watched={str(file): file for file in files},
        facts=RustcFacts(
            compilers=[each.label for each in compilers],
            start_up={crate.name: crate.start_up for crate in crates},
            tokens={crate.name: crate.tokens for crate in crates if crate.tokens},
        ),
    )


def _own_crate(settings: RustcSettings) -> Path | None:
    if settings.crate is None:
        if settings.rustc_flags:
            raise InputError("rustc_flags are for your own crate. Set crate too, or drop them.")
        return None
    path = Path(settings.crate).expanduser().absolute()
    if not path.is_file() or path.suffix != ".rs":
        raise InputError(f"{path} is not a Rust file. Set crate to your crate's lib.rs or main.rs.")
    return path


def _benchmarks(jobs: Sequence[Job], sizes: Sizes, is_own: bool) -> Iterator[Benchmark]:
    crate = jobs[0].crate.name

    def benchmark(part: str, measure: Callable[[Job, Harness], Observation]) -> Benchmark:
        variants = [Variant(job.rustc.label, partial(measure, job)) for job in jobs]
        factors, is_timed = {"part": part, "crate": crate}, part == TIME
        rounds = None if is_timed else 1
        return Benchmark(
            benchmark_name(part, crate), variants, factors, rounds=rounds, warms_up=is_timed
        )

    if is_own or sizes.counted is None or crate in sizes.counted:
        yield benchmark(INSTRUCTIONS, compiling.count_instructions)
    if crate in sizes.under_dhat or (crate == OWN and sizes.under_dhat):
        yield benchmark(ALLOCATIONS, compiling.count_allocations)
    yield benchmark(TIME, compiling.time_it)
