"""The report's charts and tables of memory."""

from labkit.commands.profile.memory.facts import MemoryProfile
from labkit.commands.profile.section import Exhibit, annotated
from labkit.commands.profile.settings import HEAP
from labkit.measure.run import Run
from labkit.units import format_bytes


def memory_exhibits(run: Run) -> list[Exhibit]:
    return [*annotated(run, HEAP, "bytes", format_bytes)]


def memory_change_exhibits(run: Run, earlier: MemoryProfile) -> list[Exhibit]:
    return []
