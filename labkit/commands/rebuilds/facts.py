"""The names under which a run of `rebuilds` stores its trials, and its facts."""

from pydantic import Field

from labkit.measure.metrics import Metric
from labkit.measure.records import Facts

ELAPSED, REBUILDS, OPTIMISATION = "total elapsed", "GHC rebuilds", "optimisation level"
METRICS = {
    ELAPSED: Metric("s"),
    REBUILDS: Metric("count", exact=True),
    OPTIMISATION: Metric("count", exact=True),
}
# Every other benchmark is an edit.
FIRST_BUILD, REMEDIES, START_UP = "first build", "remedies", "start-up"
CONFIRMATION = "confirmation"
# The kinds of a benchmark that replays commits, and of one that makes every edit in turn.
HISTORY, EVERY_EDIT = "commits", "every edit"
TOGETHER = "all that helped"
SPLICE_PLUGIN = "the splice plugin"
AS_IT_IS = "as it is"


class RebuildsFacts(Facts, frozen=True):
    """`ghc` is a version. `commits` counts those that changed each file.

    `subjects` are those of the commits to replay, by hash.
    """

    ghc: str
    commits: dict[str, int]
    subjects: dict[str, str] = Field(default_factory=dict)
