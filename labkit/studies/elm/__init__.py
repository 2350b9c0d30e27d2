"""Do three changes to the Elm compiler's output make it faster?"""

from labkit.measure.study import Study
from labkit.studies.elm.bundles import rewrite
from labkit.studies.elm.charts import (
    code_table,
    disagreements,
    inlined_table,
    published_tables,
    rewrites_table,
    speed_charts,
)
from labkit.studies.elm.experiment import ElmSettings, experiment, pins
from labkit.studies.elm.result import conclude

STUDY = Study("elm", ElmSettings, experiment, conclude, pins=pins)

__all__ = [
    "STUDY",
    "code_table",
    "disagreements",
    "inlined_table",
    "published_tables",
    "rewrite",
    "rewrites_table",
    "speed_charts",
]
