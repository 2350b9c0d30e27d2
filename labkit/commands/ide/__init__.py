"""Measure real language servers on a copy of a project: start-up, edits, requests and memory.

The Python call returns a row per benchmark, server and metric, with the run folder in
`attrs["folder"]`.
"""

from labkit.commands.ide.plan import make_plan
from labkit.commands.ide.result import conclude
from labkit.commands.ide.settings import IdeSettings
from labkit.measure.study import Study

__all__ = ["STUDY"]

STUDY = Study("ide", IdeSettings, make_plan, conclude)
