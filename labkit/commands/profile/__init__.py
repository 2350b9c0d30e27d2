"""Find the lines where a Haskell program's memory and time go.

Put -- before the program's own arguments. The Python call returns a row for each place, with
`heap` or `time` in its column `part`.
"""

from labkit.commands.profile.plan import make_plan
from labkit.commands.profile.result import conclude
from labkit.commands.profile.settings import ProfileSettings
from labkit.measure.study import Study

__all__ = ["STUDY"]

STUDY = Study("profile", ProfileSettings, make_plan, conclude)
