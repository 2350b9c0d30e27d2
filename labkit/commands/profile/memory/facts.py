"""What a run folder keeps of the memory profile, as records."""

from collections.abc import Sequence
from typing import Literal

from labkit.commands.profile.series import series_of
from labkit.commands.profile.settings import HEAP
from labkit.measure.metrics import Metric
from labkit.measure.records import Facts
from labkit.measure.run import Run

PEAK = "live bytes"
MEMORY_METRICS = {PEAK: Metric("bytes", exact=True)}

Kind = Literal["thunks", "structure", "top-level", "stack", "threads", "slices", "pinned"]
# A leak wastes what it holds. What `grows` may be needed, and what is `in use` stopped growing.
Verdict = Literal["leak", "grows", "in use"]

_HOLDER_TEXTS = ("kind", "verdict", "what", "held_by", "also_held_by", "cure")


class Holding(Facts, frozen=True):
    """What one place has allocated. `beside` is what libraries allocated, and it holds."""

    source: str
    name: str
    text: str
    holds: str
    beside: str
    peak_bytes: int
    growing: bool


class Step(Facts, frozen=True):
    """`source` is empty for what is not the user's."""

    name: str
    source: str = ""


class Holder(Facts, frozen=True):
    """`what` and `held_by` are the two halves of a sentence, and `made_at` has the largest first.

    One with no name of its own, such as a local Map, takes that of the code that fills it.
    """

    name: str
    source: str
    bytes: int
    growing: bool
    kind: Kind
    verdict: Verdict
    what: str
    held_by: str
    also_held_by: str
    cure: str
    path: list[Step]
    made_at: list[Step]


class Sharing(Facts, frozen=True):
    """`saved_bytes` is the least that sharing the equal ones among these closures would save."""

    name: str
    closures: int
    bytes: int
    saved_bytes: int


class Finding(Facts, frozen=True):
    """A sentence on the whole process. One that `leads` belongs in the answer."""

    text: str
    leads: bool


class MemoryProfile(Facts, frozen=True):
    """A profile by census has no `holders`. Theirs, and those of `heap`, are at one moment."""

    heap: list[Holding]
    peak_bytes: float | None
    holders: Sequence[Holder] = ()
    sharing: Sequence[Sharing] = ()
    findings: Sequence[Finding] = ()


def memory_of(run: Run) -> MemoryProfile:
    def rows(kind: str, *texts: str) -> list[dict[str, object]]:
        found = series_of(run, HEAP, kind, texts).to_dict("records")
        return [{str(column): cell for column, cell in row.items()} for row in found]

    steps = rows("steps", "of")
    holders = [
        row
        | {
            part: [step for step in steps if (step["holder"], step["of"]) == (rank, part)]
            for part in ("path", "made_at")
        }
        for rank, row in enumerate(rows("holders", *_HOLDER_TEXTS))
    ]
    peaks = [trial.values[PEAK] for trial in run.trials(HEAP) if PEAK in trial.values]
    return MemoryProfile.model_validate(
        {
            "heap": rows("sites"),
            "peak_bytes": peaks[0] if peaks else None,
            "holders": holders,
            "sharing": rows("sharing"),
            "findings": rows("findings"),
        }
    )
