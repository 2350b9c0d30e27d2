"""The study's figures and statements, and the verdicts that a run gives them."""

import math
from functools import cache

from labkit.measure.claims import Claim, direction_claim, range_claim, ratio_claim
from labkit.measure.published import load_published
from labkit.measure.run import Run
from labkit.measure.stats import Comparison, paired_ratio
from labkit.studies.recompilation.experiment import (
    DEEP_EXPORT_FIRST,
    DEEP_FIRST,
    SET_2,
    TOP_FIRST,
    set_1_name,
)
from labkit.studies.recompilation.measuring import PUBLISHED_METRICS
from labkit.studies.recompilation.settings import SIZES

PUBLISHED_SET_1 = set_1_name(3, SIZES["paper"].set_1_repetitions)
PUBLISHED_STRATEGIES = ("baseline", "avoid-recompile", "serialize-core", "on-demand-bytecode")
LOAD = "initial load time"

# Figures that were published as equal have one significant digit.
_NO_CHANGE_MARGIN = 0.2
# Our reading of a gain that is called minimal: at most this share of the time is saved.
_MINIMAL_GAIN = 0.2


@cache
def _published() -> dict[tuple[str, str, str], float]:
    table = load_published("hls")
    keys = zip(table["benchmark"], table["variant"], table["metric"], strict=True)
    return dict(zip(keys, table["value"], strict=True))


def published_figure(benchmark: str, strategy: str, metric: str) -> float:
    """NaN where the study has none. Set 1 is found under any number of repetitions."""
    name = PUBLISHED_SET_1 if benchmark.startswith("set 1") else benchmark
    return _published().get((name, strategy, metric), math.nan)


def variants_of(run: Run) -> dict[str, list[str]]:
    return {plan.name: list(plan.variants) for plan in run.manifest.benchmarks}


def sets_of(run: Run) -> list[str]:
    """The run's benchmarks that the study has too."""
    return [name for name in variants_of(run) if name.startswith("set 1") or name in SET_2]


def has_study_size(run: Run) -> bool:
    given = run.manifest.parameters
    resized = any(given[name] for name in ("project", "modules", "lines", "repetitions"))
    return given["scale"] == "paper" and not resized


def figure_claim(run: Run, benchmark: str, metric: str, strategy: str, over: str) -> Claim:
    """The ratio of two cells of a published table."""
    topic = benchmark.partition(":")[0].removesuffix(" after edit")
    statement = f"{topic}: {metric}, {strategy} over {over}"
    new, old = (published_figure(benchmark, name, metric) for name in (strategy, over))
    measured = run.compare(benchmark, strategy, metric, over)
    if new == old:
        statement += f", is unchanged within {_NO_CHANGE_MARGIN:.0%}"
        low, high = 1 - _NO_CHANGE_MARGIN, 1 + _NO_CHANGE_MARGIN
        return range_claim(statement, 1, measured, low=low, high=high)
    return ratio_claim(statement, new / old, measured, judge_size=has_study_size(run))


def table_claims(run: Run, benchmark: str) -> list[Claim]:
    first, *others = (name for name in variants_of(run)[benchmark] if name in PUBLISHED_STRATEGIES)
    return [
        figure_claim(run, benchmark, metric, strategy, first)
        for metric in PUBLISHED_METRICS
        for strategy in others
    ]


def set_1_headlines(run: Run) -> list[Claim]:
    """Each change against the one before it, on what it set out to improve; then all three."""
    baseline, avoid, serialize, on_demand = PUBLISHED_STRATEGIES
    steps = [
        ("GHC rebuilds", avoid, baseline),
        ("total time", avoid, baseline),
        (LOAD, serialize, avoid),
        (LOAD, on_demand, serialize),
        ("total time", on_demand, baseline),
        ("max residency", on_demand, baseline),
    ]
    return [figure_claim(run, sets_of(run)[0], *step) for step in steps]


def set_2_headlines(run: Run) -> list[Claim]:
    _, avoid, serialize, on_demand = PUBLISHED_STRATEGIES
    found = [
        figure_claim(run, benchmark, LOAD, *pair)
        for pair in ((serialize, avoid), (on_demand, serialize))
        for benchmark in sets_of(run)
    ]
    for benchmark in deep_first_benchmarks(run):
        subject = f"after a deep first edit ({benchmark.rpartition(': ')[2]}), {serialize}"
        measured = run.compare(benchmark, serialize, LOAD, avoid)
        statement = f"{subject} saves at most {_MINIMAL_GAIN:.0%} of load time"
        found.append(range_claim(statement, math.nan, measured, low=1 - _MINIMAL_GAIN))
        statement = f"{subject} gains less than after one near the top"
        found.append(direction_claim(statement, "higher", _loss_of_gain(run, benchmark)))
    return found


def deep_first_benchmarks(run: Run) -> list[str]:
    return [name for name in (DEEP_FIRST, DEEP_EXPORT_FIRST) if name in variants_of(run)]


def _loss_of_gain(run: Run, benchmark: str) -> Comparison:
    """The ratio of load times after this first edit, over that ratio after one near the top."""

    def ratios(name: str) -> dict[int, float]:
        new, old = (run.values(name, each, LOAD) for each in ("serialize-core", "avoid-recompile"))
        return {round_: new[round_] / old[round_] for round_ in new.keys() & old.keys()}

    deep, top = ratios(benchmark), ratios(TOP_FIRST)
    rounds = sorted(deep.keys() & top.keys())
    return paired_ratio([deep[each] for each in rounds], [top[each] for each in rounds])


def all_claims(run: Run) -> list[Claim]:
    headlines = set_2_headlines if SET_2[0] in variants_of(run) else set_1_headlines
    cells = [claim for benchmark in sets_of(run) for claim in table_claims(run, benchmark)]
    return list({claim.statement: claim for claim in [*headlines(run), *cells]}.values())
