"""What helps: each other way of building, beside the project as it is."""

from dataclasses import dataclass

import pandas as pd

from labkit.charts.text import Table
from labkit.commands.rebuilds.facts import (
    ELAPSED,
    HISTORY,
    REBUILDS,
    REMEDIES,
    SPLICE_PLUGIN,
    START_UP,
    RebuildsFacts,
)
from labkit.measure.records import WITHHELD, BenchmarkPlan
from labkit.measure.run import Run
from labkit.measure.stats import Comparison
from labkit.units import counted

_LONGEST_QUOTE = 200
# These ask labkit for the flag, since it holds a path of this machine.
_PLUGIN_LINES = {
    "ghc": 'ghc --make "$(labkit splice-plugin)" Main.hs',
    "cabal": 'cabal build all --ghc-option="$(labkit splice-plugin)"',
    "stack": 'stack build --ghc-options="$(labkit splice-plugin)"',
}


@dataclass(frozen=True, kw_only=True)
class Way:
    """Medians of one way to build. `failure` is empty unless no round of it counts."""

    name: str
    modules: float
    elapsed_s: float
    comparison: Comparison
    failure: str


@dataclass(frozen=True, kw_only=True)
class Advice:
    """One edit, made in the `usual` way and in `others`."""

    is_fresh_start: bool
    edit: str
    usual: Way
    others: list[Way]

    def sentence(self, way: Way) -> str:
        what = "an editor's fresh start" if self.is_fresh_start else "the slowest edit"
        if self.edit.startswith(f"{HISTORY}:"):
            what = "the replay"
        if failure := way.failure or self.usual.failure:
            return f"With {way.name}, {what} could not be measured: {failure}."
        found = way.comparison
        verdict = ": cannot tell without --rounds 3"
        if found.has_interval:
            verdict = found.in_words("", ": cannot tell", ": slower")
        count = "as many modules"
        if way.modules != self.usual.modules:
            count = f"{counted(round(way.modules), 'module')} in place of {self.usual.modules:,.0f}"
        return f"With {way.name}, {what} compiles {count}, in {found} of the time{verdict}."


def advice_of(run: Run) -> list[Advice]:
    found = []
    for plan in (run.plans[name] for name in (REMEDIES, START_UP) if name in run.plans):
        usual, *others = (_way(run, plan, name) for name in plan.variants)
        edit = f"{plan.factors['kind']}: {plan.factors['edit']}"
        found.append(
            Advice(is_fresh_start=plan.name == START_UP, edit=edit, usual=usual, others=others)
        )
    return found


def plugin_lines(run: Run) -> Table | None:
    """What to paste, if the plugin was measured."""
    if not run.values(REMEDIES, SPLICE_PLUGIN, ELAPSED):
        return None
    tool = run.facts(RebuildsFacts).built_by
    notes = [
        "The flag is for the project's compiler; give --ghc for another. "
        "`labkit splice-plugin --vendor DIR` writes a package for a team to keep."
    ]
    lines = pd.DataFrame({"with": [tool], "paste": [_PLUGIN_LINES[tool]]})
    return Table(lines, "To build with the splice plugin", notes)


def _way(run: Run, plan: BenchmarkPlan, name: str) -> Way:
    modules = run.median(plan.name, name, REBUILDS)
    return Way(
        name=name,
        modules=modules,
        elapsed_s=run.median(plan.name, name, ELAPSED),
        comparison=run.compare(plan.name, name, ELAPSED),
        failure="" if modules >= 0 else _failure(run, plan.name, name),
    )


def _failure(run: Run, benchmark: str, variant: str) -> str:
    for failure in run.failed_trials:
        if (failure.benchmark, failure.variant) == (benchmark, variant):
            said = " ".join(failure.stderr.split())
            if len(said) > _LONGEST_QUOTE:
                said = f"{said[:_LONGEST_QUOTE]}\N{HORIZONTAL ELLIPSIS}"
            is_shown = said not in ("", WITHHELD)
            return f"{failure.reason}, after “{said}”" if is_shown else failure.reason
    return "it compiled nothing"
