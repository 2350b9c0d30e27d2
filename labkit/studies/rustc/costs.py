"""Each crate's cost without the compiler's start-up, and what follows from those."""

import math

import numpy as np
import pandas as pd

from labkit.measure.run import Run
from labkit.measure.stats import Comparison, paired_ratio, ratio_by_round
from labkit.studies.rustc.crates import APPEND, EMPTY, MACRO_ALONE, STRINGS
from labkit.studies.rustc.experiment import (
    ALLOCATIONS,
    INSTRUCTIONS,
    TIME,
    RustcFacts,
    benchmark_name,
)

_PARTS = {"instructions": INSTRUCTIONS, "total elapsed": TIME}
_FEWEST_SIZES = 3


def compilers(run: Run) -> list[str]:
    return run.facts(RustcFacts).compilers


def crates(run: Run) -> list[str]:
    return [name for name in run.facts(RustcFacts).start_up if name not in (EMPTY, MACRO_ALONE)]


def distinct_crates(run: Run) -> list[str]:
    """Without the smaller sizes of concatenation, which would count one crate many times."""
    sizes = run.facts(RustcFacts).tokens
    return [name for name in crates(run) if name == APPEND or name not in sizes]


def gross(run: Run, crate: str, compiler: str, metric: str) -> dict[int, float]:
    return run.values(benchmark_name(_PARTS.get(metric, ALLOCATIONS), crate), compiler, metric)


def net(
    run: Run, crate: str, compiler: str, metric: str, less: str | None = None
) -> dict[int, float]:
    """By round, less the cost of another crate in that round: by default, of starting up."""
    whole = gross(run, crate, compiler, metric)
    other = gross(run, less or run.facts(RustcFacts).start_up[crate], compiler, metric)
    return {round_: whole[round_] - other[round_] for round_ in whole if round_ in other}


def median(values: dict[int, float]) -> float:
    return float(pd.Series(values, dtype=float).median())


def net_ratio(
    run: Run, crate: str, compiler: str, metric: str, less: str | None = None
) -> Comparison:
    """Over the first compiler. NaN where a net cost is not above zero."""
    new, old = (net(run, crate, each, metric, less) for each in (compiler, compilers(run)[0]))
    rounds = sorted(new.keys() & old.keys())
    values = [new[each] for each in rounds], [old[each] for each in rounds]
    is_positive = all(value > 0 for side in values for value in side)
    stored = run.manifest.metrics[metric]
    return paired_ratio(*values, exact=is_positive and stored.exact).of(run.change_kind(metric))


def wall_ratio(run: Run, crate: str, compiler: str) -> Comparison:
    """Of the whole compile, start-up included, over the first compiler's."""
    return run.compare(benchmark_name(TIME, crate), compiler, "total elapsed")


def strings_over_tokens(run: Run, compiler: str, metric: str) -> Comparison:
    """Of whole compiles: the macro that builds a string, over the one that appends tokens."""
    strings, tokens = (gross(run, crate, compiler, metric) for crate in (STRINGS, APPEND))
    stored = run.manifest.metrics[metric]
    return ratio_by_round(strings, tokens, exact=stored.exact).of(run.change_kind(metric))


def growth(run: Run) -> pd.DataFrame:
    """`compiler, tokens, instructions` for each size of concatenation that was counted."""
    rows = [
        (compiler, tokens, median(net(run, crate, compiler, "instructions")))
        for compiler in compilers(run)
        for crate, tokens in run.facts(RustcFacts).tokens.items()
    ]
    table = pd.DataFrame(rows, columns=["compiler", "tokens", "instructions"])
    return table[table["instructions"] > 0]


def growth_exponent(sizes: pd.DataFrame) -> float:
    """The slope of the least-squares line on log axes: 1 is linear, and 2 quadratic."""
    if len(sizes) < _FEWEST_SIZES:
        return math.nan
    tokens, instructions = (
        np.log(sizes[name].to_numpy(float)) for name in ("tokens", "instructions")
    )
    return float(np.polyfit(tokens, instructions, 1)[0])


def function_changes(run: Run, crate: str, compiler: str) -> pd.DataFrame:
    """`function, before, after, change` against the first compiler, largest change first.

    Only each profile's largest functions are kept. Where one is not among them, its count is NaN,
    and `change` takes the most that it can be, so a change is never overstated.
    """
    profiles = run.series("functions").reindex(
        columns=["crate", "variant", "function", "instructions"]
    )
    profiles = profiles[profiles["crate"] == crate]
    before, after = (
        profiles[profiles["variant"] == each].set_index("function")["instructions"]
        for each in (compilers(run)[0], compiler)
    )
    table = pd.DataFrame({"before": before, "after": after}).astype(float)
    most = table.fillna(table.min())
    table["change"] = most["after"] - most["before"]
    table = table.dropna(subset="change").sort_values("change", key=abs, ascending=False)
    return table.rename_axis("function").reset_index()
