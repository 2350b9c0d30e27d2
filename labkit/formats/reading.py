"""What every reader gives for one run that it finds in a file."""

from dataclasses import dataclass, field

import pandas as pd


class UnreadableError(ValueError):
    """A file from which nothing can be read. The message follows the file's name."""


@dataclass(frozen=True)
class Reading:
    """A figure or table that the file does not hold is absent, never zero or empty.

    `damage` says where the run is cut or damaged, and is empty if it is whole. `line` is where it
    starts in a text.
    """

    format: str
    figures: dict[str, float]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    damage: str = ""
    line: int = 1
    command: str = ""
    runtime: str = ""


def filled(**tables: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {name: table for name, table in tables.items() if len(table)}
