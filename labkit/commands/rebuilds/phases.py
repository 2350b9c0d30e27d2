"""Where the first build's time goes: within each module, and along the chain of imports."""

import pandas as pd

from labkit.charts.text import Table
from labkit.commands.rebuilds.survey import Survey
from labkit.formats.pass_timings import CAVEAT, PHASES
from labkit.haskell.critical_path import best_cut
from labkit.units import MISSING, counted, format_bytes, format_seconds


def slowest_modules(survey: Survey, count: int) -> pd.DataFrame:
    """`seconds` and the columns of `Survey.phases`. Empty for a run that stored no passes."""
    if survey.phases.empty:
        return pd.DataFrame()
    return survey.modules[["seconds"]].join(survey.phases, how="inner").nlargest(count, "seconds")


def phases_table(survey: Survey, count: int) -> Table | None:
    top = slowest_modules(survey, count)
    if top.empty:
        return None
    shown = {
        "module": top.index,
        "elapsed": top["seconds"].map(format_seconds),
        **{phase: top[phase].map(format_seconds) for phase in PHASES},
        "allocated": top["allocated_bytes"].map(format_bytes),
        "Core terms": top["core_terms"].map(lambda terms: f"{terms:,}" if terms else MISSING),
    }
    return Table(pd.DataFrame(shown), "The slowest modules of the first build", [CAVEAT])


def parallel_sentence(survey: Survey) -> str:
    seconds = survey.modules["seconds"]
    path = survey.critical_path(seconds)
    total_s, path_s = seconds.sum(), seconds[path].sum()
    if len(seconds) < 2 or not path_s > 0:
        return ""
    sentence = (
        f"More cores could compile all modules at most {total_s / path_s:.1f} times as fast: "
        f"the critical path, of {counted(len(path), 'module')}, takes {format_seconds(path_s)} "
        f"of {format_seconds(total_s)}."
    )
    if cut := best_cut(survey.graph, dict(zip(seconds.index, seconds, strict=True))):
        return (
            f"{sentence} It would take {format_seconds(cut.path_s)} if {cut.module} did not import "
            f"{cut.imported}."
        )
    return f"{sentence} Removing one import would not shorten it."
