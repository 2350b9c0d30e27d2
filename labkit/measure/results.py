"""What a study makes of a run. The terminal, JSON, the notebook and the page all show this."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from labkit.lazy import pd
from labkit.measure.claims import Claim
from labkit.measure.stats import Comparison
from labkit.measure.wording import sentences

MOST_OPENING_SENTENCES = 3


@dataclass(frozen=True, kw_only=True)
class ChartRow:
    """A study's main change of time, for a chart of all studies. `change` says what was done."""

    change: str
    published: float
    measured: Comparison


@dataclass(frozen=True, kw_only=True)
class Result:
    """`answer` has paragraphs. Its first sentence says yes, no or partly, with at most two numbers.
    Conditions and the unfavourable case follow.

    `details` are further sentences. `headlines` are the main ones among many `claims`. Where the
    answer rests on a recording, `measured_here` has the run's own figures, and `basis` says how
    the recording was made.
    """

    answer: Sequence[str]
    details: Sequence[str] = ()
    chart_row: ChartRow | None = None
    claims: Sequence[Claim] = ()
    headlines: Sequence[Claim] = ()
    measured_here: Sequence[str] = ()
    basis: str = ""

    @property
    def first_sentence(self) -> str:
        return sentences(self.answer[0])[0] if self.answer else ""

    def opening_and_rest(self) -> tuple[list[str], list[str]]:
        """The paragraphs of the first few sentences, and those of all others."""
        opening, rest, room = [], [], MOST_OPENING_SENTENCES
        for paragraph in map(sentences, filter(None, self.answer)):
            opening.append(" ".join(paragraph[:room]))
            rest.append(" ".join(paragraph[room:]))
            room = max(room - len(paragraph), 0)
        return list(filter(None, opening)), list(filter(None, rest))


class CommandResult(Result, ABC):
    """The result of a job that is also a command and a Python call."""

    @abstractmethod
    def text(self) -> str:
        """What the command prints."""

    @abstractmethod
    def as_json(self) -> object:
        """What it prints with `--json`."""

    @abstractmethod
    def table(self) -> pd.DataFrame:
        """What the Python call returns."""

    def require_success(self) -> None:
        """Raise, once the result has been shown, if it should set the command's exit status."""
