"""Do rustc's speed-ups of late 2019 show between the releases around them, and did they last?"""

from labkit.measure.study import Study
from labkit.studies.rustc.charts import (
    costs_table,
    function_differences,
    growth_chart,
    ratios_chart,
    wall_times_table,
)
from labkit.studies.rustc.experiment import RustcSettings, experiment, pins
from labkit.studies.rustc.result import conclude

STUDY = Study("rustc", RustcSettings, experiment, conclude, pins=pins)

__all__ = [
    "STUDY",
    "costs_table",
    "function_differences",
    "growth_chart",
    "ratios_chart",
    "wall_times_table",
]
