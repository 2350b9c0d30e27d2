"""What `--profile` adds to the answer: where each step happened."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from labkit.commands.bench.facts import profiles_of
from labkit.commands.bench.moves import Move, moves_of
from labkit.commands.bench.profiling import MOST_PAIRS, moved_pairs
from labkit.formats.views import shortened
from labkit.measure.run import Run
from labkit.units import MISSING

MOVE_COLUMNS = ["variant", "metric", "before", "after", "source", "in", "text"]

_NOUNS = {"time": "time", "allocated": "allocation"}
_LONGEST_CELL = 60
_METHOD = (
    "Profiles are sampled. A function's figures include the libraries that it calls, and an "
    "edited function's include all unchanged code below it."
)


@dataclass(frozen=True, kw_only=True)
class Explanation:
    moves: Sequence[Move] = ()
    sentences: Sequence[str] = ()
    notes: Sequence[str] = ()

    def rows(self) -> list[list[str]]:
        """Under `MOVE_COLUMNS`."""
        return [
            [
                move.newer,
                move.metric,
                *move.amounts,
                move.source or MISSING,
                shortened(move.name, _LONGEST_CELL) + (", edited" if move.is_edited else ""),
                shortened(move.text, _LONGEST_CELL),
            ]
            for move in self.moves
        ]


def explanation_of(run: Run) -> Explanation:
    if not (pairs := moved_pairs(run)):
        return Explanation(
            notes=["Nothing was profiled: no step was found in the command's time or allocation."]
        )
    moves, sentences, notes = list[Move](), list[str](), [_METHOD]
    for older, newer in pairs[:MOST_PAIRS]:
        found = moves_of(run, older, newer)
        sentences += [_sentence(next(same)) for _, same in groupby(found, lambda move: move.metric)]
        if not found:
            sentences.append(_why_none(run, older, newer))
        moves += found
    if len(pairs) > MOST_PAIRS:
        notes.append(f"Only the {MOST_PAIRS} largest of {len(pairs)} steps were profiled.")
    return Explanation(moves=moves, sentences=sentences, notes=notes)


def _sentence(move: Move) -> str:
    place = f"{move.name}, at {move.source}" if move.source else move.name
    verb, (before, after) = "grew" if move.after > move.before else "shrank", move.amounts
    return (
        f"In {move.newer}, {_NOUNS[move.metric]} {verb} most in {place}: from {before} to {after}."
    )


def _why_none(run: Run, older: str, newer: str) -> str:
    for trial in run.trials(profiles_of(older, newer)):
        if trial.status != "ok":
            return f"{trial.variant} could not be profiled: {trial.reason}."
    return (
        f"No one function of {newer} differs from {older} by more than chance. "
        "Give the command more work."
    )
