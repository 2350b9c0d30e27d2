"""Does turning off GHC's parallel collector speed up a sequential program?"""

from labkit.measure.plans import Plan
from labkit.measure.study import Study
from labkit.studies.parallel_gc.experiment import ParallelGcSettings, experiment
from labkit.studies.parallel_gc.figures import capabilities_chart, flags_chart, heap_graph
from labkit.studies.parallel_gc.own_plan import own_search
from labkit.studies.parallel_gc.planned_rounds import with_planned_rounds
from labkit.studies.parallel_gc.public_programs import public_programs_chart, public_programs_table
from labkit.studies.parallel_gc.result import conclude
from labkit.studies.parallel_gc.tables import before_and_after, disagreements, workloads_table
from labkit.toolchains.ghc import ghc_pins


def _plan(settings: ParallelGcSettings) -> Plan:
    if project := settings.open_project():
        return own_search(project, settings)
    sweep = experiment(settings)
    return (
        with_planned_rounds(sweep) if settings.scale == "paper" and not settings.rounds else sweep
    )


STUDY = Study(
    "parallel_gc",
    ParallelGcSettings,
    _plan,
    conclude,
    pins=lambda settings: ghc_pins(settings.named_compilers),
)

__all__ = [
    "STUDY",
    "before_and_after",
    "capabilities_chart",
    "disagreements",
    "flags_chart",
    "heap_graph",
    "public_programs_chart",
    "public_programs_table",
    "workloads_table",
]
