"""The proposal's statements on what a program or its profile can notice."""

import math

from labkit.measure.claims import Claim, Verdict, direction_claim, not_testable
from labkit.measure.run import Run
from labkit.studies.interning.savings import profiling_build
from labkit.studies.interning.wrapper import IGNORE_TAG, INT_TABLE, STOCK


def safety_claims(run: Run, compiler: str) -> dict[str, Claim]:
    """Each under the words for what is so if it is contradicted."""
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

    identity = ("keeps its stable name", "is finalized while in use")
    name = "constructor, by ghc-heap"
    return {
        "a program's answer changes": _same_answers(run, compiler),
        "sharing has side effects": unchanged(
            "Sharing a Word has no side effects", INT_TABLE, "Word", *identity
        ),
        "code can see the constructor's name": unchanged(
            "Haskell code cannot see the constructor's name", INT_TABLE, "Word", name
        ),
        "a primitive reads its tag": unchanged(
            "The info table's constructor tag is unused", IGNORE_TAG, "Ninth", "dataToTag#"
        ),
    }


def _same_answers(run: Run, compiler: str) -> Claim:
    statement = f"Int's info table can stand in: every answer is the same ({compiler})"
    ours = {plan.name for plan in run.manifest.benchmarks if plan.factors["compiler"] == compiler}
    failures = run.failures[run.failures["benchmark"].isin(ours)]
    if (failures["status"] == "different answer").any():
        return Claim(statement, math.nan, None, Verdict.CONTRADICTED, "see the failed trials")
    if len(failures) or run.missing_trials:
        return Claim(statement, math.nan, None, Verdict.CANNOT_TELL, "some trials gave no answer")
    return Claim(statement, math.nan, None, Verdict.REPRODUCED)


def profiling_claim(run: Run) -> Claim:
    statement = "A profiling build's heap profile loses track of shared closures"
    plan = profiling_build(run)
    if plan is None:
        return not_testable(statement, "this run made no profiling build")
    measured = run.compare(plan.name, INT_TABLE, "profiled bytes")
    return direction_claim(f"{statement}: Word ({plan.factors['compiler']})", "lower", measured)
