"""The recorded runs on programs by others, and whether a plain run foretells what -qg does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, product

import pandas as pd

from labkit.changes import TIME
from labkit.charts.ratios import ratio_chart
from labkit.charts.text import Table
from labkit.charts.theme import Chart
from labkit.measure.published import runs_on_public_programs
from labkit.measure.run import Run
from labkit.measure.stats import Comparison
from labkit.measure.wording import is_gain, is_loss, verdict_on_speed
from labkit.studies.parallel_gc.claims import before_and_after_flags, own_program, qg_effect
from labkit.studies.parallel_gc.experiment import benchmark_name
from labkit.studies.parallel_gc.own_plan import COLLECTIONS
from labkit.toolchains.pins import without_build
from labkit.units import counted, format_bytes, format_number, format_quantity

_BALANCE, _GC_SHARE = "work balance", "share of time in GC"
_COPIED, _BUSY_CORES = "copied per collection", "cores busy outside GC"


@dataclass(frozen=True, kw_only=True)
class Program:
    """`figures` are those that `+RTS -s` gives with parallel GC on."""

    name: str
    compiler: str
    effect: Comparison
    figures: Mapping[str, float]


@cache
def programs() -> list[Program]:
    """The one that gains most comes first."""
    found = map(_program, runs_on_public_programs("parallel_gc"))
    return sorted(found, key=lambda each: each.effect.ratio)


def _program(run: Run) -> Program:
    name, (compiler,) = str(own_program(run)), run.manifest.toolchains

    def median(metric: str) -> float:
        return run.median(benchmark_name(name, compiler), before_and_after_flags(run)[0], metric)

    figures = {
        _BALANCE: median("work balance"),
        _GC_SHARE: 100 * median("GC elapsed") / median("total elapsed"),
        _COPIED: median("copied") / median(COLLECTIONS),
        _BUSY_CORES: median("MUT cpu") / median("MUT elapsed"),
    }
    effect = qg_effect(run, name, compiler, "total elapsed")
    return Program(name=name, compiler=without_build(compiler), effect=effect, figures=figures)


def on_public_programs() -> str:
    effects = [each.effect for each in programs()]
    helped, hurt = sum(map(is_gain, effects)), sum(map(is_loss, effects))
    return (
        f"Of {counted(len(effects), 'public program')} that we recorded, -qg clearly sped up "
        f"{helped} and clearly slowed {hurt}."
    )


def on_prediction() -> str:
    decided = [each for each in programs() if each.effect.direction]
    right = {
        figure: right_when_left_out([(p.figures[figure], is_gain(p.effect)) for p in decided])
        for figure in programs()[0].figures
    }
    best = max(right, key=right.__getitem__)
    said = (
        f"Of {len(right)} figures from a plain run, {best} best tells where -qg helps from where "
        f"it hurts. With its threshold set on the others, it is right for {right[best]} of those "
        f"{len(decided)} programs."
    )
    return said if right[best] == len(decided) else f"{said} That could be chance, so measure."


def right_when_left_out(cases: Sequence[tuple[float, bool]]) -> int:
    """How many outcomes the best threshold for all the other cases foretells from a figure."""
    right = 0
    for place, (figure, outcome) in enumerate(cases):
        others = sorted([*cases[:place], *cases[place + 1 :]])
        between = [(low + high) / 2 for (low, _), (high, _) in pairwise(others)]
        scores = {
            (threshold, below): sum(((each < threshold) == below) == seen for each, seen in others)
            for threshold, below in product(between, (True, False))
        }
        threshold, below = max(scores, key=scores.__getitem__)
        right += ((figure < threshold) == below) == outcome
    return right


def public_programs_chart() -> Chart:
    rows = [
        (p.name, "recorded", p.effect.ratio, p.effect.low, p.effect.high, str(p.effect))
        for p in programs()
    ]
    return ratio_chart(
        pd.DataFrame(rows, columns=["program", "source", "ratio", "low", "high", "in words"]),
        label="program",
        color="source",
        title=f"Public programs with -qg, on {programs()[0].compiler} (recorded)",
        subtitle=["Bars are 95% intervals."],
        axis_title="with -qg, against without",
        kinds=[TIME],
    )


def public_programs_table() -> Table:
    rows = [
        {
            "program": each.name,
            _BALANCE: format_quantity(each.figures[_BALANCE], "%"),
            _GC_SHARE: format_quantity(each.figures[_GC_SHARE], "%"),
            _COPIED: format_bytes(each.figures[_COPIED]),
            _BUSY_CORES: format_number(each.figures[_BUSY_CORES]),
            "rounds": str(each.effect.rounds),
            "with -qg (95% interval)": str(each.effect),
            "verdict": verdict_on_speed(each.effect),
        }
        for each in programs()
    ]
    caption = "Each program's figures with parallel GC on, and what -qg did (recorded)"
    return Table(pd.DataFrame(rows), caption, [on_prediction()])
