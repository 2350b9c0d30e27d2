"""What the memory profile says."""

from labkit.commands.profile.memory.facts import MemoryProfile
from labkit.commands.profile.section import Section


def memory_section(profile: MemoryProfile, earlier: MemoryProfile | None) -> Section:
    return Section(tables={"heap": [each.model_dump() for each in profile.heap]})
