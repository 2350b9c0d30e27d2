"""What a run folder keeps of each log, besides its series."""

from labkit.commands.read.case import Finding
from labkit.measure.records import Facts


class StoredReading(Facts, frozen=True):
    """A `Reading` whose `tables` are files in the run folder."""

    format: str
    figures: dict[str, int | float]
    tables: dict[str, str]
    damage: str
    line: int
    command: str
    runtime: str
    notes: tuple[str, ...] = ()
    text_columns: tuple[str, ...]


class StoredLog(Facts, frozen=True):
    file: str
    label: str
    reading: StoredReading
    findings: list[Finding]


class ReadFacts(Facts, frozen=True):
    logs: list[StoredLog]
