"""How much recompilation can an IDE avoid in a project with Template Haskell?"""

from labkit.measure.study import Study
from labkit.studies.recompilation.avoidance.charts import (
    differences_table,
    edits_chart,
    edits_table,
    rebuilds_chart,
    sweep_chart,
)
from labkit.studies.recompilation.avoidance.experiment import experiment
from labkit.studies.recompilation.avoidance.explorer import RebuildExplorer, explain_edit
from labkit.studies.recompilation.avoidance.result import conclude
from labkit.studies.recompilation.engine.worker_build import GHC_VERSION
from labkit.studies.recompilation.sets.charts import (
    disagreements,
    files_table,
    heap_graphs,
    project_table,
    published_tables,
)
from labkit.studies.recompilation.sets.settings import RecompilationSettings
from labkit.toolchains.ghc import ghc_pins

STUDY = Study(
    "recompilation",
    RecompilationSettings,
    experiment,
    conclude,
    pins=lambda _: ghc_pins([GHC_VERSION]),
)

__all__ = [
    "STUDY",
    "RebuildExplorer",
    "differences_table",
    "disagreements",
    "edits_chart",
    "edits_table",
    "explain_edit",
    "files_table",
    "heap_graphs",
    "project_table",
    "published_tables",
    "rebuilds_chart",
    "sweep_chart",
]
