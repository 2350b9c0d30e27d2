"""The study's charts."""

import pandas as pd

from labkit.changes import TIME
from labkit.charts.heap import heap_chart
from labkit.charts.ratios import ratio_chart
from labkit.charts.text import Prose
from labkit.charts.theme import Chart
from labkit.charts.trials import sweep_chart
from labkit.measure.run import Run
from labkit.studies.parallel_gc.claims import (
    before_and_after_flags,
    own_program,
    workloads_of,
)
from labkit.studies.parallel_gc.experiment import (
    CLOCKS,
    STUDY_CAPABILITIES,
    capabilities_of,
    lead_workload,
)
from labkit.studies.parallel_gc.own_plan import PILOT
from labkit.studies.parallel_gc.planned_rounds import PLANNED
from labkit.units import counted


def flags_chart(run: Run) -> Chart:
    before, _ = before_and_after_flags(run)
    table = _of_the_sweep(run.comparisons[run.comparisons["metric"].isin(CLOCKS)])
    return ratio_chart(
        table.replace({"metric": CLOCKS}),
        label="variant",
        color="metric",
        row="workload",
        column="compiler",
        title=f"Each set of flags against {before} ({run.origin})",
        subtitle=[
            "Bars are 95% intervals.",
            *_pilot_note(run),
            *_oversubscription_note(run, "Faint rows are"),
        ],
        axis_title=f"against {before}",
        kinds=[TIME],
    )


def capabilities_chart(run: Run, metric: str) -> Chart | Prose:
    """`total elapsed` or `total cpu` against `-N`, with and without `-qg`."""
    if own_program(run):
        return Prose([])
    cores = run.manifest.machine.usable_cores
    table = _of_the_sweep(run.results[run.results["metric"] == metric])
    table = table[table["variant"].astype(str).str.fullmatch(r"-N\d+( -qg)?")]
    table = table.assign(count=table["variant"].map(capabilities_of))
    table = table.sort_values("count", kind="stable")
    return sweep_chart(
        table.assign(
            N=[f"{count}{'*' if count > cores else ''}" for count in table["count"]],
            collector=["-qg" if "-qg" in flags else "parallel GC" for flags in table["variant"]],
        ),
        x="N",
        x_title="-N",
        color="collector",
        row="compiler",
        column="workload",
        title=f"Total {CLOCKS[metric]} against -N ({run.origin})",
        subtitle=["A mark per round; lines join medians.", *_oversubscription_note(run, "* is")],
    )


def heap_graph(run: Run) -> Chart:
    workload = lead_workload(workloads_of(run))
    title = f"Live heap of the {workload} workload, from one GC log each ({run.origin})"
    return heap_chart(run.series("heap"), column="compiler", title=title)


def _of_the_sweep(table: pd.DataFrame) -> pd.DataFrame:
    return table[~table["benchmark"].astype(str).str.startswith((f"{PILOT}: ", PLANNED))]


def _pilot_note(run: Run) -> list[str]:
    note = "This is the pilot. The verdicts on -qg come from fresh rounds."
    return [note] if any(name.startswith(PLANNED) for name in run.plans) else []


def _oversubscription_note(run: Run, subject: str) -> list[str]:
    cores = run.manifest.machine.usable_cores
    note = f"{subject} oversubscribed, with {counted(cores, 'usable core')}: shown, but not judged."
    return [note] if cores < STUDY_CAPABILITIES and not own_program(run) else []
