"""What the study says, what a run makes of it, and that in a few sentences."""

from labkit.measure.claims import Claim, direction_claim, not_testable, ratio_claim
from labkit.measure.published import load_published
from labkit.measure.run import Run
from labkit.measure.stats import Comparison
from labkit.studies.parallel_gc.experiment import STUDY_CAPABILITIES, benchmark_name
from labkit.units import counted, format_number

PUBLISHED_BEFORE, PUBLISHED_AFTER = "-N4", "-N4 -qg"
CLOCKS = {"total elapsed": "elapsed time", "total cpu": "CPU time"}

_ONE_CORE = "with one usable core there is no parallel collection to turn off"


def published_figures(variant: str) -> dict[str, float]:
    table = load_published("parallel_gc")
    table = table[table["variant"] == variant]
    return dict(zip(table["metric"], table["value"], strict=True))


def published_ratio(metric: str) -> float:
    return published_figures(PUBLISHED_AFTER)[metric] / published_figures(PUBLISHED_BEFORE)[metric]


def before_and_after_flags(run: Run) -> tuple[str, str]:
    cores = run.manifest.machine.usable_cores
    return f"-N{cores}", f"-N{cores} -qg"


def qg_effect(run: Run, workload: str, compiler: str, metric: str) -> Comparison:
    before, after = before_and_after_flags(run)
    return run.compare(benchmark_name(workload, compiler), after, metric, before)


def claims(run: Run) -> list[Claim]:
    cores, workloads = run.manifest.machine.usable_cores, run.manifest.parameters["workloads"]
    found = []
    for compiler in run.manifest.toolchains:
        for metric, clock in CLOCKS.items():
            statement = f"A sequential compiler takes less {clock} with -qg ({compiler}, -N{cores})"
            published = published_ratio(metric)
            if "compiler" not in workloads:
                found.append(not_testable(statement, "that workload was left out", published))
            else:
                measured = qg_effect(run, "compiler", compiler, metric)
                found.append(ratio_claim(statement, published, measured))
    for compiler in run.manifest.toolchains if "allocator" in workloads else []:
        statement = f"Other sequential programs speed up too: allocator ({compiler}, -N{cores})"
        measured = qg_effect(run, "allocator", compiler, "total elapsed")
        found.append(direction_claim(statement, "lower", measured))
    if cores == 1:
        found = [not_testable(claim.statement, _ONE_CORE, claim.published) for claim in found]
    if cores < STUDY_CAPABILITIES:
        statement = f"The gain in elapsed time at the study's own {PUBLISHED_BEFORE}"
        reason = f"that oversubscribes {counted(cores, 'usable core')}"
        found.append(not_testable(statement, reason, published_ratio("total elapsed")))
    return found


def answer(run: Run) -> list[str]:
    cores = run.manifest.machine.usable_cores
    elapsed, cpu = (format_number(published_ratio(metric)) for metric in CLOCKS)
    sentences = [
        f"Published, on {STUDY_CAPABILITIES} cores: with -qg a sequential compiler took "
        f"{elapsed} of its elapsed time and {cpu} of its CPU time."
    ]
    if cores == 1:
        return [*sentences, f"This run cannot test that: {_ONE_CORE}."]
    names = {
        "compiler": "Our sequential compiler",
        "allocator": "The short-lived allocator",
        "parallel": "The parallel program",
    }
    for workload in run.manifest.parameters["workloads"]:
        effects = (_effect(run, workload, compiler) for compiler in run.manifest.toolchains)
        sentences.append(
            f"{names[workload]}, {run.origin} with -qg at -N{cores}: {'; '.join(effects)}."
        )
    return sentences


def _effect(run: Run, workload: str, compiler: str) -> str:
    elapsed, cpu = (qg_effect(run, workload, compiler, metric) for metric in CLOCKS)
    if not (elapsed.has_interval and cpu.has_interval):
        return f"{'too few rounds to tell' if elapsed.rounds else 'no result'} on {compiler}"
    shares = f"{elapsed} of the elapsed time"
    if workload == "compiler":
        shares += f" and {cpu} of the CPU time"
    return f"{elapsed.speed} on {compiler}, at {shares}"
