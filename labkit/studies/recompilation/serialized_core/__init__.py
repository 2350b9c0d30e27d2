"""Does keeping Core on disk make HLS start faster?"""

from labkit.measure.study import Study
from labkit.studies.recompilation.engine.worker_build import GHC_VERSION
from labkit.studies.recompilation.serialized_core.charts import (
    cache_size_table,
    start_up_chart,
    start_up_table,
)
from labkit.studies.recompilation.serialized_core.experiment import experiment
from labkit.studies.recompilation.serialized_core.result import conclude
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
    "serialized_core",
    RecompilationSettings,
    experiment,
    conclude,
    pins=lambda _: ghc_pins([GHC_VERSION]),
)

__all__ = [
    "STUDY",
    "cache_size_table",
    "disagreements",
    "files_table",
    "heap_graphs",
    "project_table",
    "published_tables",
    "server_heap_graphs",
    "server_trials",
    "size_chart",
    "start_up_chart",
    "start_up_table",
]
