"""Logs quote the commands that wrote them, secrets included."""

from collections.abc import Sequence
from dataclasses import replace

from labkit.formats.columns import Tables
from labkit.formats.reading import Reading
from labkit.masking.secrets import Secrets

_TIMED_COMMANDS = "timings"


def secrets_in_logs(readings: Sequence[Reading]) -> Secrets:
    commands = [reading.command for reading in readings]
    for tables in (each.tables for each in readings if each.format == "hyperfine"):
        timed = tables.records(_TIMED_COMMANDS, tables.length(_TIMED_COMMANDS))
        commands += [row["command"] for row in timed]
    return Secrets(*dict.fromkeys(commands))


def masked(reading: Reading, secrets: Secrets) -> Reading:
    if not secrets:
        return reading
    tables = {name: reading.tables.columns(name) for name in reading.tables}
    for name, columns in tables.items():
        if "command" in columns:
            table = reading.tables[name]
            tables[name] = table.assign(command=table["command"].map(secrets.mask))
    return replace(
        reading,
        tables=Tables(**tables),
        command=secrets.mask(reading.command),
        damage=secrets.mask(reading.damage),
        notes=secrets.masked(reading.notes),
    )
