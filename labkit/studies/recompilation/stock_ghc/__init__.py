"""Did the HLS study's changes reach GHC? Stock compilers, on the same generated project."""

from labkit.lsp.settings import GeneratedProjectSettings
from labkit.measure.study import Study
from labkit.studies.recompilation.stock_ghc.charts import (
    check_table,
    differences_table,
    edits_chart,
    edits_tables,
    plugin_table,
    splice_code_table,
    start_up_table,
)
from labkit.studies.recompilation.stock_ghc.experiment import VERSIONS, experiment
from labkit.studies.recompilation.stock_ghc.result import conclude
from labkit.toolchains.ghc import ghc_pins

STUDY = Study(
    "stock_ghc", GeneratedProjectSettings, experiment, conclude, pins=lambda _: ghc_pins(VERSIONS)
)

__all__ = [
    "STUDY",
    "check_table",
    "differences_table",
    "edits_chart",
    "edits_tables",
    "plugin_table",
    "splice_code_table",
    "start_up_table",
]
