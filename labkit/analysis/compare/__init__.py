"""Compare commands with the first, in interleaved rounds.

The Python call returns a row per command, with the run folder in `attrs["folder"]`.
"""

from labkit.analysis.compare.exhibits import elapsed_chart, pauses_table, summary_table
from labkit.analysis.compare.experiment import CompareSettings, experiment
from labkit.analysis.compare.result import conclude
from labkit.measure.study import Study

__all__ = ["STUDY", "elapsed_chart", "pauses_table", "summary_table"]

STUDY = Study("compare", CompareSettings, experiment, conclude)
