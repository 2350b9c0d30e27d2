"""What helps: each other way of building, beside the project as it is."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import geometric_mean, median

import pandas as pd

from labkit.commands.rebuilds.facts import (
    AS_IT_IS,
    CONFIRMATION,
    ELAPSED,
    EVERY_EDIT,
    HISTORY,
    REBUILDS,
    REMEDIES,
    START_UP,
)
from labkit.measure.records import WITHHELD, BenchmarkPlan
from labkit.measure.run import Run
from labkit.measure.stats import FEWEST_ROUNDS, Comparison
from labkit.measure.wording import speed
from labkit.units import counted

_LONGEST_QUOTE = 200
# The most that it may take of the usual time: from three rounds on, and with fewer.
_HELPS, _HELPS_AT_A_GLANCE = 0.97, 0.9


@dataclass(frozen=True, kw_only=True)
class Way:
    """Medians of one way to build. `failure` is empty unless no round of it counts.

    `edits_s` has each edit's own time, where several were made. That is a geometric mean, as the
    `comparison` is, so that the parts agree with the whole.
    """

    name: str
    modules: float
    elapsed_s: float
    comparison: Comparison
    failure: str
    helps: bool
    edits_s: Mapping[str, float]


@dataclass(frozen=True, kw_only=True)
class Advice:
    """The same edits, made in the `usual` way and in `others`. `what` names them in a sentence."""

    benchmark: str
    what: str
    edit: str
    usual: Way
    others: list[Way]

    def sentence(self, way: Way) -> str:
        if failure := way.failure or self.usual.failure:
            return f"With {way.name}, {self.what} could not be measured: {failure}."
        found = way.comparison
        count = "as many modules"
        if way.modules != self.usual.modules:
            count = f"{counted(round(way.modules), 'module')} in place of {self.usual.modules:,.0f}"
        return f"With {way.name}, {self.what} is {speed(found)}, and GHC visits {count}."

    def ratios(self, way: Way) -> dict[str, float]:
        """Of each edit's time to the usual one."""
        usual = self.usual.edits_s
        return {edit: each / usual[edit] for edit, each in way.edits_s.items() if usual.get(edit)}


def advice_of(run: Run) -> list[Advice]:
    found = []
    for name in (name for name in (REMEDIES, CONFIRMATION, START_UP) if name in run.plans):
        plan = run.plans[name]
        usual, *others = (_way(run, plan, variant) for variant in plan.variants)
        kind, edit = plan.factors["kind"], str(plan.factors["edit"])
        found.append(
            Advice(
                benchmark=name,
                what=_what(plan),
                edit=edit if kind == EVERY_EDIT else f"{kind}: {edit}",
                usual=usual,
                others=others,
            )
        )
    return found


def helps(run: Run, benchmark: str, variant: str) -> bool:
    """Whether it was faster in every round, and by enough."""
    usual, own = (run.values(benchmark, name, ELAPSED) for name in (AS_IT_IS, variant))
    ratios = [own[each] / usual[each] for each in own if usual.get(each)]
    limit = _HELPS if len(ratios) >= FEWEST_ROUNDS else _HELPS_AT_A_GLANCE
    return len(ratios) == len(usual) > 0 and max(ratios) < 1 and median(ratios) <= limit


def _what(plan: BenchmarkPlan) -> str:
    if plan.name == START_UP:
        return "an editor's fresh start"
    if plan.factors["kind"] == EVERY_EDIT:
        return "the set of edits" if "\n" in str(plan.factors["files"]) else "the edit"
    return "the replay" if plan.factors["kind"] == HISTORY else "the slowest edit"


def _way(run: Run, plan: BenchmarkPlan, name: str) -> Way:
    modules = run.median(plan.name, name, REBUILDS)
    return Way(
        name=name,
        modules=modules,
        elapsed_s=run.median(plan.name, name, ELAPSED),
        comparison=run.compare(plan.name, name, ELAPSED),
        failure="" if modules >= 0 else _failure(run, plan.name, name),
        helps=AS_IT_IS in plan.variants and helps(run, plan.name, name),
        edits_s=_edit_times(run, plan.name, name),
    )


def _edit_times(run: Run, benchmark: str, variant: str) -> dict[str, float]:
    tables = [
        run.series_table(trial.series["edits"], ["edit"])
        for trial in run.trials(benchmark)
        if trial.variant == variant and "edits" in trial.series
    ]
    if not tables:
        return {}
    by_edit = pd.concat(tables).groupby("edit", sort=False)["elapsed_s"]
    return {str(edit): geometric_mean(times) for edit, times in by_edit}


def _failure(run: Run, benchmark: str, variant: str) -> str:
    for failure in run.failed_trials:
        if (failure.benchmark, failure.variant) == (benchmark, variant):
            said = " ".join(failure.stderr.split())
            if len(said) > _LONGEST_QUOTE:
                said = f"{said[:_LONGEST_QUOTE]}\N{HORIZONTAL ELLIPSIS}"
            is_shown = said not in ("", WITHHELD)
            return f"{failure.reason}, after “{said}”" if is_shown else failure.reason
    return "it compiled nothing"
