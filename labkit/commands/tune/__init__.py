"""Find the best RTS flags for a Haskell program.

Put -- before the command. The Python call returns one row, with the run folder in
`attrs["folder"]`.
"""

from labkit.commands.tune.plan import make_plan
from labkit.commands.tune.result import conclude
from labkit.commands.tune.settings import TuneSettings
from labkit.measure.study import Study

__all__ = ["STUDY"]

STUDY = Study("tune", TuneSettings, make_plan, conclude)
