"""`--fail-over` for commands. A limit on a count has that count taken, in rounds of its own."""

import dataclasses
import os
import tempfile
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from labkit.analysis.command_lines import split_command
from labkit.analysis.gate import Gate, Gated, judge, parse_limits
from labkit.formats.any_format import read_any
from labkit.formats.reading import UnreadableError
from labkit.measure.counts import count_ratio, padding
from labkit.measure.experiment import Bench, Benchmark, Observation, Variant
from labkit.measure.metrics import Metric
from labkit.measure.plans import Experiment
from labkit.measure.run import Run
from labkit.measure.stats import FEWEST_ROUNDS, Comparison
from labkit.toolchains.native import counting_instructions

_TIMED = {"time": "total elapsed", "cpu": "total cpu", "rss": "peak RSS"}
_COUNTED = {"allocated": Metric("bytes", exact=True), "instructions": Metric("count", exact=True)}
_WHY_NOT = {"allocated": "no program built by GHC reported it"}


def limits_of(fail_over: Sequence[str], *, is_server: bool = False) -> dict[str, float]:
    return parse_limits(fail_over, list(_TIMED) if is_server else [*_TIMED, *_COUNTED])


def with_counts(
    plan: Experiment, commands: Mapping[str, str], limits: Collection[str], stdin: Path | None
) -> Experiment:
    wanted = {name: metric for name, metric in _COUNTED.items() if name in limits}
    benchmarks = list(plan.benchmarks)
    for metric in wanted:
        variants = [
            Variant(name, partial(_count, metric, split_command(command), stdin))
            for name, command in commands.items()
        ]
        benchmarks.append(Benchmark(metric, variants, rounds=FEWEST_ROUNDS, warms_up=False))
    return dataclasses.replace(plan, benchmarks=benchmarks, metrics={**plan.metrics, **wanted})


def _count(metric: str, words: list[str], stdin: Path | None, bench: Bench) -> Observation:
    environment = os.environ | padding(bench.round)
    with tempfile.TemporaryDirectory(prefix="labkit-") as name:
        folder = Path(name)
        if metric == "instructions":
            valgrind = counting_instructions(folder / "counts", with_children=True)
            bench.run([*valgrind, *words], stdin=stdin, env=environment)
        else:  # the runtime takes a bare -t even without -rtsopts
            environment["GHCRTS"] = f"{os.environ.get('GHCRTS', '')} -t"
            bench.run(words, stdin=stdin, stderr=folder / "counts", env=environment)
        try:
            readings = [each for path in folder.iterdir() for each in read_any(path.read_bytes())]
        except UnreadableError:
            return Observation({})
    key = "instructions" if metric == "instructions" else "allocated_bytes"
    counts = [each.figures[key] for each in readings if key in each.figures]
    return Observation({metric: sum(counts)} if counts else {})


def gate_of(run: Run, benchmark: str, limits: Mapping[str, float], rss_floor_bytes: int) -> Gate:
    first, *others = run.plans[benchmark].variants

    def compared(name: str, metric: str) -> Comparison:
        if metric in _COUNTED:
            ours, theirs = (run.values(metric, each, metric).values() for each in (name, first))
            why_not = "" if ours and theirs else _WHY_NOT.get(metric, "")
            return dataclasses.replace(count_ratio(ours, theirs), caveat=why_not)
        found = run.compare(benchmark, name, _TIMED[metric])
        sizes = [run.median(benchmark, each, _TIMED["rss"]) for each in (name, first)]
        if metric == "rss" and max(sizes) <= rss_floor_bytes:
            return dataclasses.replace(found, caveat="both are too small to measure")
        return found

    figures = (Gated(f"“{name}”", m, compared(name, m)) for name in others for m in limits)
    return judge(limits, figures)
