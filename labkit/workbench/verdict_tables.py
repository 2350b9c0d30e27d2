"""Claims as tables, with labkit's own checks apart from what the study said."""

from collections.abc import Sequence

import pandas as pd

from labkit.charts.text import Group, Table
from labkit.measure.claims import JUDGED_ON_THE_SERVER, SIZE_NOT_JUDGED, Claim, server_and_engine
from labkit.measure.results import Result
from labkit.measure.stats import Comparison
from labkit.units import MISSING, counted

_MOST_CHECKS_UNFOLDED = 5


def main_claims(result: Result) -> list[Claim]:
    return [claim for claim in result.headlines or result.claims if claim.source == "study"]


def labelled_ratios(claim: Claim, origin: str) -> dict[str, Comparison | None]:
    if not claim.stand_in:
        return {origin: claim.measured}
    server, engine = server_and_engine(origin)
    return {server: claim.measured, engine: claim.stand_in.measured}


def main_first(result: Result, origin: str) -> Group:
    """The study's other claims are folded away, and so are many checks."""
    main = main_claims(result)
    shown = {claim.statement for claim in main}
    others = [c for c in result.claims if c.source == "study" and c.statement not in shown]
    checks = [claim for claim in result.claims if claim.source == "labkit"]
    return Group(
        [
            *_table(main, origin, _of_study(main, "main claim" if others else "claim")),
            *_table(others, origin, _of_study(others, "other claim"), folded=True),
            *_table(checks, origin, _of_ours(checks), folded=len(checks) > _MOST_CHECKS_UNFOLDED),
        ]
    )


def in_full(result: Result, origin: str) -> Group:
    claims = [claim for claim in result.claims if claim.source == "study"]
    checks = [claim for claim in result.claims if claim.source == "labkit"]
    return Group(
        [
            *_table(claims, origin, _of_study(claims, "claim")),
            *_table(checks, origin, _of_ours(checks)),
        ]
    )


def _of_study(claims: Sequence[Claim], noun: str) -> str:
    return f"The study's {counted(len(claims), noun)}"


def _of_ours(checks: Sequence[Claim]) -> str:
    return f"labkit's own {counted(len(checks), 'check')}, not the study's"


def _table(
    claims: Sequence[Claim], origin: str, caption: str, *, folded: bool = False
) -> list[Table]:
    if not claims:
        return []
    noun = "claim" if claims[0].source == "study" else "check"
    rows = [
        {
            noun: (claim.stand_in or claim).statement,
            "published": claim.published_text,
            **{
                f"{label} (95% interval)": str(found) if found else MISSING
                for label, found in labelled_ratios(claim, origin).items()
            },
            "verdict": str(claim.verdict),
            "why": claim.note.removeprefix(SIZE_NOT_JUDGED),
        }
        for claim in claims
    ]
    table = pd.DataFrame(rows)
    notes = []
    if noun == "claim" and (table["published"] == MISSING).any():
        notes.append("A claim with no published figure is judged on its direction or its bound.")
    if any(claim.stand_in for claim in claims):
        notes.append(JUDGED_ON_THE_SERVER)
    if any(claim.note == SIZE_NOT_JUDGED for claim in claims):
        notes.append(SIZE_NOT_JUDGED)
    blank = [name for name in ("published", "why") if table[name].isin(["", MISSING]).all()]
    return [Table(table.drop(columns=blank), caption, notes, folded)]
