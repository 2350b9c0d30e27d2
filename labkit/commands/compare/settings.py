"""The parameters of `compare`."""

from typing import Annotated

from pydantic import Field

from labkit.measure.parameters import operand, option
from labkit.measure.settings import ClusterSettings, Rounds
from labkit.measure.value_types import Items, Maybe, Text
from labkit.running.command_lines import program_name
from labkit.running.exit_status import ExitStatuses, exit_status_option
from labkit.running.gate import fail_over_option
from labkit.running.servers import ServerSettings

MOST_COMMANDS = 100


class CompareSettings(ServerSettings, ClusterSettings):
    commands: Annotated[Items[Text], Field(min_length=2, max_length=MOST_COMMANDS)] = operand(
        ["sleep 0.01", "sleep 0.02"],
        "the baseline first; each is run without a shell",
        metavar="CMD",
        many=True,
    )
    rounds: Rounds = option(10, "how often each command is measured", metavar="N")
    same_output: bool = option(False, "fail a command whose standard output is not the first's")
    exit_status: ExitStatuses = exit_status_option()
    stdin: Maybe[Text] = option(None, "a file to give every run as standard input", metavar="FILE")
    fail_over: Items[Text] = fail_over_option()
    pauses: bool = option(False, "for Haskell servers: compare their GC pauses too")

    @property
    def subject(self) -> str:
        return ", ".join(dict.fromkeys(program_name(each.split()) for each in self.commands))
