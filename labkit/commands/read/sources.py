"""Files, or what was pasted or piped, as diagnosed runs."""

from __future__ import annotations

import io
import os
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import cast

from labkit.commands.read.case import Finding
from labkit.commands.read.findings import diagnose
from labkit.commands.read.masking import masked, secrets_in_logs
from labkit.errors import InputError, explained_os_errors
from labkit.files import require_existing
from labkit.formats.any_format import TooManyRunsError, format_of, read_any, read_stream
from labkit.formats.reading import Reading, UnreadableError
from labkit.formats.strict_json import strict_json
from labkit.lazy import pd

STANDARD_INPUT = "-"

_MOST_LISTED_ROWS = 10_000


@dataclass(frozen=True)
class Log:
    """One run found in `file`. Its `label` differs from every other's."""

    file: str
    label: str
    reading: Reading
    findings: Sequence[Finding]


class Tables(SimpleNamespace):
    """A run's DataFrames, as attributes."""

    def __repr__(self) -> str:
        return f"<{', '.join(vars(self)) or 'no tables'}>"


def read_each(files: Sequence[str | Path]) -> tuple[list[Log], list[str]]:
    """The runs that could be read, and a line on each file that could not."""
    if not files:
        raise InputError("There is nothing to read. Name a file.")
    found, refusals = [], []
    for file in map(str, files):
        name = "Standard input" if file == STANDARD_INPUT else file
        try:
            with explained_os_errors():
                found.append((file, _read_file(file)))
        except UnreadableError as error:
            refusals.append(f"{name} {error}")
            if isinstance(error, TooManyRunsError):
                found.append((file, error.readings))
        except InputError as error:
            refusals.append(str(error))
    return _labelled(found), refusals


def read_files(files: Sequence[str | Path]) -> list[Log]:
    logs, refusals = read_each(files)
    require_none(refusals)
    return logs


def require_none(refusals: Sequence[str]) -> None:
    if refusals:
        raise InputError("\n".join(refusals))


def read_contents(contents: Sequence[tuple[str, bytes]]) -> list[Log]:
    found = []
    for name, data in contents:
        try:
            found.append((name, read_any(data)))
        except UnreadableError as error:
            raise InputError(f"{name} {error}") from None
    return _labelled(found)


def _read_file(file: str) -> list[Reading]:
    if file == STANDARD_INPUT:
        if sys.stdin is None:
            raise UnreadableError("is closed. Name a file.")
        return read_stream(cast(io.BufferedReader, sys.stdin.buffer))
    require_existing(file)
    path = Path(os.path.expanduser(file))
    if path.is_dir():
        raise UnreadableError("is a folder. Name the files in it.")
    with path.open("rb") as stream:
        return read_stream(stream, os.fstat(stream.fileno()).st_size)


def _labelled(files: Sequence[tuple[str, list[Reading]]]) -> list[Log]:
    names = Counter(Path(file).name for file in {file for file, _ in files})
    runs = Counter(file for file, readings in files for _ in readings)
    seen: Counter[str] = Counter()
    secrets = secrets_in_logs([reading for _, readings in files for reading in readings])
    logs = []
    for file, readings in files:
        name = Path(file).name if names[Path(file).name] == 1 else file
        name = "standard input" if file == STANDARD_INPUT else name
        for reading in (masked(each, secrets) for each in readings):
            seen[file] += 1
            label = f"{name} #{seen[file]}" if runs[file] > 1 else name
            logs.append(Log(file, label, reading, diagnose(reading)))
    return logs


def record(log: Log) -> dict[str, object]:
    reading = log.reading
    stated = {"damage": reading.damage, "command": reading.command, "runtime": reading.runtime}
    listed = [name for name in format_of(reading).listed if name in reading.tables]
    notes = list(reading.notes)
    for name in listed:
        if (rows := reading.tables.length(name)) > _MOST_LISTED_ROWS:
            notes.append(f"{name} has only the first {_MOST_LISTED_ROWS:,} of {rows:,} rows.")
    return {
        "file": log.file,
        "format": reading.format,
        "complete": not reading.damage,
        **{name: text for name, text in stated.items() if text},
        **reading.figures,
        **{name: reading.tables.records(name, _MOST_LISTED_ROWS) for name in listed},
        **({"notes": notes} if notes else {}),
        "findings": [asdict(finding) for finding in log.findings],
    }


def as_json(logs: Sequence[Log]) -> str:
    return strict_json(list(map(record, logs)))


def as_frame(logs: Sequence[Log]) -> pd.DataFrame:
    table = pd.DataFrame(list(map(record, logs)))
    table["findings"] = table.pop("findings")
    table["tables"] = pd.Series([Tables(**log.reading.tables) for log in logs], dtype=object)
    return table
