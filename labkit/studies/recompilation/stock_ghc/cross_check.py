"""labkit's worker against stock GHC: which modules each rebuilds for the same edit."""

from dataclasses import dataclass

import pandas as pd

from labkit.measure.csv_files import read_table
from labkit.measure.run import Run
from labkit.studies.recompilation.stock_ghc.experiment import NEW, WORKERS_GHC, StockFacts

PAIRS = {"baseline": WORKERS_GHC, "avoid-recompile": NEW}


def rebuilt(run: Run, benchmark: str, variant: str) -> dict[str, str] | None:
    """The reason for each module. None if the trial is missing or failed."""
    for trial in run.trials(benchmark):
        if trial.variant == variant and "rebuilt" in trial.series:
            table = read_table(run.series_file(trial.series["rebuilt"]), ("module", "reason"))
            return dict(zip(table["module"], table["reason"], strict=True))
    return None


@dataclass(frozen=True)
class Check:
    """`ours` and `stock` give the reason for each rebuilt module."""

    edit: str
    strategy: str
    ours: dict[str, str]
    stock: dict[str, str]
    splicing: frozenset[str]

    @property
    def with_splices(self) -> tuple[frozenset[str], frozenset[str]]:
        """The modules with splices that we rebuilt, and those that the stock compiler did."""
        return self.splicing.intersection(self.ours), self.splicing.intersection(self.stock)

    @property
    def agrees(self) -> bool:
        ours, stock = self.with_splices
        return ours == stock


def checks(run: Run) -> list[Check]:
    splicing = frozenset(run.facts(StockFacts).small_project.splicing)
    return [
        Check(str(plan.factors["edit"]), strategy, ours, stock, splicing)
        for plan in run.manifest.benchmarks
        if plan.factors["part"] == "check"
        for strategy, compiler in PAIRS.items()
        if (ours := rebuilt(run, plan.name, strategy)) is not None
        and (stock := rebuilt(run, plan.name, compiler)) is not None
    ]


def differences(run: Run) -> pd.DataFrame:
    """A row per module that only one side rebuilt, with that side's reason."""
    rows = [
        (check.edit, side, other, module in check.splicing, module, reasons[module])
        for check in checks(run)
        for side, other, reasons, theirs in (
            (check.strategy, PAIRS[check.strategy], check.ours, check.stock),
            (PAIRS[check.strategy], check.strategy, check.stock, check.ours),
        )
        for module in sorted(reasons.keys() - theirs.keys())
    ]
    return pd.DataFrame(rows, columns=["edit", "by", "not_by", "splices", "module", "reason"])
