"""Show what an edit rebuilds in a Haskell project, why, and what helps.

The Python call returns a row per edit and module, with the run folder in `attrs["folder"]`.
"""

from labkit.commands.rebuilds.plan import make_plan
from labkit.commands.rebuilds.result import conclude
from labkit.commands.rebuilds.settings import RebuildsSettings
from labkit.measure.study import Study

__all__ = ["STUDY"]

STUDY = Study("rebuilds", RebuildsSettings, make_plan, conclude)
