"""The report's charts and tables."""

from labkit.charts.text import Prose
from labkit.commands.profile.facts import ProfileFacts
from labkit.commands.profile.fixing.charts import fixing_exhibits
from labkit.commands.profile.memory.charts import memory_change_exhibits, memory_exhibits
from labkit.commands.profile.section import Exhibit
from labkit.commands.profile.time.charts import time_change_exhibits, time_exhibits
from labkit.measure.run import Run


def heap(run: Run) -> list[Exhibit]:
    return memory_exhibits(run)


def fix(run: Run) -> list[Exhibit]:
    return fixing_exhibits(run)


def time(run: Run) -> list[Exhibit]:
    return time_exhibits(run)


def changes(run: Run) -> list[Exhibit]:
    earlier = run.facts(ProfileFacts).earlier
    if earlier is None:
        return [Prose(["After a fix, give this run's folder to `labkit profile --against`."])]
    found = [*memory_change_exhibits(run, earlier), *time_change_exhibits(run, earlier)]
    return found or [Prose(["Nothing moved by as much as 0.5% of the whole."])]
