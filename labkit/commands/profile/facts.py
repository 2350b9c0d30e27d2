"""What a run folder keeps of its profiles, as records."""

from labkit.commands.profile.memory.facts import MemoryProfile, memory_of
from labkit.commands.profile.time.facts import TimeProfile, time_of
from labkit.measure.records import Facts
from labkit.measure.run import Run


class Profiles(MemoryProfile, TimeProfile, frozen=True):
    pass


class ProfileFacts(Facts, frozen=True):
    earlier: Profiles | None = None


def profiles_of(run: Run) -> Profiles:
    return Profiles(**dict(memory_of(run)), **dict(time_of(run)))
