"""The notebook's parameters, and the sizes that each scale stands for."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from pydantic import Field

from labkit.measure.parameters import option
from labkit.measure.settings import Scale, TimeLimit, time_limit
from labkit.measure.value_types import Maybe, Number, Selection, Text, Whole
from labkit.running.own_program import OwnProgramSettings
from labkit.studies.interning.wrapper import LARGEST_VALUE, RUNTIME_RANGE, Runtime

Group = Literal["types", "programs", "GHC"]
Highest = Annotated[Whole, Field(ge=0, le=LARGEST_VALUE)]
Share = Annotated[Number, Field(ge=0, le=1)]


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


class InterningSettings(OwnProgramSettings):
    profiling_compiler: Maybe[Text] = option(
        "9.2.8", "a GHC with profiling libraries, for one -prof build; or None"
    )
    runtimes: Selection[Runtime] = option(list(get_args(Runtime)), "to take timings under")
    workloads: Selection[Group] = option(list(get_args(Group)), "any of these three")
    low: Annotated[Whole, Field(ge=-LARGEST_VALUE, le=0)] = option(
        RUNTIME_RANGE[0], "the lowest value shared"
    )
    high: Highest = option(RUNTIME_RANGE[1], "the highest value shared")
    share: Share = option(1.0, "of the values in a list of one type are in that range")
    swept_highs: Annotated[Selection[Highest], Field(max_length=20)] = option(
        [15, 255, 4095, 65535], "other highest values, for the sweep of the range"
    )
    swept_shares: Annotated[Selection[Share], Field(max_length=20)] = option(
        [0.0, 0.1, 0.25, 0.5, 0.75, 1.0], "for the sweep of the share in range"
    )
    time_limit_s: Maybe[TimeLimit] = time_limit(600)

    @property
    def profiling_compilers(self) -> list[str]:
        """Empty where no profiling build is made."""
        return [self.profiling_compiler] if self.profiling_compiler and not self.source else []

    @property
    def highs(self) -> list[int]:
        return sorted({self.high, *self.swept_highs})
