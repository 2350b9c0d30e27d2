"""The one block to paste, and why the plugin left some modules to GHC."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from labkit.changes import TIME, format_change
from labkit.charts.text import Table
from labkit.commands.rebuilds.advice import Advice
from labkit.commands.rebuilds.facts import CONFIRMATION, REMEDIES, SPLICE_PLUGIN
from labkit.measure.run import Run
from labkit.measure.wording import interval_sentence

_VENDORING = (
    "`labkit splice-plugin --vendor DIR` writes the plugin as a package for a team to keep."
)


@dataclass(frozen=True)
class Block:
    """`text` is empty if nothing was confirmed. `sentence` says what it gains, or why not."""

    sentence: str
    text: str = ""

    @property
    def table(self) -> Table:
        notes = [self.sentence, *([_VENDORING] if "splice-plugin" in self.text else [])]
        return Table(pd.DataFrame({"paste": [self.text]}), "What to paste", notes)


def block_of(run: Run, advice: Sequence[Advice]) -> Block | None:
    confirmed = next((each for each in advice if each.benchmark == CONFIRMATION), None)
    if not confirmed:
        tried = (way for each in advice if each.benchmark == REMEDIES for way in each.others)
        if any(way.helps for way in tried) or REMEDIES not in run.plans:
            return None
        return Block("Nothing that was tried clearly helps, so there is nothing to paste.")
    factors, (way,) = run.plans[CONFIRMATION].factors, confirmed.others
    is_unsure = way.comparison.has_interval and way.comparison.high >= 1
    if way.failure or is_unsure or not way.helps:
        outcome = "failed" if way.failure else f"was {way.comparison}, which is unsure"
        return Block(f"In fresh builds, {factors['chosen']} {outcome}, so nothing is offered.")
    sure = interval_sentence(way.comparison) or "The rounds were too few for an interval."
    sentence = (
        f"With {factors['chosen']}, {confirmed.what} rebuilds {way.comparison.estimate}. "
        f"That was confirmed in fresh builds. {sure}"
    )
    if len(ratios := confirmed.ratios(way)) > 1:
        edit = max(ratios, key=ratios.__getitem__)
        sentence += f" The edit that gains least, {edit}, is {format_change(ratios[edit], TIME)}."
    return Block(sentence, str(factors["block"]))


def fallbacks_table(run: Run) -> Table | None:
    trials = run.trials(REMEDIES) if REMEDIES in run.plans else []
    stored = (each.series.get("fallbacks") for each in trials if each.variant == SPLICE_PLUGIN)
    if not (name := next(filter(None, stored), None)):
        return None
    rows = run.series_table(name, ["module", "reason"])
    modules = rows.groupby("reason", sort=False)["module"].agg(", ".join)
    frame = pd.DataFrame({"since": modules.index, "modules": modules.to_numpy()})
    note = "Their splices run again whenever GHC says so. Their object files can still be kept."
    return Table(frame, "Where the plugin cannot tell what a splice reads", [note])
