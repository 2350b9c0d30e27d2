"""The parameters of `bench`."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from labkit.measure.parameters import operand, option
from labkit.measure.settings import Rounds, Settings, TimeLimit, time_limit
from labkit.measure.stats import FEWEST_ROUNDS
from labkit.measure.value_types import Items, Maybe, Number, Text, Whole
from labkit.project.options import GHC_MEANING, build_option
from labkit.running.exit_status import ExitStatuses, exit_status_option
from labkit.running.gate import METRIC_NAMES, fail_over_option, parse_limits

EXAMPLE = Path(__file__).with_name("example")


class BenchSettings(Settings):
    project: Maybe[Text] = operand(
        None, "a Cabal or Stack project, or a folder of .hs files", metavar="DIR"
    )
    command: Items[Text] = operand(
        [], "the command to measure, after --; it runs in a copy of DIR", metavar="CMD", many=True
    )
    rev: Items[Text] = option(
        [],
        "a commit, a range, or . for the working tree, which is the default",
        metavar="REV|A..B",
    )
    ghc: Items[Text] = option([], f"a compiler; {GHC_MEANING}", metavar="VERSION|PATH")
    ghc_options: Items[Text] = option([], "one variant's flags, such as -O2", metavar="FLAGS")
    build: Maybe[Text] = build_option()
    fail_over: Items[Text] = fail_over_option()
    rounds: Annotated[Rounds, Field(ge=FEWEST_ROUNDS)] = option(
        10, "how often each variant is measured", metavar="N"
    )
    instructions: bool = option(False, "also count instructions, under Valgrind")
    profile: bool = option(False, "profile both sides of a step, and name the lines that moved")
    time_builds: bool = option(False, "build each variant up to 5 more times, for an interval")
    same_output: bool = option(False, "fail a variant whose standard output is not the first's")
    exit_status: ExitStatuses = exit_status_option()
    least_step: Annotated[Number, Field(ge=0, le=1000)] = option(
        0.5, "the smallest change in a count that is a step in a range", metavar="PERCENT"
    )
    most_builds: Annotated[Whole, Field(ge=2)] = option(
        32, "how many commits of a range may be built", metavar="N"
    )
    cache: bool = option(True, "use builds that were kept from earlier runs")
    markdown: bool = option(False, "print a table for a pull request")
    time_limit_s: Maybe[TimeLimit] = time_limit(
        None, "the most seconds for each run; by default scaled from the first variant"
    )

    @property
    def folder(self) -> Path:
        return Path(self.project).expanduser().absolute() if self.project else EXAMPLE

    @property
    def own_folder(self) -> Path | None:
        return self.folder

    @property
    def limits(self) -> dict[str, float]:
        return parse_limits(self.fail_over, METRIC_NAMES)

    @property
    def counts_instructions(self) -> bool:
        return self.instructions or "instructions" in self.limits

    @property
    def repeats_builds(self) -> bool:
        return self.time_builds or "build" in self.limits

    def identity(self) -> dict[str, Any]:
        return {name: value for name, value in super().identity().items() if name != "markdown"}
