"""The series that a run keeps of a time profile, however it was taken."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from labkit.commands.profile.running import Ending
from labkit.commands.profile.source import Sources
from labkit.commands.profile.time.call_tree import costliest_path, flame_and_exports
from labkit.commands.profile.time.costs import collectors_costs, costs_of, shares
from labkit.commands.profile.time.facts import Cost
from labkit.haskell.sampler.chance import FEWEST_SAMPLES
from labkit.haskell.sampler.frames import COLLECTOR, Frame, Spending, Stack, charged_frame
from labkit.haskell.sampler.own_code import OwnCode
from labkit.units import counted


def time_series(
    spending: Spending,
    own: OwnCode,
    sources: Sources,
    *,
    by_line: bool,
    raw: Path,
    ticks_per_unit: float,
    calls: Mapping[Frame, int],
) -> dict[str, pd.DataFrame]:
    """It also writes the stacks into `raw`, for other viewers."""
    series = {"costs": _table(costs_of(spending, own, by_line=by_line, calls=calls))}
    if any(spending.time.values()):
        series["flame"], exported = flame_and_exports(spending.time, ticks_per_unit)
        for ending, text in exported.items():
            (raw / f"time.{ending}").write_text(text, "utf-8", errors="replace")
        series["path"] = _table(costliest_path(spending.time, own))
        series["collector"] = _table(collectors_costs(spending, own))
        series["lines"] = _annotated(spending, sources)
    return {kind: table for kind, table in series.items() if len(table)}


def shortfalls(ending: Ending, samples: int) -> list[str]:
    said = [f"The time profile is partial: {ending.trouble}."] if ending.trouble else []
    if samples < FEWEST_SAMPLES:
        gave = counted(samples, "sample")
        said.append(f"The run was too short to time well: it gave {gave}. Give it more work.")
    return said


def _table(costs: Sequence[Cost]) -> pd.DataFrame:
    return pd.DataFrame([each.model_dump() for each in costs])


def _annotated(spending: Spending, sources: Sources) -> pd.DataFrame:
    """The `amount` of time at each line, and beside it the shares of other things."""

    def charged(stack: Stack) -> list[tuple[str, int]]:
        frame = charged_frame(stack)
        return [(frame.file, frame.line)] if frame.file else []

    def copied(stack: Stack) -> list[tuple[str, int]]:
        return [(f.file, f.line) for f in stack[1:] if f.file] if stack[0] == COLLECTOR else []

    margins = {
        "amount": shares(spending.time, charged),
        "collector": shares(spending.time, copied),
        "allocation": shares(spending.allocated_bytes, charged),
    }
    places = {place for margin in margins.values() for place in margin}
    table = sources.annotated({p: max(m.get(p, 0) for m in margins.values()) for p in places})
    shown = list(zip(table["file"], table["line"], strict=True))
    return table.assign(**{k: [margin.get(p, 0) for p in shown] for k, margin in margins.items()})
