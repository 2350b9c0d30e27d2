"""`--fail-over` for commands. A limit on a count has that count taken, in rounds of its own."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from labkit.commands.compare.facts import BENCHMARK, CompareFacts
from labkit.formats.any_format import read_any
from labkit.formats.reading import UnreadableError
from labkit.measure.counts import count_ratio, padding
from labkit.measure.experiment import Benchmark, Harness, Observation, Variant
from labkit.measure.metrics import Metric
from labkit.measure.plans import Experiment
from labkit.measure.run import Run
from labkit.measure.screening import how_it_failed
from labkit.measure.stats import FEWEST_ROUNDS, Comparison, quotients
from labkit.running.command_lines import split_command
from labkit.running.further_rounds import further_rounds
from labkit.running.gate import Gated, parse_limits
from labkit.scratch import Scratch
from labkit.toolchains.native import counting_instructions

_TIMED = {"time": "total elapsed", "cpu": "total cpu", "rss": "peak RSS"}
_COUNTED = {"allocated": Metric("bytes", exact=True), "instructions": Metric("count", exact=True)}
_WHY_NOT = {"allocated": "no program built by GHC reported it"}


def limits_of(fail_over: Sequence[str], *, is_server: bool = False) -> dict[str, float]:
    return parse_limits(fail_over, list(_TIMED) if is_server else [*_TIMED, *_COUNTED])


def with_limits(
    plan: Experiment,
    commands: Mapping[str, str],
    limits: Mapping[str, float],
    stdin: Path | None,
    accepted: Sequence[int],
) -> Experiment:
    if not limits:
        return plan
    wanted = {name: metric for name, metric in _COUNTED.items() if name in limits}
    benchmarks = list(plan.benchmarks)
    for metric in wanted:
        variants = [
            Variant(name, partial(_count, metric, split_command(command), stdin, accepted))
            for name, command in commands.items()
        ]
        benchmarks.append(Benchmark(metric, variants, rounds=FEWEST_ROUNDS, warms_up=False))
    return dataclasses.replace(
        plan,
        benchmarks=benchmarks,
        metrics={**plan.metrics, **wanted},
        more_rounds=partial(_more_rounds, limits),
    )


def _more_rounds(limits: Mapping[str, float], run: Run, benchmark: str) -> int | None:
    return further_rounds(limits, gated(run, limits), run, benchmark)


def _count(
    metric: str, words: list[str], stdin: Path | None, accepted: Sequence[int], harness: Harness
) -> Observation:
    run = partial(harness.run, stdin=stdin, accepted=accepted)
    environment = os.environ | padding(harness.round)
    with Scratch() as folder:
        if metric == "instructions":
            valgrind = counting_instructions(folder / "counts", with_children=True)
            run([*valgrind, *words], env=environment)
        else:  # the runtime takes a bare -t even without -rtsopts
            environment["GHCRTS"] = f"{os.environ.get('GHCRTS', '')} -t"
            run(words, stderr=folder / "counts", env=environment)
        try:
            readings = [each for path in folder.iterdir() for each in read_any(path.read_bytes())]
        except UnreadableError:
            return Observation({})
    key = "instructions" if metric == "instructions" else "allocated_bytes"
    counts = [each.figures[key] for each in readings if key in each.figures]
    return Observation({metric: sum(counts)} if counts else {})


def gated(run: Run, limits: Mapping[str, float]) -> list[Gated]:
    first, *others = run.plans[BENCHMARK].variants
    return [_gated(run, name, first, metric) for name in others for metric in limits]


def _gated(run: Run, name: str, first: str, metric: str) -> Gated:
    benchmark, stored = (metric, metric) if metric in _COUNTED else (BENCHMARK, _TIMED[metric])
    ours, theirs = (run.values(benchmark, each, stored) for each in (name, first))
    if metric in _COUNTED:
        why_not = "" if ours and theirs else _WHY_NOT.get(metric, "")
        found = dataclasses.replace(count_ratio(ours.values(), theirs.values()), caveat=why_not)
    else:
        found = _timed(run, name, first, metric)
    return Gated(
        f"“{name}”",
        metric,
        found,
        ratios=quotients(ours, theirs),
        benchmark=benchmark,
        looks=run.manifest.looks.get(benchmark, ()),
        fault=how_it_failed(run.failed_trials, name) or how_it_failed(run.failed_trials, first),
    )


def _timed(run: Run, name: str, first: str, metric: str) -> Comparison:
    found = run.compare(BENCHMARK, name, _TIMED[metric])
    sizes = [run.median(BENCHMARK, each, _TIMED["rss"]) for each in (name, first)]
    if metric == "rss" and max(sizes) <= run.facts(CompareFacts).rss_floor_bytes:
        return dataclasses.replace(found, caveat="both are too small to measure")
    return found
