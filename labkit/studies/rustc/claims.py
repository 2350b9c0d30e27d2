"""A verdict for every row of the study's table, from what two releases can show."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from labkit.changes import COUNT, format_change
from labkit.files import bundled
from labkit.measure.claims import (
    Claim,
    Verdict,
    as_check,
    direction_claim,
    not_testable,
    ratio_claim,
)
from labkit.measure.run import Run
from labkit.measure.stats import Comparison
from labkit.studies.rustc.costs import (
    compilers,
    crates,
    distinct_crates,
    gross,
    growth,
    growth_exponent,
    median,
    net_ratio,
    strings_over_tokens,
    wall_ratio,
)
from labkit.studies.rustc.crates import (
    APPEND,
    DOCS,
    OBLIGATIONS,
    OWN,
    REAL,
    STRINGS,
    TOPICS,
    control_of,
)
from labkit.studies.rustc.experiment import AFTER, BEFORE, RustcSettings
from labkit.studies.rustc.traces import TRACES, Trace

BRACKET = [f"rustc {BEFORE}", f"rustc {AFTER}"]

# Counts repeat to within about 0.2%, so a change under this is none.
_SMALLEST_CHANGE = 0.01
# Below this share of a crate's total, a trace is too faint to follow.
_FAINTEST_TRACE = 0.0005
_EXPONENT_MARGIN = 0.25
_STRINGS_OVER_TOKENS = 1 / 100
_OTHER_COMPILERS = f"the first two compilers are not {BEFORE} and {AFTER}"
_OLDER_RUN = "this run is older than that measurement"

_WITH_CONTROL = {"65750": DOCS, "66408": OBLIGATIONS, "65198": APPEND}
_UNTESTABLE = {
    "66013": "no release was built as a parallel compiler",
    "": "the gain is in LLVM's work, and these crates are only checked",
}
_TOTALS = {
    "instructions": "instructions",
    "blocks": "blocks allocated",
    "allocated_bytes": "bytes allocated",
}


def is_own(run: Run) -> bool:
    return bool(run.settings(RustcSettings).crate)


def has_bracket(run: Run) -> bool:
    return compilers(run)[:2] == BRACKET


def listed_gains(run: Run) -> list[Claim]:
    """A claim for each row of the published table."""
    table = pd.read_csv(bundled("data") / "published/rustc.csv", dtype=str, keep_default_na=False)
    return [_row_claim(run, row) for row in table.to_dict("records")]


def _statement(row: Mapping[Any, str]) -> str:
    numbers = ", ".join(f"#{number}" for number in row["pull_requests"].split()) or row["area"]
    gain = f"{row['qualifier'].removeprefix('range')} {row['gain']}{row['unit']}".strip()
    where = f" on {row['measured_on']}" if row["measured_on"] else ""
    return f"{numbers}: {row['change']}; gain {gain}{where}"


def _row_claim(run: Run, row: Mapping[Any, str]) -> Claim:
    key, statement = row["pull_requests"], _statement(row)
    if key in _UNTESTABLE:
        return not_testable(statement, _UNTESTABLE[key])
    if row["measured_on"] == "standard benchmarks":
        return not_testable(statement, "three releases of other work hide a gain under 1%")
    if not has_bracket(run):
        return not_testable(statement, _OTHER_COMPILERS)
    if key in TRACES:
        return _traced_claim(run, statement, key, TRACES[key])
    topic = _WITH_CONTROL[key]
    measured = net_ratio(run, topic, BRACKET[1], "instructions", less=control_of(topic))
    if not measured.rounds:
        return not_testable(statement, "this run did not count that crate")
    return _supported(statement, measured.ratio, f"instructions for {topic!r} beyond its control")


def _amounts(run: Run, key: str, counted: str) -> list[float]:
    """Before and after. NaN where that profile was not taken."""
    found = run.series("traces").reindex(columns=["pull_requests", "counted", "variant", "amount"])
    found = found[(found["pull_requests"] == f"#{key}") & (found["counted"] == counted)]
    return list(found.set_index("variant")["amount"].reindex(BRACKET).astype(float))


def _traced_claim(run: Run, statement: str, key: str, trace: Trace) -> Claim:
    before, after = _amounts(run, key, trace.column)
    if math.isnan(before + after):
        return not_testable(statement, f"this run has no profile to show {trace.words}")
    if not (before and (after or _amounts(run, key, "instructions")[1] > 0)):
        reason = f"a profile of {BRACKET[bool(before)]} does not name the function that it changed"
        return not_testable(statement, f"{reason}, as after inlining")
    total = median(gross(run, trace.crate, BRACKET[0], _TOTALS[trace.column]))
    if before < _FAINTEST_TRACE * total:
        return not_testable(statement, f"our crates have too few {trace.words}")
    evidence = f"{trace.words} ({before / total:.2%} of the total for {trace.crate!r})"
    return _supported(statement, after / before, evidence)


def _supported(statement: str, ratio: float, evidence: str) -> Claim:
    """The published gain is of whole compiles of other crates, and the evidence of a part of ours.

    So only direction can agree, and neither figure goes in a column where it would be compared.
    """
    verdict = Verdict.SAME_DIRECTION if ratio < 1 else Verdict.CONTRADICTED
    if abs(ratio - 1) < _SMALLEST_CHANGE:
        verdict = Verdict.NO_EFFECT
    note = f"the {evidence} are {format_change(ratio, COUNT)}"
    return Claim(statement, math.nan, None, verdict, note)


def exponent_of(run: Run, compiler: str) -> float:
    sizes = growth(run)
    return growth_exponent(sizes[sizes["compiler"] == compiler])


def growth_claims(run: Run) -> Iterator[Claim]:
    for compiler, expected, word in zip(BRACKET, (2, 1), ("quadratic", "linear"), strict=True):
        statement = f"#65198: appending tokens is {word} in {compiler}"
        exponent = exponent_of(run, compiler)
        if math.isnan(exponent):
            yield not_testable(statement, "this run counted fewer than three sizes with it")
        else:
            is_close = abs(exponent - expected) <= _EXPONENT_MARGIN
            verdict = Verdict.REPRODUCED if is_close else Verdict.CONTRADICTED
            note = f"the fitted exponent is {exponent:.2f}, and the margin {_EXPONENT_MARGIN}"
            yield Claim(statement, math.nan, None, verdict, note)


def strings_claim(run: Run) -> Claim:
    statement = f"#65198: time with a string over time with tokens, in {BRACKET[0]}"
    if STRINGS not in crates(run):
        return not_testable(statement, _OLDER_RUN, _STRINGS_OVER_TOKENS)
    if BRACKET[0] not in compilers(run):
        return not_testable(statement, f"this run lacks {BRACKET[0]}", _STRINGS_OVER_TOKENS)
    measured = strings_over_tokens(run, BRACKET[0], "total elapsed")
    claim = ratio_claim(statement, _STRINGS_OVER_TOKENS, measured, judge_size=False)
    if not measured.has_interval:
        return claim
    return replace(claim, note="the size grows with the tokens, whose number the study omits")


def wall_times_claim(run: Run) -> Claim:
    """The study's table is a picture, of other crates and of a month of nightly builds."""
    statement = "Wall times fell for many crates, and rose for few"
    if not has_bracket(run):
        return not_testable(statement, _OTHER_COMPILERS)
    ratios = [wall_ratio(run, crate, BRACKET[1]) for crate in distinct_crates(run)]
    fell, rose = (sum(each.direction == way for each in ratios) for way in (-1, 1))
    verdict = Verdict.CANNOT_TELL
    if fell != rose:
        verdict = Verdict.SAME_DIRECTION if fell > rose else Verdict.CONTRADICTED
    note = f"of our {len(ratios)} crates, {fell} are clearly faster and {rose} clearly slower"
    return Claim(statement, math.nan, None, verdict, note)


