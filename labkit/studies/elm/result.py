"""The answer in a few sentences."""

from collections.abc import Sequence
from statistics import geometric_mean

from labkit.changes import SPEED, TIME, format_change
from labkit.measure.results import ChartRow, Result
from labkit.measure.run import Run
from labkit.measure.stats import Comparison, mean_by_round
from labkit.measure.wording import WITHIN_ROUNDS, is_gain, listed, speed, yes_or_no
from labkit.studies.elm.claims import (
    STEPS,
    browsers,
    checks,
    is_own,
    published_ratio,
    speed_up,
    step_claim,
    step_claims,
    variants,
)
from labkit.studies.elm.code_claims import code_claims
from labkit.studies.elm.experiment import (
    JUDGED_LENGTH,
    OWN_PROGRAM,
    REAL_PROGRAM,
    THROUGHPUT,
    ElmFacts,
    benchmark_name,
)
from labkit.studies.elm.rewrites import (
    DIRECT,
    DOT_F,
    LOOPS,
    MADE_DIRECT,
    ORIGINAL,
    PADDED,
    THROUGH_F,
)
from labkit.units import counted, format_number

_MAIN_STEP = ("map", DOT_F, ORIGINAL)


def conclude(run: Run) -> Result:
    return _own_result(run) if is_own(run) else _study_result(run)


def _study_result(run: Run) -> Result:
    steps = step_claims(run)
    main = [step_claim(run, engine, *_MAIN_STEP) for engine in browsers(run)]
    published = geometric_mean(claim.published for claim in main)
    calls = [speed_up(run, "map", engine, DOT_F, ORIGINAL) for engine in browsers(run)]
    real = _gains(run, REAL_PROGRAM, DIRECT, ORIGINAL)
    gained = f"{sum(map(is_gain, calls)) or 'none'} of {counted(len(calls), 'JavaScript engine')}"
    details = [_step_sentence(run, *step) for step in STEPS]
    if LOOPS in variants(run):
        details.append(
            f"Beyond the study, list functions written as loops make map "
            f"{_gains(run, 'map', LOOPS, DIRECT)}, and the real program "
            f"{_gains(run, REAL_PROGRAM, LOOPS, DIRECT)}, against {DIRECT}."
        )
    return Result(
        answer=[
            f"{yes_or_no(calls)}: calling Elm's functions without its currying wrapper makes "
            f"`List.map` clearly faster on {gained}.",
            f"{_largest_published(run)}.",
            f"All three of the study's changes together make a real program {real}.",
            f"On {JUDGED_LENGTH:,} elements, the calls make map {_gains(run, *_MAIN_STEP)}, where "
            f"the study found it {_span([claim.published for claim in main])} times as fast.",
        ],
        details=[*details, _rewritten(run), WITHIN_ROUNDS],
        chart_row=ChartRow(
            change="Elm calls functions directly", published=1 / published, measured=_map_time(run)
        ),
        claims=[*steps, *code_claims(run), *checks(run)],
        headlines=steps,
    )


def _own_result(run: Run) -> Result:
    copies = "The rewritten copies are in the run folder, under rewritten/."
    if not browsers(run):
        advice = "Nothing was measured. Set driver to time and check them."
        return Result(answer=[_rewritten(run), copies, advice])
    gains = _gains(run, OWN_PROGRAM, DIRECT, ORIGINAL)
    answer = [f"The study's three rewrites make your driver's work {gains}."]
    if LOOPS in variants(run):
        gains = _gains(run, OWN_PROGRAM, LOOPS, ORIGINAL)
        answer.append(
            f"With list functions as loops too, which is beyond the study, it is {gains}."
        )
    return Result(
        answer=[*answer, copies], details=[_rewritten(run), WITHIN_ROUNDS], claims=checks(run)
    )


def _gains(run: Run, workload: str, variant: str, over: str) -> str:
    """To follow "make it": "1.28 to 1.51 times as fast on 3 of 4 engines"."""
    found = [speed_up(run, workload, engine, variant, over) for engine in browsers(run)]
    if not any(each.has_interval for each in found):
        return "of unknown speed (too few good rounds)"
    faster = [each.ratio for each in found if each.direction > 0]
    slower = sum(each.direction < 0 for each in found)
    unclear = len(found) - len(faster) - slower
    engines = counted(len(found), "engine")
    if not faster:
        phrase = f"clearly faster on none of {engines}"
        return f"{phrase}, and slower on {slower}" if slower else phrase
    rest = [f"{how} on {n}" for how, n in (("no clear change", unclear), ("slower", slower)) if n]
    phrase = f"{_span(faster)} times as fast on {len(faster)} of {engines}"
    return f"{phrase} ({', '.join(rest)})" if rest else phrase


def _span(values: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys(map(format_number, (min(values), max(values)))))


def _map_time(run: Run) -> Comparison:
    """The mean of all engines. A time is the reverse of a speed."""
    names = [benchmark_name("map", engine, JUDGED_LENGTH) for engine in browsers(run)]
    pairs = [
        (run.values(name, ORIGINAL, THROUGHPUT), run.values(name, DOT_F, THROUGHPUT))
        for name in names
    ]
    return mean_by_round(pairs).of(TIME)


def _largest_published(run: Run) -> str:
    claims = {engine: step_claim(run, engine, *_MAIN_STEP) for engine in browsers(run)}
    engine = max(claims, key=lambda each: claims[each].published)
    found = speed(speed_up(run, "map", engine, DOT_F, ORIGINAL), with_interval=False)
    return f"On {engine}, where the study found it {claims[engine].published_text}, it is {found}"


def _step_sentence(run: Run, workload: str, variant: str, over: str) -> str:
    published = [
        f"{format_change(published_ratio(workload, browser, variant, over), SPEED)} in {browser}"
        for browser in dict.fromkeys(browsers(run).values())
    ]
    measured = "; ".join(
        f"{found if found.rounds else 'unknown'} on {engine}"
        for engine in browsers(run)
        for found in [speed_up(run, workload, engine, variant, over)]
    )
    return (
        f"As published, {variant} against {over} makes {workload} {listed(published)}. "
        f"As {run.origin}, it is {measured}."
    )


def _rewritten(run: Run) -> str:
    facts = run.facts(ElmFacts)
    counts = facts.rewrites[DIRECT]
    padding = "padded" if counts[PADDED] else "not padded: that is safe only under --optimize"
    return (
        f"In {facts.program}, the rewrites make {counted(counts[MADE_DIRECT], 'call')} direct "
        f"and send {counts[THROUGH_F]:,} through .f. The empty list is {padding}."
    )
