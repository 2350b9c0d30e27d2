"""The figures in the study's tables: their verdicts on the real server, and our engine's check."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from labkit.lsp.metrics import LOAD, PUBLISHED_METRICS
from labkit.lsp.sets import SET_2, is_set_1, set_1_name
from labkit.lsp.settings import SIZES
from labkit.measure.claims import Claim, as_check, direction_claim, range_claim, ratio_claim
from labkit.measure.published import load_published
from labkit.measure.run import Run
from labkit.studies.recompilation.sets.facts import SetFacts
from labkit.studies.recompilation.sets.real_server import large_recording
from labkit.units import counted

PUBLISHED_SET_1 = set_1_name(3, SIZES["paper"].set_1_repetitions)
PUBLISHED_STRATEGIES = ("baseline", "avoid-recompile", "serialize-core", "on-demand-bytecode")
THE_ENGINE = "labkit's own engine, a small IDE that drives the real GHC"

# Figures that were published as equal have one significant digit.
_NO_CHANGE_MARGIN = 0.2
_ENGINE_NOTE = "whether our engine moves as the study says"


@cache
def _published() -> dict[tuple[str, str, str], float]:
    table = load_published("hls")
    keys = zip(table["benchmark"], table["variant"], table["metric"], strict=True)
    return dict(zip(keys, table["value"], strict=True))


def published_figure(benchmark: str, strategy: str, metric: str) -> float:
    """NaN where the study has none. Set 1 is found under any number of repetitions."""
    name = PUBLISHED_SET_1 if is_set_1(benchmark) else benchmark
    return _published().get((name, strategy, metric), math.nan)


def variants_of(run: Run) -> dict[str, list[str]]:
    return {plan.name: list(plan.variants) for plan in run.manifest.benchmarks}


def published_variants(run: Run, benchmark: str) -> list[str]:
    return [name for name in variants_of(run)[benchmark] if name in PUBLISHED_STRATEGIES]


def sets_of(run: Run) -> list[str]:
    """The run's benchmarks that the study has too."""
    return [name for name in variants_of(run) if is_set_1(name) or name in SET_2]


def published_repetitions(benchmark: str) -> int:
    sizes = SIZES["paper"]
    return sizes.set_1_repetitions if is_set_1(benchmark) else sizes.set_2_repetitions


def with_engine(on_server: Claim, on_engine: Claim) -> Claim:
    """One statement, judged on both. Only the server's verdict is one on the study."""
    note = on_engine.note or _ENGINE_NOTE
    check = replace(as_check(on_engine), published=on_server.published, note=note)
    return replace(on_server, statement=f"recorded HLS, {on_server.statement}", stand_in=check)


def figure_claim(run: Run, benchmark: str, metric: str, strategy: str, over: str) -> Claim:
    """The ratio of two cells of a published table."""
    topic = benchmark.partition(":")[0].removesuffix(" after edit")
    statement = f"{topic}: {metric}, {strategy} over {over}"
    published = published_ratio(benchmark, metric, strategy, over)
    recorded = large_recording(benchmark)
    server = recorded.change(metric, strategy, over)
    engine = run.compare(benchmark, strategy, metric, over)
    if published == 1:
        statement += f", is unchanged within {_NO_CHANGE_MARGIN:.0%}"
        low, high = 1 - _NO_CHANGE_MARGIN, 1 + _NO_CHANGE_MARGIN
        return with_engine(
            range_claim(statement, 1, server, low=low, high=high),
            range_claim(statement, 1, engine, low=low, high=high),
        )
    # The initial load is over before a second repetition begins.
    is_like_the_study = metric == LOAD or recorded.repetitions == published_repetitions(benchmark)
    return with_engine(
        ratio_claim(statement, published, server, judge_size=is_like_the_study),
        direction_claim(statement, "higher" if published > 1 else "lower", engine),
    )


def table_claims(run: Run, benchmark: str) -> list[Claim]:
    first, *others = published_variants(run, benchmark)
    return [
        figure_claim(run, benchmark, metric, strategy, first)
        for metric in PUBLISHED_METRICS
        for strategy in others
    ]


def with_table_claims(run: Run, main: Sequence[Claim]) -> list[Claim]:
    """`main`, each other cell of the published tables, and then the engine's checks of them all."""
    cells = [claim for benchmark in sets_of(run) for claim in table_claims(run, benchmark)]
    claims = list({claim.statement: claim for claim in [*main, *cells]}.values())
    return claims + [claim.stand_in for claim in claims if claim.stand_in]


def published_ratio(benchmark: str, metric: str, strategy: str, over: str) -> float:
    return published_figure(benchmark, strategy, metric) / published_figure(benchmark, over, metric)


def conditions(run: Run) -> str:
    project = run.facts(SetFacts).project
    kind = "a generated project" if project.shape else "the given project"
    return f"{kind} of {counted(project.modules, 'module')}"
