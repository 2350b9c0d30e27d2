"""The edits, the compilers, and labkit's own worker beside them."""

from functools import partial

from labkit.files import folder_sha256
from labkit.haskell.edits import Edit
from labkit.haskell.generator import GeneratedProject, ProjectShape
from labkit.haskell.heights import deep_middle_and_top
from labkit.haskell.splice_plugin.library import SOURCES, plugin_flags
from labkit.haskell.start_up import START_UP_FLAGS
from labkit.lsp import scripts
from labkit.lsp.settings import SIZES, GeneratedProjectSettings
from labkit.measure.experiment import Benchmark, Harness, Observation, Variant
from labkit.measure.plans import Experiment
from labkit.measure.records import Facts
from labkit.studies.recompilation.engine.cache import digest
from labkit.studies.recompilation.engine.measuring import Session, measure
from labkit.studies.recompilation.engine.strategies import AVOID_RECOMPILE, BASELINE, Strategy
from labkit.studies.recompilation.engine.subject import Subject, engine_digest, generated_subject
from labkit.studies.recompilation.engine.worker_build import GHC_VERSION, worker_program
from labkit.studies.recompilation.stock_ghc.building import (
    METRICS,
    OBJECT_CODE,
    REBUILDS,
    Case,
    first_check,
    rebuild,
)
from labkit.toolchains.ghc import Ghc, find_ghcs

VERSIONS = (GHC_VERSION, "9.2.8", "9.12.1")
WORKERS_GHC, OLD, NEW = (f"GHC {version}" for version in VERSIONS)
WITH_PLUGIN = "with the splice plugin"
HEIGHTS = ("deep", "two-thirds up", "near the top")
UNUSED_BODY = "function body, in a module that no splice uses"
START_UP = "start-up"
SPLICE_CODE = "code for splices"
BYTECODE, OBJECTS = "bytecode", "object code"

# Either way, GHC makes code only for what splices import.
_SPLICE_CODE_FLAGS = {
    BYTECODE: ("-fno-code", "-fprefer-byte-code"),
    OBJECTS: ("-fno-code", "-dynamic"),
}
_TIMED_KINDS = (UNUSED_BODY, Edit.UNREACHED_BODY, Edit.BODY, Edit.HELPER, Edit.EXPORT)


class BuiltProject(Facts, frozen=True):
    shape: ProjectShape
    splicing: list[str]


class StockFacts(Facts, frozen=True):
    project: BuiltProject
    small_project: BuiltProject
    splicing_above_deep: int


def height_benchmark(height: str) -> str:
    return f"white space, {height}"


def kinds_of_edit(shape: ProjectShape) -> dict[str, Case]:
    """The recompilation notebook's, after the one that the study's rule is for."""
    project = GeneratedProject(shape)
    graph, splicing, helpers = project.graph, project.splicing, set(project.helpers)
    unused = sorted(project.plans.keys() - helpers - graph.below(helpers))
    module = max(unused, key=lambda name: len(graph.above([name]) & splicing), default=None)
    cases = {UNUSED_BODY: Case(shape, module, Edit.BODY)} if module else {}
    return cases | {
        str(e): Case(shape, scripts.edited_module(project, e), e) for e in scripts.MAIN_EDITS
    }


def worker_rebuild(
    subject: Subject, strategy: Strategy, case: Case, harness: Harness
) -> Observation:
    script = scripts.edit_script(case.shape, case.edit, 1, case.module)
    rebuilds = measure(Session(subject, script), strategy, harness).series["rebuilds"]
    rebuilds = rebuilds[rebuilds["phase"] == "edits"].drop_duplicates("module")
    reasons = (rebuilds["cause"] + ": " + rebuilds["detail"]).str.removesuffix(": ")
    table = rebuilds[["module"]].assign(reason=reasons)
    return Observation({REBUILDS: len(table)}, series={"rebuilt": table})


def experiment(settings: GeneratedProjectSettings) -> Experiment:
    workers_ghc, old, new = ghcs = find_ghcs(VERSIONS)
    main, small = (GeneratedProject(settings.shape(small=each)) for each in (False, True))
    subject = generated_subject(worker_program(), small.shape)
    is_smoke = settings.scale == "smoke"

    def stock(ghc: Ghc, case: Case) -> Variant:
        return Variant(ghc.label, partial(rebuild, ghc, OBJECT_CODE, case))

    with_plugin = [*OBJECT_CODE, *plugin_flags(new)]

    def timed(case: Case) -> list[Variant]:
        ours = Variant(WITH_PLUGIN, partial(rebuild, new, with_plugin, case))
        return [stock(old, case), stock(new, case), ours]

    def described(part: str, edit: str, case: Case) -> dict[str, str | float]:
        return {"part": part, "edit": edit, "module": case.module}

    files = deep_middle_and_top(main.graph, main.splicing)
    cases = [Case(main.shape, module, Edit.WHITE_SPACE) for module in files]
    benchmarks = [
        Benchmark(height_benchmark(h), timed(c), described("height", h, c))
        for h, c in list(zip(HEIGHTS, cases, strict=True))[: 1 if is_smoke else None]
    ]
    starts = [Variant(n, partial(rebuild, new, f, cases[-1])) for n, f in START_UP_FLAGS.items()]
    benchmarks.append(Benchmark(START_UP, starts, described(START_UP, HEIGHTS[-1], cases[-1])))
    checks = [
        Variant(name, partial(first_check, new, flags, small.shape))
        for name, flags in _SPLICE_CODE_FLAGS.items()
    ]
    benchmarks.append(Benchmark(SPLICE_CODE, checks, {"part": SPLICE_CODE}))
    kinds = dict(list(kinds_of_edit(small.shape).items())[: 1 if is_smoke else None])
    for kind, case in kinds.items():
        if kind in _TIMED_KINDS:
            factors = described("kind", kind, case)
            benchmarks.append(Benchmark(f"edit: {kind}", timed(case), factors))
        variants = [stock(workers_ghc, case), stock(new, case)]
        variants += [
            Variant(strategy.name, partial(worker_rebuild, subject, strategy, case))
            for strategy in (BASELINE, AVOID_RECOMPILE)
        ]
        factors = described("check", kind, case)
        benchmarks.append(Benchmark(f"check: {kind}", variants, factors, rounds=1, warms_up=False))
    return Experiment(
        benchmarks,
        METRICS,
        rounds=settings.rounds or SIZES[settings.scale].rounds,
        warmups=0,  # each trial is a new process, on files that were just copied
        inputs={
            "the projects": main.digest() + small.digest(),
            "the splice plugin": folder_sha256(SOURCES),
            "the worker": digest(f"{engine_digest()} {subject.program.identity}".encode()),
        },
        toolchains={ghc.label: ghc.build for ghc in ghcs},
        facts=StockFacts(
            project=BuiltProject(shape=main.shape, splicing=sorted(main.splicing)),
            small_project=BuiltProject(shape=small.shape, splicing=sorted(small.splicing)),
            splicing_above_deep=len(main.graph.above(files[:1]) & main.splicing),
        ),
    )
