"""Commands as the variants of one benchmark."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import Field

from labkit.analysis.command_lines import digest_of, files_named, input_file, split_command
from labkit.analysis.compare.limits import limits_of, with_counts
from labkit.analysis.gate import fail_over_option
from labkit.files import hide_home
from labkit.measure.experiment import Bench, Benchmark, Observation, Variant
from labkit.measure.metrics import PROCESS_METRICS, process_values
from labkit.measure.parameters import operand, option
from labkit.measure.plans import Experiment
from labkit.measure.process import rss_floor_bytes
from labkit.measure.records import Facts
from labkit.measure.settings import ClusterSettings, Rounds
from labkit.measure.value_types import Items, Maybe, Text

MOST_COMMANDS = 100

BENCHMARK = "commands"


class CompareSettings(ClusterSettings):
    commands: Annotated[Items[Text], Field(min_length=2, max_length=MOST_COMMANDS)] = operand(
        ["sleep 0.01", "sleep 0.02"],
        "the baseline first; each is run without a shell",
        metavar="CMD",
        many=True,
    )
    rounds: Rounds = option(10, "how often each command is measured", metavar="N")
    same_output: bool = option(False, "fail a command whose standard output is not the first's")
    stdin: Maybe[Text] = option(None, "a file to give every run as standard input", metavar="FILE")
    fail_over: Items[Text] = fail_over_option()


class CompareFacts(Facts, frozen=True):
    rss_floor_bytes: int = 0


def experiment(settings: CompareSettings) -> Experiment:
    commands: dict[str, str] = {}
    for number, command in enumerate(settings.commands, start=1):
        name = hide_home(command)
        if name in commands:  # a command against itself is a fair test of the machine
            name = f"{name} (#{number})"
        commands[name] = command
    stdin = input_file(settings.stdin) if settings.stdin else None
    plan = commands_experiment(
        commands, settings.rounds, same_output=settings.same_output, stdin=stdin
    )
    return with_counts(plan, commands, limits_of(settings.fail_over), stdin)


def commands_experiment(
    commands: Mapping[str, str], rounds: int, *, same_output: bool, stdin: Path | None = None
) -> Experiment:
    words = {name: split_command(command) for name, command in commands.items()}
    variants = [
        Variant(name, partial(_measure, each, same_output=same_output, stdin=stdin))
        for name, each in words.items()
    ]
    watched = {k: path for each in words.values() for k, path in files_named(each).items()}
    if stdin:
        watched["the standard input"] = stdin
    return Experiment(
        benchmarks=[Benchmark(BENCHMARK, variants)],
        metrics=PROCESS_METRICS,
        rounds=rounds,
        inputs={f"the command of {n}": c for n, c in commands.items() if hide_home(c) not in n},
        watched=watched,
        facts=CompareFacts(rss_floor_bytes=rss_floor_bytes()),
    )


def _measure(
    words: list[str], bench: Bench, *, same_output: bool, stdin: Path | None
) -> Observation:
    if not same_output:
        return Observation(process_values(bench.run(words, stdin=stdin)))
    output = bench.raw / "stdout"
    try:
        usage = bench.run(words, stdin=stdin, stdout=output)
        answer = digest_of(output)
    finally:
        output.unlink(missing_ok=True)
    return Observation(process_values(usage), answer)
