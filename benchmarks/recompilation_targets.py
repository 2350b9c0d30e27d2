"""Hold the recompilation study's engine to its own targets. The same --out resumes."""

import argparse
import math
from dataclasses import replace
from functools import partial

from labkit.charts.text import plain_table
from labkit.haskell.edits import Edit
from labkit.haskell.generator import ProjectShape
from labkit.lsp import scripts
from labkit.lsp.scripts import MAIN_EDITS
from labkit.lsp.settings import SIZES
from labkit.measure.claims import Claim, claims_table, range_claim
from labkit.measure.experiment import Benchmark, Harness, Observation, Variant
from labkit.measure.plans import Experiment
from labkit.measure.results import Result
from labkit.measure.run import Run
from labkit.measure.settings import Rounds, Settings
from labkit.measure.stats import paired_ratio
from labkit.measure.study import Study
from labkit.studies.recompilation.engine.measuring import METRICS, Session, measure
from labkit.studies.recompilation.engine.strategies import (
    ON_DEMAND_BYTECODE,
    PER_DEFINITION,
    Strategy,
)
from labkit.studies.recompilation.engine.subject import engine_digest, generated_subject
from labkit.studies.recompilation.engine.worker_build import worker_ghc, worker_program

FAST_STRATEGIES = (ON_DEMAND_BYTECODE, PER_DEFINITION)
GROWTH = 10
EDITS_PER_TRIAL = 3


class TargetSettings(Settings):
    modules: int = SIZES["paper"].small_modules
    rounds: Rounds = 5


def _without_answer(session: Session, strategy: Strategy, harness: Harness) -> Observation:
    """Projects of two sizes are compared here, and they answer differently."""
    return replace(measure(session, strategy, harness), answer=None)


def experiment(settings: TargetSettings) -> Experiment:
    program, ghc = worker_program(), worker_ghc()
    shape = ProjectShape(modules=settings.modules, seed=settings.seed)
    small = generated_subject(program, shape)
    large = generated_subject(program, replace(shape, modules=GROWTH * shape.modules))
    times = SIZES["paper"].set_1_repetitions
    set_1 = {
        size: Session(subject, scripts.white_space_script(subject, files, "getDefinition", times))
        for size, subject in (("small", small), ("large", large))
        for files in [scripts.set_1_files(subject)]
    }
    benchmarks = [
        Benchmark(
            f"set 1, {strategy.name}",
            [Variant(size, partial(_without_answer, set_1[size], strategy)) for size in set_1],
        )
        for strategy in FAST_STRATEGIES
    ]
    for edit in MAIN_EDITS:
        session = Session(small, scripts.edit_script(shape, edit, EDITS_PER_TRIAL))
        variants = [Variant(each.name, partial(measure, session, each)) for each in FAST_STRATEGIES]
        benchmarks.append(Benchmark(f"edit: {edit}", variants))
    return Experiment(
        benchmarks,
        METRICS,
        settings.rounds,
        warmups=0,
        inputs={"the engine": engine_digest(), "the projects": small.digest + large.digest},
        toolchains={ghc.label: ghc.build},
    )


def claims(run: Run) -> list[Claim]:
    def at_most(limit: float, what: str, benchmark: str, variant: str, metric: str) -> Claim:
        measured = run.compare(benchmark, variant, metric)
        return range_claim(f"{what}: at most {limit:g}-fold", math.nan, measured, high=limit)

    found = []
    for name in (strategy.name for strategy in FAST_STRATEGIES):
        benchmark = f"set 1, {name}"
        python, total = (run.values(benchmark, "large", m) for m in ("Python cpu", "total time"))
        share = paired_ratio(list(python.values()), list(total.values()))
        found.append(range_claim(f"{name}, Python's share: under 0.1", math.nan, share, high=0.1))
        for metric in ("initial load time", "max residency", "Python RSS"):
            found.append(at_most(12, f"{name}, growth of {metric}", benchmark, "large", metric))
        # These edits affect three modules at either size. Twice is our reading of "does not grow".
        found.append(at_most(2, f"{name}, growth of an edit", benchmark, "large", "time per edit"))
    for edit in MAIN_EDITS:
        what, case = f"per-definition over on-demand, {edit}", (f"edit: {edit}", "per-definition")
        found.append(at_most(1.1, what, *case, "time per edit"))
    return found


def answer(run: Run) -> list[str]:
    benchmark = f"edit: {Edit.UNREACHED_BODY}"
    return [
        f"{strategy.name}, modules rebuilt after an edit to an unreached body: "
        + run.median_text(benchmark, strategy.name, "rebuilds per edit")
        for strategy in FAST_STRATEGIES
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", help="the run folder")
    parser.add_argument("--rounds")
    parser.add_argument(
        "--modules", help=f"of the small project; the large has {GROWTH} times more"
    )
    given = {name: value for name, value in vars(parser.parse_args()).items() if value}
    study = Study(
        "recompilation_targets",
        TargetSettings,
        experiment,
        lambda run: Result(answer=answer(run), claims=claims(run)),
    )
    run = study.run(TargetSettings.parse(given))
    table = claims_table(claims(run)).drop(columns="published").round(3)
    table["verdict"] = table["verdict"].replace({"reproduced": "met", "contradicted": "missed"})
    print(plain_table(table.rename(columns={"claim": "target"})), *answer(run), sep="\n")


if __name__ == "__main__":
    main()
