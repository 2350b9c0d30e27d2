"""A verdict for every row of the study's table, from what two releases can show."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from labkit.files import bundled
from labkit.measure.claims import Claim, Verdict, direction_claim, not_testable
from labkit.measure.run import Run
from labkit.measure.stats import Comparison
from labkit.studies.rustc.costs import (
    compilers,
    gross,
    growth,
    growth_exponent,
    median,
    net_ratio,
)
from labkit.studies.rustc.crates import APPEND, DOCS, OBLIGATIONS, OWN, TOPICS, control_of
from labkit.studies.rustc.experiment import AFTER, BEFORE
from labkit.studies.rustc.traces import TRACES, Trace
from labkit.units import format_number

BRACKET = [f"rustc {BEFORE}", f"rustc {AFTER}"]

# Counts repeat to within about 0.2%, so a change under this is none.
_SMALLEST_CHANGE = 0.01
# Below this share of a crate's total, a trace is too faint to follow.
_FAINTEST_TRACE = 0.0005
_EXPONENT_MARGIN = 0.25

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
    return bool(run.manifest.parameters["crate"])


def claims(run: Run) -> list[Claim]:
    if is_own(run):
        return list(_own_claims(run))
    table = pd.read_csv(bundled("data") / "published/rustc.csv", dtype=str, keep_default_na=False)
    return [
        *(_row_claim(run, row) for row in table.to_dict("records")),
        *_growth_claims(run),
        *_lasting(run),
    ]


def _statement(row: Mapping[Any, str]) -> str:
    numbers = ", ".join(f"#{number}" for number in row["pull_requests"].split()) or row["area"]
    gain = f"{row['qualifier'].removeprefix('range')} {row['gain']}{row['unit']}".strip()
    where = f" on {row['measured_on']}" if row["measured_on"] else ""
    return f"{numbers}: {row['change']}; gain {gain}{where}"


def _published_ratio(row: Mapping[Any, str]) -> float:
    """The figure as after over before, be it an estimate or a bound."""
    if not row["gain"].isdecimal():
        return math.nan
    return 1 / int(row["gain"]) if row["unit"] == "x" else 1 - int(row["gain"]) / 100


def _row_claim(run: Run, row: Mapping[Any, str]) -> Claim:
    key, statement, published = row["pull_requests"], _statement(row), _published_ratio(row)
    if key in _UNTESTABLE:
        return not_testable(statement, _UNTESTABLE[key], published)
    if row["measured_on"] == "standard benchmarks":
        return not_testable(
            statement, "three releases of other work hide a gain under 1%", published
        )
    if compilers(run)[:2] != BRACKET:
        return not_testable(
            statement, f"the first two compilers are not {BEFORE} and {AFTER}", published
        )
    if key in TRACES:
        return _traced_claim(run, statement, published, key, TRACES[key])
    topic = _WITH_CONTROL[key]
    measured = net_ratio(run, topic, BRACKET[1], "instructions", less=control_of(topic))
    if not measured.rounds:
        return not_testable(statement, "this run did not count that crate", published)
    return _supported(
        statement, published, measured, f"instructions for {topic!r} beyond its control"
    )


def _amounts(run: Run, key: str, counted: str) -> list[float]:
    """Before and after. NaN where that profile was not taken."""
    found = run.series("traces").reindex(columns=["pull_requests", "counted", "variant", "amount"])
    found = found[(found["pull_requests"] == f"#{key}") & (found["counted"] == counted)]
    return list(found.set_index("variant")["amount"].reindex(BRACKET).astype(float))


def _traced_claim(run: Run, statement: str, published: float, key: str, trace: Trace) -> Claim:
    before, after = _amounts(run, key, trace.column)
    if math.isnan(before + after):
        return not_testable(statement, f"this run has no profile to show {trace.words}", published)
    if not (before and (after or _amounts(run, key, "instructions")[1] > 0)):
        reason = f"a profile of {BRACKET[bool(before)]} does not name the function that it changed"
        return not_testable(statement, f"{reason}, as after inlining", published)
    total = median(gross(run, trace.crate, BRACKET[0], _TOTALS[trace.column]))
    if before < _FAINTEST_TRACE * total:
        return not_testable(statement, f"our crates have too few {trace.words}", published)
    ratio = after / before
    evidence = f"{trace.words}, {before / total:.2%} of the total for {trace.crate!r}"
    return _supported(
        statement, published, Comparison(ratio, ratio, ratio, 1, exact=True), evidence
    )


def _supported(statement: str, published: float, measured: Comparison, evidence: str) -> Claim:
    """The published gain is of one pull request on other crates, so only direction can agree."""
    claim = direction_claim(statement, "lower", measured)
    verdict = Verdict.SAME_DIRECTION if claim.verdict is Verdict.REPRODUCED else claim.verdict
    if abs(measured.ratio - 1) < _SMALLEST_CHANGE:
        verdict = Verdict.NO_EFFECT
    return replace(claim, published=published, verdict=verdict, note=f"our ratio is of {evidence}")


def exponent_of(run: Run, compiler: str) -> float:
    sizes = growth(run)
    return growth_exponent(sizes[sizes["compiler"] == compiler])


def _growth_claims(run: Run) -> Iterator[Claim]:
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


def _lasting(run: Run) -> Iterator[Claim]:
    for compiler in compilers(run)[2:]:
        for topic in TOPICS:
            statement = f"The gain lasted: {topic}, {compiler} over {compilers(run)[0]}"
            yield _fewer_instructions(statement, net_ratio(run, topic, compiler, "instructions"))


def _fewer_instructions(statement: str, measured: Comparison) -> Claim:
    claim = direction_claim(statement, "lower", measured)
    is_tiny = abs(measured.ratio - 1) < _SMALLEST_CHANGE
    return replace(claim, verdict=Verdict.NO_EFFECT) if is_tiny else claim


def _own_claims(run: Run) -> Iterator[Claim]:
    first, *others = compilers(run)
    for compiler in others:
        statement = f"{compiler} takes fewer instructions than {first}"
        yield _fewer_instructions(statement, net_ratio(run, OWN, compiler, "instructions"))
        measured = net_ratio(run, OWN, compiler, "total elapsed")
        yield direction_claim(f"{compiler} takes less time than {first}", "lower", measured)


def answer(run: Run) -> list[str]:
    first, *others = compilers(run)
    sentences = []
    for compiler in others:
        ratios = ", ".join(
            f"{format_number(found.ratio)} for {name}"
            for name in ([OWN] if is_own(run) else TOPICS)
            if (found := net_ratio(run, name, compiler, "instructions")).has_interval
        )
        sentences.append(
            f"Net of start-up, the {run.origin} instructions of {compiler} over those of {first} "
            f"are {ratios or 'unknown'}."
        )
    exponents = [
        f"{exponent:.2f} in {compiler}"
        for compiler in compilers(run)
        if not math.isnan(exponent := exponent_of(run, compiler))
    ]
    if exponents:
        sentences.append(
            f"Appending tokens costs their number to the power {', '.join(exponents)}."
        )
    if not is_own(run):
        sentences.append(
            "Two releases never isolate one pull request, and these crates are not the study's. "
            "So the evidence can agree with a published gain in direction, but not in size."
        )
    return sentences
