"""Commands as the variants of one benchmark."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from labkit.commands.compare.facts import BENCHMARK, CompareFacts
from labkit.commands.compare.limits import limits_of, with_limits
from labkit.commands.compare.settings import CompareSettings
from labkit.errors import InputError
from labkit.files import hide_home
from labkit.measure.experiment import Benchmark, Harness, Observation, Variant
from labkit.measure.metrics import PROCESS_METRICS, Metric, process_values
from labkit.measure.plans import Experiment
from labkit.measure.process import TrialError, Usage, rss_floor_bytes
from labkit.running.command_lines import (
    digest_of,
    files_named,
    input_file,
    split_command,
    with_flags,
)
from labkit.running.pauses import LONGEST_PAUSE, MAJORS, P99_PAUSE, eventlog_flags, pauses_during
from labkit.running.servers import Serving, serving_of
from labkit.scratch import Scratch

PAUSES = (LONGEST_PAUSE, P99_PAUSE)

_PAUSE_METRICS = dict.fromkeys(PAUSES, Metric("s")) | {MAJORS: Metric("count")}


def make_plan(settings: CompareSettings) -> Experiment:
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
    method = _Method(settings.same_output, settings.exit_status, stdin, serving, settings.pauses)
    timings = _experiment(commands, settings.rounds, method)
    return with_limits(timings, commands, limits, stdin, settings.exit_status)


def commands_experiment(
    commands: Mapping[str, str], rounds: int, *, same_output: bool, accepted: Sequence[int]
) -> Experiment:
    return _experiment(commands, rounds, _Method(same_output, accepted))


@dataclass(frozen=True)
class _Method:
    """How each command is measured. A server's output is taken to be its load's."""

    same_output: bool
    accepted: Sequence[int]
    stdin: Path | None = None
    serving: Serving | None = None
    pauses: bool = False

    def measure(self, words: list[str], harness: Harness) -> Observation:
        if not self.same_output:
            return self._observe(words, harness, None)
        output = harness.raw / "stdout"
        try:
            return replace(self._observe(words, harness, output), answer=digest_of(output))
        finally:
            output.unlink(missing_ok=True)

    def _observe(self, words: list[str], harness: Harness, stdout: Path | None) -> Observation:
        if self.serving is None:
            usage = harness.run(words, stdin=self.stdin, stdout=stdout, accepted=self.accepted)
            return _observed(usage, {})
        serve = partial(
            self.serving.run, harness, stdin=self.stdin, stdout=stdout, accepted=self.accepted
        )
        if not self.pauses:
            return _observed(serve(words).usage, {})
        with Scratch() as scratch:
            log = scratch / "eventlog"
            served = serve(with_flags(words, eventlog_flags(log)))
            if not (found := pauses_during(log, served.period)):
                raise TrialError("the server left no whole eventlog, which --pauses needs")
        return _observed(served.usage, {name: found[name] for name in _PAUSE_METRICS})


def _observed(usage: Usage, pauses: dict[str, float]) -> Observation:
    return Observation(process_values(usage) | pauses, exit_status=usage.exit_status)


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
