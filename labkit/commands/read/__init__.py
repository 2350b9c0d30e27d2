"""Read and diagnose logs and profiles.

The Python call returns a row per run found: its figures, its `findings`, and its DataFrames in
`tables`.
"""

from labkit.commands.read.plan import ReadStudy, make_plan
from labkit.commands.read.result import conclude
from labkit.commands.read.settings import InspectSettings

__all__ = ["STUDY"]

STUDY = ReadStudy("inspect", InspectSettings, make_plan, conclude)
