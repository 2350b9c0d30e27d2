"""Does rebuilding less make the Haskell Language Server (HLS) faster?"""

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
from labkit.studies.recompilation.avoidance.other_sessions import other_sessions_table
from labkit.studies.recompilation.avoidance.result import conclude
from labkit.studies.recompilation.engine.worker_build import GHC_VERSION
from labkit.studies.recompilation.sets.charts import (
    disagreements,
    files_table,
    heap_graphs,
    project_table,
    published_tables,
    server_heap_graphs,
    server_trials,
)
from labkit.studies.recompilation.sets.settings import RecompilationSettings
from labkit.studies.recompilation.sets.size_chart import size_chart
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
    "other_sessions_table",
    "project_table",
    "published_tables",
    "rebuilds_chart",
    "server_heap_graphs",
    "server_trials",
    "size_chart",
    "sweep_chart",
]
