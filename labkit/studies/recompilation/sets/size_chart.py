"""How the real server's gains change with the size of the project."""

import math

import pandas as pd

from labkit.changes import AMOUNT, TIME, format_change
from labkit.charts.ratios import ratio_chart
from labkit.charts.series import PUBLISHED
from labkit.charts.theme import Chart
from labkit.lsp.metrics import LOAD, PER_EDIT
from labkit.lsp.sets import is_set_1
from labkit.measure.run import Run
from labkit.studies.recompilation.sets.claims import (
    published_figure,
    published_variants,
    sets_of,
)
from labkit.studies.recompilation.sets.real_server import large_recording, small_recording
from labkit.units import counted

# The runs differ in their repetitions too, on which totals depend.
_SET_1_METRICS = (LOAD, PER_EDIT, "max residency")


def size_chart(run: Run) -> Chart:
    first, *others = published_variants(run, sets_of(run)[0])
    rows = [
        {"figure": f"{metric if is_set_1(benchmark) else benchmark}: {version}"} | point
        for benchmark in sets_of(run)
        for metric in (_SET_1_METRICS if is_set_1(benchmark) else [LOAD])
        for version in others
        for point in _by_size(benchmark, metric, version, first)
    ]
    subject = "Set 1" if is_set_1(sets_of(run)[0]) else "The initial loads of Set 2"
    return ratio_chart(
        pd.DataFrame(rows),
        label="figure",
        color="size",
        title=f"{subject}, by the size of the project (real server, recorded)",
        subtitle=["Bars are 95% intervals. The study's project has about 2,000 modules."],
        axis_title=f"against {first}",
        kinds=[TIME, AMOUNT] if is_set_1(sets_of(run)[0]) else [TIME],
    )


def _by_size(benchmark: str, metric: str, version: str, over: str) -> list[dict[str, object]]:
    points = []
    for recorded in (small_recording(benchmark), large_recording(benchmark)):
        change = recorded.change(metric, version, over)
        size = counted(recorded.modules, "module")
        points.append((size, change.ratio, change.low, change.high, str(change)))
    published = _published(benchmark, version, metric) / _published(benchmark, over, metric)
    points.append((PUBLISHED, published, math.nan, math.nan, format_change(published, change.kind)))
    columns = ("size", "ratio", "low", "high", "in words")
    return [dict(zip(columns, point, strict=True)) for point in points]


def _published(benchmark: str, version: str, metric: str) -> float:
    """The study has no time per edit. What follows its initial load is in proportion to that."""
    if metric == PER_EDIT:
        total, load = (published_figure(benchmark, version, each) for each in ("total time", LOAD))
        return total - load
    return published_figure(benchmark, version, metric)
