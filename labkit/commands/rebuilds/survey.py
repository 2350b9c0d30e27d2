"""The project as its first build showed it, read back from a run folder."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from labkit.commands.rebuilds.facts import AS_IT_IS, FIRST_BUILD
from labkit.haskell.critical_path import critical_path
from labkit.haskell.module_graph import ModuleGraph
from labkit.measure.run import Run

_TEXT_COLUMNS = ("module", "file", "imported", "reason", "unit", "commit", "failure")


def trial_table(run: Run, benchmark: str, kind: str) -> pd.DataFrame:
    """The series of the benchmark's first variant, in every round that worked."""
    tables = [
        run.series_table(trial.series[kind], _TEXT_COLUMNS)
        for trial in run.trials(benchmark)
        if trial.variant == AS_IT_IS and kind in trial.series
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


@dataclass(frozen=True)
class Survey:
    """`modules` has `file`, `seconds` and `splices`, by a name that is unique.

    `phases` has `Build.phases` by the same names, and is empty in a run of the first release.
    """

    modules: pd.DataFrame
    graph: ModuleGraph
    phases: pd.DataFrame = field(default_factory=pd.DataFrame)

    @cached_property
    def name_of(self) -> dict[str, str]:
        return dict(zip(self.modules["file"], self.modules.index, strict=True))

    @cached_property
    def splicing(self) -> set[str]:
        return set(self.modules.index[self.modules["splices"]])

    def critical_path(self, seconds: "pd.Series[float]") -> list[str]:
        """The slowest chain of imports among these modules, which no number of cores shortens."""
        cost = {str(module): time_s for module, time_s in seconds.items()}
        return [module for module in critical_path(self.graph, cost) if module in cost]


def survey_of(run: Run) -> Survey:
    modules = trial_table(run, FIRST_BUILD, "modules")
    if modules.empty:  # the run stopped during its first build
        return Survey(pd.DataFrame(columns=["file", "seconds", "splices"]), ModuleGraph({}))
    names = modules["module"]
    names = names.where(~names.duplicated(keep=False), names + " (" + modules["file"] + ")")
    name_of = dict(zip(modules["file"], names, strict=True))
    imports: dict[str, list[str]] = {name: [] for name in names}
    for file, imported in trial_table(run, FIRST_BUILD, "imports").itertuples(index=False):
        imports[name_of[file]].append(name_of[imported])
    table = modules[["file", "seconds", "splices"]].set_index(names.rename("module"))
    phases = trial_table(run, FIRST_BUILD, "phases")
    if len(phases):
        phases = phases.set_index(phases.pop("file").map(name_of).rename("module"))
    return Survey(table, ModuleGraph(imports), phases)
