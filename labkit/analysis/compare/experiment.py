"""Commands as the variants of one benchmark."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import Field

from labkit.analysis.command_lines import (
    digest_of,
    files_named,
    input_file,
    split_command,
    with_flags,
)
from labkit.analysis.compare.limits import limits_of, with_limits
from labkit.analysis.compare.records import BENCHMARK, CompareFacts
from labkit.analysis.gate import fail_over_option
from labkit.analysis.pauses import LONGEST_PAUSE, MAJORS, P99_PAUSE, eventlog_flags, pauses_during
from labkit.analysis.servers import ServerSettings, Serving, serving_of
from labkit.errors import InputError
from labkit.files import hide_home
from labkit.measure.experiment import Bench, Benchmark, Observation, Variant
from labkit.measure.metrics import PROCESS_METRICS, Metric, process_values
from labkit.measure.parameters import operand, option
from labkit.measure.plans import Experiment
from labkit.measure.process import TrialError, rss_floor_bytes
from labkit.measure.settings import ClusterSettings, Rounds
from labkit.measure.value_types import Items, Maybe, Text

MOST_COMMANDS = 100

PAUSES = (LONGEST_PAUSE, P99_PAUSE)

_PAUSE_METRICS = dict.fromkeys(PAUSES, Metric("s")) | {MAJORS: Metric("count")}


class CompareSettings(ServerSettings, ClusterSettings):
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
    pauses: bool = option(False, "for Haskell servers: compare their GC pauses too")


def experiment(settings: CompareSettings) -> Experiment:
    commands: dict[str, str] = {}
    for number, command in enumerate(settings.commands, start=1):
        name = hide_home(command)
        if name in commands:  # a command against itself is a fair test of the machine
            name = f"{name} (#{number})"
        commands[name] = command
    stdin = input_file(settings.stdin) if settings.stdin else None
    serving = serving_of(settings, list(map(split_command, settings.commands)))
    limits = limits_of(settings.fail_over, is_server=serving is not None)
    if settings.pauses and not serving:
        raise InputError("--pauses is for servers. Give --load too, or leave it out.")
    method = _Method(settings.same_output, stdin, serving, settings.pauses)
    return with_limits(_experiment(commands, settings.rounds, method), commands, limits, stdin)


def commands_experiment(
    commands: Mapping[str, str], rounds: int, *, same_output: bool
) -> Experiment:
    return _experiment(commands, rounds, _Method(same_output))


@dataclass(frozen=True)
class _Method:
    """How each command is measured. A server's output is taken to be its load's."""

    same_output: bool
    stdin: Path | None = None
    serving: Serving | None = None
    pauses: bool = False

    def measure(self, words: list[str], bench: Bench) -> Observation:
        if not self.same_output:
            return Observation(self._values(words, bench, None))
        output = bench.raw / "stdout"
        try:
            return Observation(self._values(words, bench, output), digest_of(output))
        finally:
            output.unlink(missing_ok=True)

    def _values(self, words: list[str], bench: Bench, stdout: Path | None) -> dict[str, float]:
        if self.serving is None:
            return process_values(bench.run(words, stdin=self.stdin, stdout=stdout))
        if not self.pauses:
            served = self.serving.run(bench, words, stdin=self.stdin, stdout=stdout)
            return process_values(served.usage)
        with tempfile.TemporaryDirectory(prefix="labkit-") as scratch:
            log = Path(scratch, "eventlog")
            logging = with_flags(words, eventlog_flags(log))
            served = self.serving.run(bench, logging, stdin=self.stdin, stdout=stdout)
            if not (found := pauses_during(log, served.period)):
                raise TrialError("the server left no whole eventlog, which --pauses needs")
        return process_values(served.usage) | {name: found[name] for name in _PAUSE_METRICS}


def _experiment(commands: Mapping[str, str], rounds: int, method: _Method) -> Experiment:
    words = {name: split_command(command) for name, command in commands.items()}
    variants = [Variant(name, partial(method.measure, each)) for name, each in words.items()]
    watched = {k: path for each in words.values() for k, path in files_named(each).items()}
    if method.stdin:
        watched["the standard input"] = method.stdin
    if method.serving:
        watched |= method.serving.watched
    pauses = _PAUSE_METRICS if method.pauses else {}
    return Experiment(
        benchmarks=[Benchmark(BENCHMARK, variants)],
        metrics=PROCESS_METRICS | pauses,
        rounds=rounds,
        inputs={f"the command of {n}": c for n, c in commands.items() if hide_home(c) not in n},
        watched=watched,
        facts=CompareFacts(rss_floor_bytes=rss_floor_bytes()),
    )
