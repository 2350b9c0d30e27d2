"""Compare any commands with the first of them."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated

import pandas as pd
from pydantic import Field

from labkit.analysis.command_lines import digest_of, files_named, split_command
from labkit.charts.text import Table
from labkit.charts.theme import Chart
from labkit.charts.trials import trials_chart
from labkit.files import hide_home
from labkit.measure.experiment import (
    PROCESS_METRICS,
    Bench,
    Benchmark,
    Experiment,
    Observation,
    Variant,
    process_values,
)
from labkit.measure.process import rss_floor_bytes
from labkit.measure.run import Run
from labkit.measure.settings import ClusterSettings, Rounds
from labkit.measure.stats import FEWEST_ROUNDS
from labkit.measure.study import Study
from labkit.units import format_bytes, format_quantity, format_ratio

__all__ = ["STUDY", "elapsed_chart", "summary_table"]

MOST_COMMANDS = 100

BENCHMARK = "commands"
_MEDIANS = {"elapsed_s": "total elapsed", "cpu_s": "total cpu", "peak_rss_bytes": "peak RSS"}


class CompareSettings(ClusterSettings):
    commands: Annotated[list[str], Field(min_length=2, max_length=MOST_COMMANDS)] = Field(
        default=["sleep 0.01", "sleep 0.02"]
    )
    rounds: Rounds = 10
    same_output: bool = False


def experiment(settings: CompareSettings) -> Experiment:
    commands: dict[str, str] = {}
    for number, command in enumerate(settings.commands, start=1):
        # A command against itself is a fair test of the machine, so it needs a name of its own.
        name = hide_home(command)
        commands[name + f" (#{number})" * (name in commands)] = command
    return commands_experiment(commands, settings.rounds, same_output=settings.same_output)


def commands_experiment(
    commands: Mapping[str, str], rounds: int, *, same_output: bool
) -> Experiment:
    words = {name: split_command(command) for name, command in commands.items()}
    variants = [Variant(name, partial(_measure, each, same_output)) for name, each in words.items()]
    return Experiment(
        benchmarks=[Benchmark(BENCHMARK, variants)],
        metrics=PROCESS_METRICS,
        rounds=rounds,
        inputs={f"the command of {n}": c for n, c in commands.items() if hide_home(c) not in n},
        watched={k: path for each in words.values() for k, path in files_named(each).items()},
        facts={"rss_floor_bytes": rss_floor_bytes()},
    )


def _measure(words: list[str], same_output: bool, bench: Bench) -> Observation:
    if not same_output:
        return Observation(process_values(bench.run(words)))
    output = bench.raw / "stdout"
    try:
        usage = bench.run(words, stdout=output)
        answer = digest_of(output)
    finally:
        output.unlink(missing_ok=True)
    return Observation(process_values(usage), answer)


def true_comparisons(run: Run) -> pd.DataFrame:
    """A child smaller than its launcher is reported at the launcher's size, so has no ratio."""
    table, sizes = run.comparisons, run.results["value"][run.results["metric"] == "peak RSS"]
    is_too_small = (sizes <= run.manifest.facts.get("rss_floor_bytes", 0)).any()
    return table[table["metric"] != "peak RSS"] if is_too_small else table


def summary(run: Run) -> pd.DataFrame:
    """A row per command: medians, and its elapsed time over the first command's."""
    failed = set(run.failures["variant"])
    rows = []
    for number, variant in enumerate(run.manifest.benchmarks[0].variants):
        row: dict[str, object] = {"command": variant}
        row |= {key: run.median(BENCHMARK, variant, metric) for key, metric in _MEDIANS.items()}
        if number > 0:
            found = run.compare(BENCHMARK, variant, "total elapsed")
            verdict = found.in_words("faster", "cannot tell", "slower")
            row |= {"ratio": found.ratio, "low": found.low, "high": found.high, "verdict": verdict}
        rows.append(row | {"failed": variant in failed})
    return pd.DataFrame(rows, columns=list(rows[-1]))


def summary_table(run: Run) -> Table:
    table, floor = summary(run), run.manifest.facts["rss_floor_bytes"]
    at_most = "\N{LESS-THAN OR EQUAL TO}"
    shown = {
        "command": table["command"],
        "elapsed": [format_quantity(value, "s") for value in table["elapsed_s"]],
        "CPU": [format_quantity(value, "s") for value in table["cpu_s"]],
        "peak RSS": [
            f"{at_most} " * (value <= floor) + format_bytes(value)
            for value in table["peak_rss_bytes"]
        ],
        "ratio (95% interval)": [
            "",
            *map(format_ratio, *table[["ratio", "low", "high"]][1:].T.to_numpy()),
        ],
        "verdict": table["verdict"].mask(table["elapsed_s"].isna(), "failed"),
    }
    notes = [f"Times and RSS are {run.origin} medians. Ratios are of elapsed time, within rounds."]
    if (table["peak_rss_bytes"] <= floor).any():
        notes.append(f"{at_most} No child is reported smaller than the launcher that starts it.")
    return Table(pd.DataFrame(shown), notes=notes)


def answer(run: Run) -> list[str]:
    baseline, *others = run.manifest.benchmarks[0].variants
    sentences = []
    for variant in others:
        found = run.compare(BENCHMARK, variant, "total elapsed")
        ratio = str(found)
        if not found.has_interval:
            reason = (
                f"it takes {FEWEST_ROUNDS} rounds in which both work, and there are {found.rounds}"
            )
            sentences.append(f"Cannot tell “{variant}” from “{baseline}”: {reason}.")
        elif found.direction == 0:
            sentences.append(f"Cannot tell “{variant}” from “{baseline}”: the ratio is {ratio}.")
        else:
            sentences.append(
                f"“{variant}” is {found.speed}: {ratio} times as long as “{baseline}”."
            )
    return sentences


def elapsed_chart(run: Run) -> Chart:
    return trials_chart(
        run.results[run.results["metric"] == "total elapsed"],
        title=f"Elapsed time of every trial ({run.origin})",
        subtitle=["A dot per round; the tick is the median."],
    )


STUDY = Study("compare", CompareSettings, experiment, claims=lambda _: [], answer=answer)
