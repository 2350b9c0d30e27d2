"""Tables under a heading, for the terminal."""

import textwrap
from collections.abc import Sequence

import pandas as pd

from labkit.charts.text import plain_table, printable
from labkit.measure.claims import count_verdicts
from labkit.measure.run_folder import CLAIMS
from labkit.units import format_number, format_ratio

_CLAIMS_PRINTED, _WIDTH = 12, 100


def print_section(heading: str, table: pd.DataFrame, *, header: bool = True) -> None:
    lines = plain_table(table).splitlines()[0 if header else 1 :]
    print(heading, *(f"  {line}" for line in lines), "", sep="\n")


def print_answer(name: str, paragraphs: Sequence[str]) -> None:
    lines = (
        textwrap.fill(
            printable(each),
            _WIDTH,
            initial_indent="  ",
            subsequent_indent="  ",
            break_on_hyphens=False,
        )
        for each in paragraphs
    )
    print(f"{name}:", *lines, "", sep="\n")


def print_claims(study: str, claims: pd.DataFrame) -> None:
    """For a notebook of the user's own, whose answer only it can word."""
    if claims.empty:
        return
    counts = count_verdicts(zip(claims["source"], claims["verdict"], strict=True))
    if len(claims) > _CLAIMS_PRINTED:
        counts += f" These are the first {_CLAIMS_PRINTED} in {CLAIMS}."
    first = claims.head(_CLAIMS_PRINTED)
    shown = {
        "verdict": first["verdict"],
        "published": first["published"].map(format_number),
        "ratio": list(map(format_ratio, first["measured"], first["low"], first["high"])),
        "claim": first["claim"],
    }
    print_section(f"{study}: {counts}", pd.DataFrame(shown))
