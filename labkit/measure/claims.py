"""Published statements, and the verdicts that measurements give them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Literal

from labkit.changes import format_change
from labkit.lazy import pd
from labkit.measure.stats import FEWEST_ROUNDS, Comparison
from labkit.units import counted, format_number

CLAIM_COLUMNS = ["claim", "published", "measured", "low", "high", "verdict", "source", "kind"]
REAL_SERVER, OUR_ENGINE = "real server", "our engine"
JUDGED_ON_THE_SERVER = (
    "The verdicts are the real server's. Its versions are baseline, avoid-recompile, "
    "serialize-core and on-demand-bytecode, and each adds one change to the one before. Our "
    "engine's first two rebuild fewer modules after an edit than the real ones do."
)
SIZE_NOT_JUDGED = "The size of a ratio is not judged where the run is too unlike the study's."
# How far a ratio may be from the published one, on either side, and still reproduce it.
CLOSE_FACTOR = 1.5

Source = Literal["study", "labkit"]
Kind = Literal["ratio", "direction", "bound"]


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    SAME_DIRECTION = "same direction"
    NO_EFFECT = "no effect"
    CONTRADICTED = "contradicted"
    CANNOT_TELL = "cannot tell"
    NOT_TESTABLE = "not testable"
    HOLDS = "holds"
    FAILS = "fails"


MEANINGS = {
    Verdict.REPRODUCED: "the change is clear and about as large as published: within a factor of "
    "1.5, with half to twice the effect; or as stated, where the study gives no figure",
    Verdict.SAME_DIRECTION: "the change is clear and goes the published way, but its size differs, "
    "or this run is too small to judge that",
    Verdict.NO_EFFECT: "no clear change, and certainly less than half the published effect",
    Verdict.CONTRADICTED: "the change clearly goes the other way, or is outside the stated bound",
    Verdict.CANNOT_TELL: "the interval allows more than one of these, or there are too few rounds",
    Verdict.NOT_TESTABLE: "this machine or these tools cannot test it",
    Verdict.HOLDS: "an expectation of labkit's own, and not the study's, was met",
    Verdict.FAILS: "an expectation of labkit's own, and not the study's, was not met",
}
_ON_A_CHECK = {
    Verdict.REPRODUCED: Verdict.HOLDS,
    Verdict.SAME_DIRECTION: Verdict.CANNOT_TELL,
    Verdict.NO_EFFECT: Verdict.FAILS,
    Verdict.CONTRADICTED: Verdict.FAILS,
}


@dataclass(frozen=True)
class Claim:
    """`published` is a ratio, or NaN where the statement has no figure.

    A claim with a `stand_in` is judged on the real server's recorded run. The stand-in is the same
    statement as a check of our engine, in the run at hand.
    """

    statement: str
    published: float
    measured: Comparison | None
    verdict: Verdict
    note: str = ""
    kind: Kind = field(default="direction", kw_only=True)
    source: Source = field(default="study", kw_only=True)
    stand_in: Claim | None = field(default=None, kw_only=True)

    @property
    def published_text(self) -> str:
        """In the words of the measured change."""
        kind = self.measured.kind if self.measured else ""
        return format_change(self.published, kind) if kind else format_number(self.published)


def server_and_engine(origin: str) -> tuple[str, str]:
    """The labels of a claim's own figures and of its stand-in's."""
    return f"{REAL_SERVER}, recorded", f"{OUR_ENGINE}, {origin}"


def as_check(claim: Claim) -> Claim:
    """A direction or a bound that labkit expects, and that the study does not state."""
    verdict = _ON_A_CHECK.get(claim.verdict, claim.verdict)
    return replace(claim, published=math.nan, verdict=verdict, source="labkit")


def not_testable(
    statement: str,
    reason: str,
    published: float = math.nan,
    *,
    kind: Kind | None = None,
    words: str = "",
) -> Claim:
    """`words` is the kind of change that `published` is."""
    kind = kind or ("direction" if math.isnan(published) else "ratio")
    unmeasured = Comparison(math.nan, math.nan, math.nan, 0, kind=words) if words else None
    return Claim(statement, published, unmeasured, Verdict.NOT_TESTABLE, reason, kind=kind)


def ratio_claim(
    statement: str, published: float, measured: Comparison, *, judge_size: bool = True
) -> Claim:
    """A published ratio, judged on a log scale.

    Pass `judge_size=False` for a size that depends on scale or cores, away from the study's own.
    """
    side = 1 if published > 1 else -1
    half, twice = published**0.5, published**2
    if measured.direction == -side:
        verdict = Verdict.CONTRADICTED
    elif measured.direction == side:
        is_like_effect = min(half, twice) <= measured.ratio <= max(half, twice)
        is_like_ratio = published / CLOSE_FACTOR <= measured.ratio <= published * CLOSE_FACTOR
        is_close = judge_size and is_like_effect and is_like_ratio
        verdict = Verdict.REPRODUCED if is_close else Verdict.SAME_DIRECTION
    else:
        excludes_half = not measured.low <= half <= measured.high
        verdict = Verdict.NO_EFFECT if judge_size and excludes_half else Verdict.CANNOT_TELL
    note = "" if judge_size else SIZE_NOT_JUDGED
    return _if_judgeable(Claim(statement, published, measured, verdict, note, kind="ratio"))


def direction_claim(
    statement: str, expected: Literal["lower", "higher"], measured: Comparison
) -> Claim:
    """A statement with no figure."""
    agreement = measured.direction * (1 if expected == "higher" else -1)
    undecided = Verdict.NO_EFFECT if measured.exact else Verdict.CANNOT_TELL
    verdicts = {1: Verdict.REPRODUCED, 0: undecided, -1: Verdict.CONTRADICTED}
    return _if_judgeable(Claim(statement, math.nan, measured, verdicts[agreement]))


def range_claim(
    statement: str,
    published: float,
    measured: Comparison,
    *,
    low: float = 0,
    high: float = math.inf,
) -> Claim:
    """A ratio said to lie within bounds: "up to 5% slower", or no change within a stated margin."""
    if low <= measured.low and measured.high <= high:
        verdict = Verdict.REPRODUCED
    elif measured.high < low or measured.low > high:
        verdict = Verdict.CONTRADICTED
    else:
        verdict = Verdict.CANNOT_TELL
    return _if_judgeable(Claim(statement, published, measured, verdict, kind="bound"))


def _if_judgeable(claim: Claim) -> Claim:
    measured = claim.measured
    assert measured
    if measured.caveat:
        return not_testable(
            claim.statement, measured.caveat, claim.published, kind=claim.kind, words=measured.kind
        )
    if not measured.has_interval:
        few = measured.rounds < FEWEST_ROUNDS
        reason = f"fewer than {FEWEST_ROUNDS} good rounds" if few else "a value was zero"
        return replace(claim, verdict=Verdict.CANNOT_TELL, note=reason)
    return claim


def tally(verdicts: Iterable[str]) -> str:
    counts = Counter(verdicts)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])


def count_verdicts(judged: Iterable[tuple[str, str]]) -> str:
    """Sentences that say what they count. `judged` has each claim's source and verdict."""
    pairs = list(judged)
    checks = [verdict for source, verdict in pairs if source == "labkit"]
    claims = [verdict for source, verdict in pairs if source != "labkit"]
    sentences = []
    if claims:
        sentences.append(f"Of the study's {counted(len(claims), 'claim')}: {tally(claims)}.")
    if checks:
        outcomes = tally(checks)
        for verdict in (Verdict.HOLDS, Verdict.FAILS):
            if checks.count(verdict) > 1:
                outcomes = outcomes.replace(verdict, verdict.removesuffix("s"))
        sentences.append(f"Of labkit's own {counted(len(checks), 'check')}: {outcomes}.")
    return " ".join(sentences)


def claim_rows(claims: Iterable[Claim]) -> list[tuple[object, ...]]:
    """The rows of `claims.csv`. Why a claim is not testable follows its statement."""
    rows: list[tuple[object, ...]] = []
    for claim in claims:
        measured = claim.measured or Comparison(math.nan, math.nan, math.nan, 0)
        reason = f" ({claim.note})" if claim.verdict is Verdict.NOT_TESTABLE else ""
        figures = (claim.published, measured.ratio, measured.low, measured.high)
        rows.append(
            (claim.statement + reason, *figures, str(claim.verdict), claim.source, claim.kind)
        )
    return rows


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    return pd.DataFrame(claim_rows(claims), columns=CLAIM_COLUMNS)
