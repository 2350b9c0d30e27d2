"""A run's result in a few computed sentences."""

import math

from labkit.measure.claims import Verdict
from labkit.measure.results import Result
from labkit.measure.run import Run
from labkit.measure.stats import Comparison
from labkit.measure.wording import listed, speed
from labkit.studies.interning.census import census_sentence
from labkit.studies.interning.claims import LARGE_SAVING, claims, headlines
from labkit.studies.interning.cost import Cost, program_costs
from labkit.studies.interning.facts import compilers_of, programs_of, settings_of, workloads_of
from labkit.studies.interning.public_programs import on_public_programs
from labkit.studies.interning.safety import safety_claims
from labkit.studies.interning.savings import TOTAL, live_ratio, share_benchmarks, timings_of
from labkit.studies.interning.wrapper import CONTROL, INT_TABLE, POLICIES
from labkit.units import counted


def conclude(run: Run) -> Result:
    compiler, given = compilers_of(run)[-1], settings_of(run)
    timed = [cost for cost in program_costs(run) if cost.together.has_interval]
    measured = [
        f"On {compiler}, sharing the values from {given.low} to {given.high} as proposed saves "
        f"{_memory_saved(run, compiler)}.",
        _time_sentence(run, timed),
    ]
    details = [*_details(run, compiler), census_sentence(run)]
    if own := workloads_of(run, "own"):
        answer = [_on_own_program(own[0], live_ratio(run, own[0], compiler, INT_TABLE)), *measured]
        return Result(answer=answer, details=details, claims=claims(run), headlines=headlines(run))
    ours = "The rest is mostly on programs of our own, written to hold many small values."
    return Result(
        answer=[*on_public_programs(), _safety(run, compiler), " ".join([ours, *measured])],
        details=details,
        claims=claims(run),
        headlines=headlines(run),
        measured_here=measured,
    )


def _on_own_program(name: str, live: Comparison) -> str:
    if math.isnan(live.ratio):
        return f"Cannot tell: a run of {name} failed."
    word = "Yes" if live.ratio <= 1 - LARGE_SAVING else "No"
    return (
        f"{word}: sharing small values of every type saves {_saving(live)} of {name}'s live heap."
    )


def _memory_saved(run: Run, compiler: str) -> str:
    def saving(*workloads: str) -> str:
        return _saving(*(live_ratio(run, name, compiler, INT_TABLE) for name in workloads))

    places = []
    if ours := workloads_of(run, "programs"):
        places.append((saving(*ours), f"in our {counted(len(ours), 'program')}"))
    places += [(saving(name), f"in {_called(name)}") for name in workloads_of(run, "GHC", "own")]
    if workloads_of(run, "types"):
        share = settings_of(run).share
        places.append(
            (saving("Word"), f"in a list of Word with {share:.0%} of its values in range")
        )
    (amount, place), *others = places
    return listed([f"{amount} of the live bytes {place}", *map(" ".join, others)])


def _saving(*ratios: Comparison) -> str:
    """From the least to the greatest."""
    if any(math.isnan(live.ratio) for live in ratios):
        return "an unknown share (a trial failed)"
    # Adding 0 turns -0.0 into 0.0.
    shares = sorted(round(1 - live.ratio, 4) + 0 for live in ratios)
    ends = (f"{share:.2%}" if share < 0.01 else f"{share:.1%}" for share in (shares[0], shares[-1]))
    return " to ".join(dict.fromkeys(ends))


def _called(workload: str) -> str:
    return "GHC itself" if workload == "GHC" else workload


def _time_sentence(run: Run, timed: list[Cost]) -> str:
    if not programs_of(run):
        return "No program was timed, so this says nothing of the time that one would take."
    if not timed:
        return "There are too few good rounds to judge its effect on time."
    directions = [cost.together.direction for cost in timed]
    timings = f"{counted(len(timed), 'timing')} of programs that are more than one list"
    if not any(directions):
        return f"It makes no clear difference in {timings}."
    said = (
        f"Of {timings}, it is clearly faster in {directions.count(-1)}, "
        f"and clearly slower in {directions.count(1)}"
    )
    return f"{said}; at worst, {_slowest(timed)}." if 1 in directions else f"{said}."


def _slowest(timed: list[Cost]) -> str:
    """A clear loss comes before a larger one that may be noise."""
    cost = max(timed, key=lambda each: (each.together.direction, each.together.ratio))
    return (
        f"{_called(cost.workload)} is {speed(cost.together)} on {cost.compiler}'s {cost.runtime} "
        f"runtime, where labkit's wrapper alone is {cost.wrapper}"
    )


def _safety(run: Run, compiler: str) -> str:
    judged = safety_claims(run, compiler)
    contraries = [words for words, claim in judged.items() if claim.verdict is Verdict.CONTRADICTED]
    verb = "is" if len(contraries) == 1 else "are"
    said = f"Of the proposal's {len(judged)} statements on safety, "
    said += f"{len(contraries)} {verb} contradicted"
    if undecided := sum(claim.verdict is Verdict.CANNOT_TELL for claim in judged.values()):
        said += f" (and {undecided} undecided)"
    return f"{said}, as we found that {listed(contraries)}." if contraries else f"{said}."


def _details(run: Run, compiler: str) -> list[str]:
    sentences = []
    for name in programs_of(run):
        theirs, ours = (_saving(live_ratio(run, name, compiler, policy)) for policy in POLICIES)
        sentences.append(
            f"For {_called(name)} on {compiler}, the proposal saves {theirs} of the live bytes, "
            f"and a table per constructor {ours}. {_times(run, timings_of(run, name, compiler))}"
        )
    for share, benchmark in share_benchmarks(run, compiler).items():
        if share in (0, 1):
            subject = f"A list of Word has {'all' if share else 'none'} of its values in range."
            sentences.append(f"{subject} {_times(run, benchmark)}")
    return sentences


def _times(run: Run, benchmark: str) -> str:
    together = run.compare(benchmark, INT_TABLE, TOTAL)
    if not together.has_interval:
        return "There are too few good rounds to judge its time."
    return (
        f"Under the proposal it is {together}: "
        f"{run.compare(benchmark, CONTROL, TOTAL)} for the wrapper, and "
        f"{run.compare(benchmark, INT_TABLE, TOTAL, CONTROL)} for interning."
    )
