"""The proposal's statements, and the verdicts that a run gives them. It published no figure."""

import math
from collections.abc import Iterator

from labkit.measure.claims import Claim, Verdict, direction_claim, not_testable, range_claim
from labkit.measure.run import Run
from labkit.studies.interning.experiment import PREMISE, benchmark_name, large_values
from labkit.studies.interning.savings import (
    LIVE,
    METRIC_WORDS,
    live_ratio,
    programs_of,
    time_ratio,
    workloads_of,
)
from labkit.studies.interning.workload import CONTROL_TYPES, NAMED_TYPES, SECOND
from labkit.studies.interning.wrapper import (
    IGNORE_TAG,
    INT_TABLE,
    POLICIES,
    RUNTIME_RANGE,
    STOCK,
)

# Our readings of a "large" effect, and of none.
LARGE_SAVING = 0.05
_NO_CHANGE = 0.01


def headlines(run: Run) -> list[Claim]:
    """Those that decide whether the proposal is worth having, on the last compiler."""
    compiler = list(run.manifest.toolchains)[-1]
    if workloads_of(run, "own"):
        return list(_own_claims(run, compiler))
    found = []
    if workloads_of(run, "types"):
        found += [_premise(run, compiler, "Word", metric) for metric in (LIVE, "GC elapsed")]
        found += [_lowers(run, compiler, "Word", metric) for metric in (LIVE, "GC elapsed")]
    found += [_large_saving(run, compiler, name) for name in programs_of(run)]
    return [*found, *_side_effects(run, compiler)]


def claims(run: Run) -> list[Claim]:
    found = headlines(run)
    for compiler in run.manifest.toolchains:
        if workloads_of(run, "own"):
            found += _own_claims(run, compiler)
            continue
        found += _type_claims(run, compiler) if workloads_of(run, "types") else []
        for name in programs_of(run):
            found += [
                _large_saving(run, compiler, name),
                _lowers(run, compiler, name, "total elapsed"),
            ]
        found += _side_effects(run, compiler)
    if not workloads_of(run, "own"):
        statement = "Profiling builds could at best report the shared closures as one static kind"
        found.append(not_testable(statement, "the wrapper does not work in a -prof build"))
        found.append(not_testable("It would take a week to implement", "no run can measure that"))
    return list({claim.statement: claim for claim in found}.values())


def _premise(run: Run, compiler: str, type_name: str, metric: str) -> Claim:
    measured = run.compare(benchmark_name(PREMISE, compiler), type_name, metric, "Int")
    statement = f"Changing Int to {type_name} raises {METRIC_WORDS[metric]} ({compiler})"
    return direction_claim(statement, "higher", measured)


def _lowers(run: Run, compiler: str, workload: str, metric: str, policy: str = INT_TABLE) -> Claim:
    measured = (
        live_ratio(run, workload, compiler, policy)
        if metric == LIVE
        else time_ratio(run, workload, compiler, policy, metric)
    )
    statement = f"{policy} lowers {METRIC_WORDS[metric]}: {workload} ({compiler})"
    return direction_claim(statement, "lower", measured)


def _large_saving(run: Run, compiler: str, workload: str, policy: str = INT_TABLE) -> Claim:
    statement = f"{policy} saves at least {LARGE_SAVING:.0%} of live bytes: {workload} ({compiler})"
    measured = live_ratio(run, workload, compiler, policy)
    return range_claim(statement, math.nan, measured, high=1 - LARGE_SAVING)


def _own_claims(run: Run, compiler: str) -> Iterator[Claim]:
    (name,) = workloads_of(run, "own")
    for policy in POLICIES:
        yield _large_saving(run, compiler, name, policy)
        for metric in ("GC elapsed", "total elapsed"):
            yield _lowers(run, compiler, name, metric, policy)


def _type_claims(run: Run, compiler: str) -> Iterator[Claim]:
    for name in CONTROL_TYPES:
        measured = run.compare(benchmark_name(PREMISE, compiler), name, LIVE, large_values(name))
        statement = f"The stock runtime shares small values: {name} ({compiler})"
        yield direction_claim(statement, "lower", measured)
    for metric in ("max residency", "copied", "GC elapsed"):
        yield _premise(run, compiler, "Word", metric)
    for name in NAMED_TYPES:
        yield _premise(run, compiler, name, LIVE)
        yield _lowers(run, compiler, name, LIVE)
    for metric in ("copied", "GC elapsed"):
        yield _lowers(run, compiler, "Word", metric)
    given = run.manifest.parameters
    is_wider = given["low"] < RUNTIME_RANGE[0] or given["high"] > RUNTIME_RANGE[1]
    for name in (*(() if is_wider else CONTROL_TYPES), SECOND):
        statement = f"{INT_TABLE} leaves live bytes within {_NO_CHANGE:.0%}: {name} ({compiler})"
        measured = live_ratio(run, name, compiler, INT_TABLE)
        yield range_claim(statement, math.nan, measured, low=1 - _NO_CHANGE, high=1 + _NO_CHANGE)


def _side_effects(run: Run, compiler: str) -> Iterator[Claim]:
    seen = run.series("side_effects")
    answers = {
        (row["variant"], row["value"], row["question"]): str(row["answer"])
        for row in seen[seen["compiler"] == compiler].to_dict("records")
    }

    def unchanged(statement: str, variant: str, value: str, *questions: str) -> Claim:
        statement += f" ({compiler})"
        notes = []
        for question in questions:
            before, after = (answers.get((each, value, question)) for each in (STOCK, variant))
            if before is None or after is None:
                return Claim(statement, math.nan, None, Verdict.CANNOT_TELL, "the probe failed")
            if before != after:
                notes.append(f"{question}: {after}, was {before}")
        verdict = Verdict.CONTRADICTED if notes else Verdict.REPRODUCED
        return Claim(statement, math.nan, None, verdict, "; ".join(notes))

    yield _same_answers(run, compiler)
    identity = ("keeps its stable name", "is finalized while in use")
    yield unchanged("Sharing a Word has no side effects", INT_TABLE, "Word", *identity)
    name = "constructor, by ghc-heap"
    yield unchanged("Haskell code cannot see the constructor's name", INT_TABLE, "Word", name)
    yield unchanged("The info table's constructor tag is unused", IGNORE_TAG, "Ninth", "dataToTag#")


def _same_answers(run: Run, compiler: str) -> Claim:
    statement = f"Int's info table can stand in: every answer is the same ({compiler})"
    ours = {plan.name for plan in run.manifest.benchmarks if plan.factors["compiler"] == compiler}
    failures = run.failures[run.failures["benchmark"].isin(ours)]
    if (failures["status"] == "different answer").any():
        return Claim(statement, math.nan, None, Verdict.CONTRADICTED, "see the failed trials")
    if len(failures) or run.missing_trials:
        return Claim(statement, math.nan, None, Verdict.CANNOT_TELL, "some trials gave no answer")
    return Claim(statement, math.nan, None, Verdict.REPRODUCED)
