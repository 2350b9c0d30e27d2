"""The notebook's parameters, and the sizes that each scale stands for."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from pydantic import Field

from labkit.measure.settings import Scale, Selection, StudySettings, TimeLimit
from labkit.studies.interning.wrapper import LARGEST_VALUE, RUNTIME_RANGE, Runtime

Group = Literal["types", "programs", "GHC"]
Highest = Annotated[int, Field(ge=0, le=LARGEST_VALUE)]
Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class Sizes:
    """The proposal has no sizes, so these are set by how long a run may take."""

    values: int
    lexer: int
    graph: int
    records: int
    ghc_modules: int
    ghc_optimisation: str
    ghc_rounds: int
    rounds: int


SIZES: dict[Scale, Sizes] = {
    "smoke": Sizes(20_000, 1_000, 1_000, 1_000, 8, "-O0", ghc_rounds=1, rounds=1),
    "quick": Sizes(100_000, 10_000, 8_000, 20_000, 8, "-O0", ghc_rounds=3, rounds=4),
    "paper": Sizes(500_000, 40_000, 30_000, 60_000, 10, "-O", ghc_rounds=3, rounds=5),
}


class InterningSettings(StudySettings):
    """`source` replaces the workloads with the user's own program."""

    compilers: Selection[str] = Field(default=["8.10.7", "9.12.1"])
    runtimes: Selection[Runtime] = Field(default=list(get_args(Runtime)))
    workloads: Selection[Group] = Field(default=list(get_args(Group)))
    low: Annotated[int, Field(ge=-LARGEST_VALUE, le=0)] = RUNTIME_RANGE[0]
    high: Highest = RUNTIME_RANGE[1]
    share: Share = 1.0
    swept_highs: Annotated[Selection[Highest], Field(max_length=20)] = Field(
        default=[15, 255, 4095, 65535]
    )
    swept_shares: Annotated[Selection[Share], Field(max_length=20)] = Field(
        default=[0.0, 0.1, 0.25, 0.5, 0.75, 1.0]
    )
    source: str | None = None
    arguments: list[str] = Field(default=[])
    ghc_flags: list[str] = Field(default=[])
    time_limit_s: TimeLimit | None = 600

    @property
    def highs(self) -> list[int]:
        return sorted({self.high, *self.swept_highs})
