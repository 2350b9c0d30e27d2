"""A stack in the user's terms, and what was spent on each."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple


class Role(StrEnum):
    OWN = "your code"
    LIBRARY = "library"
    FOREIGN = "foreign call"
    RUNTIME = "runtime"
    COLLECTOR = "collector"
    WAITING = "waiting"


class Frame(NamedTuple):
    """Only the user's own source gives a `file` and a `line`."""

    name: str
    role: Role
    file: str = ""
    line: int = 0

    @property
    def source(self) -> str:
        return f"{self.file}:{self.line}" if self.file else ""


# Outermost first, and never empty. The collector's has a second frame for what it was doing.
Stack = tuple[Frame, ...]
Amounts = defaultdict[Stack, float]

COLLECTOR = Frame("the garbage collector", Role.COLLECTOR)
RUNTIME = Frame("the runtime", Role.RUNTIME)
GLUE = Frame("thunk updates and unknown calls", Role.RUNTIME)
WAITING = Frame("waiting", Role.WAITING)
DEEP = Frame("(a deep stack)", Role.RUNTIME)


@dataclass
class Spending:
    """`samples` and `allocation_samples` are how many lie behind `time` and `allocated_bytes`.

    Of the samples `in_haskell`, so many came `with_stack`.
    """

    time: Amounts = field(default_factory=lambda: defaultdict(float))
    allocated_bytes: Amounts = field(default_factory=lambda: defaultdict(float))
    samples: int = 0
    allocation_samples: int = 0
    in_haskell: int = 0
    with_stack: int = 0


def charged_frame(stack: Stack) -> Frame:
    """The innermost of the user's own. Failing that, what was running."""
    if stack[0] == COLLECTOR:
        return COLLECTOR
    return next((frame for frame in reversed(stack) if frame.role == Role.OWN), stack[-1])
