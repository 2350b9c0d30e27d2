"""The answer in a few sentences."""

from labkit.changes import TIME, format_change
from labkit.measure.results import ChartRow, Result
from labkit.measure.run import Run
from labkit.measure.stats import Comparison, mean_by_round
from labkit.measure.wording import is_gain, is_loss, listed, speed, yes_or_no
from labkit.studies.parallel_gc.claims import (
    ONE_CORE,
    before_and_after_flags,
    main_claims,
    other_claims,
    own_checks,
    own_program,
    published_ratio,
    qg_effect,
    workloads_of,
)
from labkit.studies.parallel_gc.experiment import (
    CLOCKS,
    STUDY_CAPABILITIES,
    lead_workload,
)
from labkit.studies.parallel_gc.planned_rounds import judged_benchmark
from labkit.studies.parallel_gc.public_programs import on_prediction, on_public_programs
from labkit.units import counted

_ELAPSED = "total elapsed"
_NAMES = {
    "compiler": "our sequential test program",
    "allocator": "the short-lived allocator",
    "parallel": "our parallel program",
}


def conclude(run: Run) -> Result:
    cores, workloads = run.manifest.machine.usable_cores, workloads_of(run)
    lead, published = lead_workload(workloads), published_ratio(_ELAPSED)
    gain = format_change(published, TIME)
    study = f"The post, on {STUDY_CAPABILITIES} cores, found its own compiler {gain}."
    answer = [f"Cannot tell: {ONE_CORE}.", study]
    details = [_in_full(run, workload) for workload in workloads if cores > 1]
    if own := own_program(run):
        answer = [_opening(run, own), *details] if cores > 1 else answer[:1]
        return Result(answer=answer, claims=own_checks(run, own))
    if cores > 1:
        answer = [_opening(run, lead), study, on_public_programs()]
        if "parallel" in workloads and lead != "parallel":
            answer.append(
                f"With -qg, {_NAMES['parallel']} is {_on_each_compiler(run, 'parallel')}."
            )
    main = main_claims(run)
    row = ChartRow(change="Parallel GC off (-qg)", published=published, measured=_mean(run, lead))
    return Result(
        answer=answer,
        details=[*details, on_prediction()],
        chart_row=row if lead == "compiler" and cores > 1 else None,
        claims=[*main, *other_claims(run)],
        headlines=main,
    )


def _name(run: Run, workload: str) -> str:
    return own_program(run) or _NAMES[workload]


def _effects(run: Run, workload: str) -> dict[str, Comparison]:
    return {ghc: qg_effect(run, workload, ghc, _ELAPSED) for ghc in run.manifest.toolchains}


def _opening(run: Run, workload: str) -> str:
    """Of several compilers, the one that gains least gives the figure."""
    effects, name = _effects(run, workload), _name(run, workload)
    cores, word = counted(run.manifest.machine.usable_cores, "core"), yes_or_no([*effects.values()])
    change = f"on {cores}, turning off parallel GC (-qg)"
    if word == "Cannot tell":
        return f"{word}: there are too few good rounds to say what -qg does to {name}."
    if word == "Partly":
        gained = listed([ghc for ghc, found in effects.items() if is_gain(found)])
        mean = _mean(run, workload)
        size = f"{mean.estimate} on average, but " if is_gain(mean) else ""
        return f"{word}: {change} makes {name} {size}clearly faster only with {gained}."
    if word == "Not clearly":
        return f"Not on {cores}: turning off parallel GC (-qg) made no clear difference to {name}."
    clear = [found for found in effects.values() if is_gain(found) or is_loss(found)]
    return f"{word}: {change} makes {name} {max(clear, key=lambda each: each.ratio).estimate}."


def _mean(run: Run, workload: str) -> Comparison:
    before, after = before_and_after_flags(run)
    names = [judged_benchmark(run, workload, compiler) for compiler in run.manifest.toolchains]
    pairs = [(run.values(n, after, _ELAPSED), run.values(n, before, _ELAPSED)) for n in names]
    return mean_by_round(pairs).of(TIME)


def _on_each_compiler(run: Run, workload: str) -> str:
    return listed([f"{speed(found)} on {ghc}" for ghc, found in _effects(run, workload).items()])


def _in_full(run: Run, workload: str) -> str:
    said = []
    for compiler in run.manifest.toolchains:
        elapsed, cpu = (speed(qg_effect(run, workload, compiler, metric)) for metric in CLOCKS)
        said.append(f"With -qg on {compiler}, {_name(run, workload)} is {elapsed}.")
        said.append(f"By CPU time it is {cpu}.")
    return " ".join(said)
