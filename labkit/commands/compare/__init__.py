"""Compare commands with the first, in interleaved rounds.

The Python call returns a row per command, with the run folder in `attrs["folder"]`.
"""

from labkit.commands.compare.plan import make_plan
from labkit.commands.compare.result import conclude
from labkit.commands.compare.settings import CompareSettings
from labkit.measure.study import Study

__all__ = ["STUDY"]

STUDY = Study("compare", CompareSettings, make_plan, conclude)
