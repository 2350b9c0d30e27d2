"""Tell whether a commit, a flag or a compiler made a program worse.

Each variant is built in a copy, and CMD runs there with the variant's executables first on the
PATH. The Python call returns a row per variant and metric, with the steps in `attrs["steps"]`.
"""

from labkit.commands.bench.plan import make_plan
from labkit.commands.bench.result import conclude
from labkit.commands.bench.settings import BenchSettings
from labkit.measure.study import Study

__all__ = ["STUDY"]

STUDY = Study("bench", BenchSettings, make_plan, conclude)
