"""The answer in a few sentences."""

import math
from collections.abc import Sequence

from labkit.measure.claims import Claim, Verdict, tally
from labkit.measure.results import Result
from labkit.measure.run import Run
from labkit.measure.wording import listed
from labkit.studies.rustc.claims import (
    checks,
    exponent_of,
    growth_claims,
    is_own,
    lasting_checks,
    listed_gains,
    strings_claim,
    wall_times_claim,
)
from labkit.studies.rustc.costs import compilers, crates, net_ratio, strings_over_tokens
from labkit.studies.rustc.crates import OWN, REAL, STRINGS, TOPICS


def conclude(run: Run) -> Result:
    others = compilers(run)[1:]
    if is_own(run):
        answer = [_instructions(run, compiler, [OWN]) for compiler in others]
        return Result(answer=answer, claims=list(checks(run)))
    gains, growth = listed_gains(run), list(growth_claims(run))
    main = [*growth, strings_claim(run), wall_times_claim(run)]
    untested = sum(claim.verdict is Verdict.NOT_TESTABLE for claim in gains)
    unfavourable = f"{untested} of the {len(gains)} gains that the study lists could not be tested"
    answer = [
        f"{_on_growth(growth)}{_on_lasting(run)}.",
        f"{unfavourable}; {_tested(gains)}.",
    ]
    details = [f"{_growth(run)}."]
    details += [_instructions(run, compiler, [*TOPICS, REAL]) for compiler in others]
    if real := _real_crate(run):
        answer.insert(1, f"From {listed(compilers(run)[:2]).replace(' and ', ' to ')}, {real}.")
    if STRINGS in crates(run):
        details.append(_strings(run))
    return Result(
        answer=answer,
        details=details,
        claims=[*main, *gains, *checks(run)],
        headlines=main,
    )


def _on_growth(growth: Sequence[Claim]) -> str:
    verdicts = {claim.verdict for claim in growth}
    if verdicts == {Verdict.REPRODUCED}:
        return "Yes: appending tokens in a macro was quadratic and became linear"
    if Verdict.CONTRADICTED in verdicts:
        return "No: appending tokens in a macro did not go from quadratic to linear"
    return "Cannot tell whether appending tokens in a macro became linear"


def _on_lasting(run: Run) -> str:
    """To end the first sentence."""
    latest = compilers(run)[-1]
    if len(compilers(run)) < 3:
        return ", and no later release was measured to see whether that lasted"
    lasted = [claim.verdict is Verdict.HOLDS for claim in lasting_checks(run, latest)]
    some = "all" if all(lasted) else f"{sum(lasted) or 'none'} of the"
    return f", and {some} {len(lasted)} gains that we followed still show in {latest}"


def _growth(run: Run) -> str:
    exponents = [
        f"{exponent:.2f} in {compiler}"
        for compiler in compilers(run)[:2]
        if not math.isnan(exponent := exponent_of(run, compiler))
    ]
    if not exponents:
        return "Too few sizes were counted to see how appending tokens grows"
    return f"The cost of appending n tokens grows as n to the power {listed(exponents)}"


def _tested(gains: Sequence[Claim]) -> str:
    verdicts = [claim.verdict for claim in gains if claim.verdict is not Verdict.NOT_TESTABLE]
    counts = tally(verdicts) or "none"
    return f"the rest were tested only for direction, on crates made to stress them ({counts})"


def _real_crate(run: Run) -> str:
    if REAL not in crates(run):
        return ""
    found = net_ratio(run, REAL, compilers(run)[1], "instructions")
    if not found.has_interval:
        return ""
    return f"the real {REAL} crate takes {found.estimate} instructions"


def _instructions(run: Run, compiler: str, names: Sequence[str]) -> str:
    ratios = [
        f"{found.estimate} for {name}"
        for name in names
        if name in crates(run)
        and (found := net_ratio(run, name, compiler, "instructions")).has_interval
    ]
    return (
        f"Net of start-up, the {run.origin} instructions of {compiler} against those of "
        f"{compilers(run)[0]} are {listed(ratios) if ratios else 'unknown'}."
    )


def _strings(run: Run) -> str:
    ratios = [
        f"{strings_over_tokens(run, compiler, 'total elapsed')} in {compiler}"
        for compiler in compilers(run)
    ]
    return f"Against one that appends tokens, a macro that builds a string is {listed(ratios)}."