def checks(run: Run) -> Iterator[Claim]:
    """What labkit expects, and the study does not state."""
    others = compilers(run)[1:]
    for compiler in others:
        if is_own(run):
            yield from _cheaper(run, OWN, compiler)
        elif REAL in crates(run):
            yield from _cheaper(run, REAL, compiler)
    if not is_own(run):
        for compiler in others[1:]:
            yield from lasting_checks(run, compiler)


def lasting_checks(run: Run, compiler: str) -> Iterator[Claim]:
    for topic in TOPICS:
        statement = f"The gain lasted: {topic}, {compiler} over {compilers(run)[0]}"
        yield _fewer_instructions(statement, net_ratio(run, topic, compiler, "instructions"))


def _cheaper(run: Run, crate: str, compiler: str) -> Iterator[Claim]:
    first = compilers(run)[0]
    statement = f"{crate}: {compiler} takes fewer instructions than {first}"
    yield _fewer_instructions(statement, net_ratio(run, crate, compiler, "instructions"))
    statement = f"{crate}: {compiler} takes less time than {first}"
    measured = net_ratio(run, crate, compiler, "total elapsed")
    yield as_check(direction_claim(statement, "lower", measured))


def _fewer_instructions(statement: str, measured: Comparison) -> Claim:
    claim = direction_claim(statement, "lower", measured)
    is_tiny = abs(measured.ratio - 1) < _SMALLEST_CHANGE
    return as_check(replace(claim, verdict=Verdict.NO_EFFECT) if is_tiny else claim)
