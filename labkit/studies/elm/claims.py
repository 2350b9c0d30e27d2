"""The study's figures, and the verdicts that a run gives them."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from labkit.measure.claims import Claim, direction_claim, not_testable, range_claim, ratio_claim
from labkit.measure.published import load_published
from labkit.measure.run import Run
from labkit.measure.stats import Comparison
from labkit.studies.elm.experiment import (
    JUDGED_LENGTH,
    OWN_PROGRAM,
    REAL_PROGRAM,
    THROUGHPUT,
    benchmark_name,
    code_benchmark_name,
)
from labkit.studies.elm.rewrites import (
    DIRECT,
    DOT_F,
    MADE_DIRECT,
    ORIGINAL,
    PADDED,
    SHAPES,
    THROUGH_F,
    VARIANTS,
)
from labkit.units import counted, format_number

# Each of the study's comparisons: its benchmark, the variant, and what that is set against.
STEPS = (("foldl", SHAPES, ORIGINAL), ("map", DOT_F, ORIGINAL), ("map", DIRECT, DOT_F))
CODE_STEPS = (
    ("foldl", SHAPES, "optimised instruction size"),
    ("foldl", SHAPES, "optimised body size"),
    ("map's caller", DOT_F, "inlined functions"),
)

_NO_CHANGE_MARGIN = 0.05


@cache
def _published() -> dict[tuple[str, str, str, str], float]:
    return {
        (row["benchmark"].partition(":")[0], row["engine"], row["variant"], row["metric"]): row[
            "value"
        ]
        for row in load_published("elm").to_dict("records")
    }


def published_figure(workload: str, browser: str, variant: str, metric: str = THROUGHPUT) -> float:
    key = (workload.removesuffix("'s caller"), browser, variant, metric)
    return _published().get(key, math.nan)


def published_ratio(
    workload: str, browser: str, variant: str, over: str, metric: str = THROUGHPUT
) -> float:
    new, old = (published_figure(workload, browser, each, metric) for each in (variant, over))
    return new / old


def browsers(run: Run) -> dict[str, str]:
    """For each engine, the browser in the study that has its family."""
    return dict(run.manifest.facts["browsers"])


def is_own(run: Run) -> bool:
    return bool(run.manifest.parameters["bundle"])


def speed_up(run: Run, workload: str, engine: str, variant: str, over: str) -> Comparison:
    length = None if workload in (REAL_PROGRAM, OWN_PROGRAM) else JUDGED_LENGTH
    return run.compare(benchmark_name(workload, engine, length), variant, THROUGHPUT, over)


def claims(run: Run) -> list[Claim]:
    if is_own(run):
        return [
            _faster(run, OWN_PROGRAM, engine, variant, over)
            for engine in browsers(run)
            for over, variant in pairwise(VARIANTS)
        ]
    found = [_step(run, engine, *step) for step in STEPS for engine in browsers(run)]
    found += [_faster(run, REAL_PROGRAM, engine, DIRECT, ORIGINAL) for engine in browsers(run)]
    return [*found, *_code_claims(run)]


def _faster(run: Run, workload: str, engine: str, variant: str, over: str) -> Claim:
    statement = f"{workload}: {variant} is faster than {over}, {engine}"
    return direction_claim(statement, "higher", speed_up(run, workload, engine, variant, over))


def _step(run: Run, engine: str, workload: str, variant: str, over: str) -> Claim:
    published = published_ratio(workload, browsers(run)[engine], variant, over)
    measured = speed_up(run, workload, engine, variant, over)
    statement = f"{workload}: speed, {variant} over {over}, {engine}"
    if round(published, 3) != 1:
        return ratio_claim(statement, published, measured)
    statement += f", is unchanged within {_NO_CHANGE_MARGIN:.0%}"
    return range_claim(
        statement, 1, measured, low=1 - _NO_CHANGE_MARGIN, high=1 + _NO_CHANGE_MARGIN
    )


def _code_claims(run: Run) -> Iterator[Claim]:
    for engine in (name for name, browser in browsers(run).items() if browser == "Chrome"):
        for function, variant, metric in CODE_STEPS:
            statement = f"{function}: {metric}, {variant} over {ORIGINAL}, {engine}"
            published = published_ratio(function, "Node", variant, ORIGINAL, metric)
            name = code_benchmark_name(function, engine)
            measured = run.compare(name, variant, metric)
            if measured.rounds:
                yield ratio_claim(statement, published, measured)
            elif run.compare(name, variant, "optimised instruction size").rounds:
                yield not_testable(statement, "this V8's log has no such figure", published)
            else:
                yield not_testable(statement, "its log has no code for that function", published)


def answer(run: Run) -> list[str]:
    facts = run.manifest.facts
    counts = facts["rewrites"][DIRECT]
    sentences = [
        f"In {facts['program']}, the rewrites make {counted(counts[MADE_DIRECT], 'call')} direct "
        f"and send {counts[THROUGH_F]:,} through .f. The empty list is "
        + ("padded." if counts[PADDED] else "not padded: that is safe only under --optimize.")
    ]
    if is_own(run):
        sentences.append("The rewritten copies are in the run folder, under rewritten/.")
    if not browsers(run):
        return [*sentences, "Nothing was measured. Set driver to time and check them."]
    if not is_own(run):
        sentences += [_step_sentence(run, *step) for step in STEPS[:2]]
    workload = OWN_PROGRAM if is_own(run) else REAL_PROGRAM
    ratios = _by_engine(run, workload, DIRECT, ORIGINAL)
    subject = "your driver's work" if is_own(run) else "the real program's own work"
    return [
        *sentences,
        f"With all three rewrites, the {run.origin} speed-up of {subject} is {ratios}.",
    ]


def _step_sentence(run: Run, workload: str, variant: str, over: str) -> str:
    published = ", ".join(
        f"{format_number(published_ratio(workload, browser, variant, over))} in {browser}"
        for browser in dict.fromkeys(browsers(run).values())
    )
    return (
        f"The published speed-up of {workload} from {variant} is {published}. The {run.origin} "
        f"one, for {JUDGED_LENGTH:,} elements, is {_by_engine(run, workload, variant, over)}."
    )


def _by_engine(run: Run, workload: str, variant: str, over: str) -> str:
    return "; ".join(
        f"{found if found.rounds else 'unknown'} on {engine}"
        for engine in browsers(run)
        for found in [speed_up(run, workload, engine, variant, over)]
    )
