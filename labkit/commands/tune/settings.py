"""The parameters of a search for RTS flags."""

import os
import shlex
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from labkit.haskell.rts_flags import size_bytes
from labkit.measure.parameters import operand, option
from labkit.measure.settings import ClusterSettings, TimeLimit, time_limit
from labkit.measure.value_types import Items, Maybe, Number, Text, Whole
from labkit.running.command_lines import program_name
from labkit.running.exit_status import ExitStatuses, exit_status_option
from labkit.running.pauses import LONGEST_PAUSE, P99_PAUSE
from labkit.running.servers import ServerSettings

Goal = Literal["wall", "cpu", "pause", "p99", "memory", "throughput"]

ELAPSED, RSS = "total elapsed", "peak RSS"
GOAL_METRICS = {
    "wall": ELAPSED,
    "cpu": "total cpu",
    "pause": LONGEST_PAUSE,
    "p99": P99_PAUSE,
    "memory": RSS,
    "throughput": ELAPSED,
}
SERVER_GOALS = ("p99", "throughput")

# A warm-up, two runs of the default, one guess beside it, and three rounds to confirm that.
FEWEST_RUNS = 12
MOST_RUNS = 1000

_SMALLEST_CAP_BYTES = 2**20


def _is_size(text: str) -> str:
    if (size_bytes(text) or 0) < _SMALLEST_CAP_BYTES:
        raise ValueError("write a size of at least 1m, such as 500m or 2g")
    return text


def _as_line(command: object) -> object:
    """One word that names no file is a whole command line in quotes."""
    if not isinstance(command, list | tuple):
        return command
    words = list(map(str, command))
    return words[0] if len(words) == 1 and not os.path.exists(words[0]) else shlex.join(words)


CommandLine = Annotated[Text, BeforeValidator(_as_line)]


class TuneSettings(ServerSettings, ClusterSettings):
    command: Maybe[CommandLine] = operand(
        None, "the command, run without a shell; {} marks where flags go", metavar="CMD", many=True
    )
    goal: Goal = option("wall", "what to improve; pause is the longest, p99 the 99th percentile")
    memory_cap: Maybe[Annotated[Text, AfterValidator(_is_size)]] = option(
        None, "the most peak RSS to accept, such as 500m or 2g", metavar="SIZE"
    )
    pause_cap_ms: Maybe[Annotated[Number, Field(gt=0)]] = option(
        None, "the longest GC pause to accept", flag="--pause-cap", metavar="MS"
    )
    slowdown_cap: Maybe[Annotated[Number, Field(ge=0)]] = option(
        None, "the most wall time to accept, in percent over the default's", metavar="PERCENT"
    )
    budget_s: Annotated[Number, Field(gt=0, le=10_000_000)] = option(
        600, "the most seconds for all runs together", flag="--budget", metavar="SECONDS"
    )
    runs: Annotated[Whole, Field(ge=6, le=MOST_RUNS)] = option(
        45, "the most runs of the search", metavar="N"
    )
    stdin: Maybe[Text] = option(None, "a file to give every run as standard input", metavar="FILE")
    reset: Maybe[Text] = option(None, "a command to run, untimed, before every run", metavar="CMD")
    outputs: Items[Text] = option(
        [], "files that the command writes, to compare too", flag="--output", metavar="FILE"
    )
    any_output: bool = option(False, "check only the exit status")
    exit_status: ExitStatuses = exit_status_option()
    ghcrts: bool = option(False, "pass flags in GHCRTS, which every Haskell child inherits")
    time_limit_s: Maybe[TimeLimit] = time_limit(
        None, "the most seconds for each run; by default set from the first runs"
    )

    @property
    def cap_bytes(self) -> int | None:
        return size_bytes(self.memory_cap) if self.memory_cap else None

    @property
    def minds_pauses(self) -> bool:
        return self.goal in ("pause", "p99") or self.pause_cap_ms is not None

    def name_of(self, metric: str) -> str:
        """As a sentence has it."""
        names = {
            ELAPSED: "load's time" if self.load else "wall time",
            "total cpu": "CPU time",
            P99_PAUSE: "99th-percentile pause",
        }
        return names.get(metric, metric)

    @property
    def subject(self) -> str:
        return program_name((self.command or "").split())
