"""What `points.c` and `census.c` write, and the saving that a census predicts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from labkit.studies.interning.wrapper import CLOSURE_BYTES, INT_TABLE, Sharing

CENSUS_COLUMNS = ["constructor", "number", "lowest", "closures"]


@dataclass
class Point:
    """`census` has rows of `CENSUS_COLUMNS`, where `lowest` starts a bin of values.

    `visits` (calls of `evacuate`) and `copies` are totals since the program started.
    """

    collection: int
    live_bytes: int
    table_bytes: int
    census: list[tuple[str, int, float, int]]
    visits: int = 0
    copies: int = 0


def census_edges(low: int, highs: Sequence[int]) -> list[int]:
    """Bins that no range cuts through."""
    return sorted({low, 0, *(high + 1 for high in highs)})


def read_points(text: str, edges: Sequence[int] = ()) -> list[Point]:
    starts = [float("-inf"), *edges]
    points: list[Point] = []
    for line in text.split("\n"):
        match line.split("\t"):
            case ["point", collection, live, tables]:
                points.append(Point(int(collection), int(live), int(tables), []))
            case ["work", visits, copies]:
                points[-1].visits, points[-1].copies = int(visits), int(copies)
            case ["census", name, number, place, closures]:
                row = (short_name(name), int(number), starts[int(place)], int(closures))
                points[-1].census.append(row)
    return points


def short_name(constructor: str) -> str:
    """Without the package, and without the parts of a module's name that vary by compiler."""
    name = re.sub(r"^[\w.-]+:(?=[A-Z])", "", constructor)
    return re.sub(r"^GHC\.(?=[A-Z]\w*\.)|(?<=\.)Internal\.", "", name)


def fullest(points: Sequence[Point]) -> Point:
    return max(points, key=lambda point: point.live_bytes)


def is_shared(sharing: Sharing, number: int, lowest: float) -> bool:
    is_reached = number == 0 or sharing.variant != INT_TABLE
    return is_reached and sharing.low <= lowest <= sharing.high


def predicted_saving_bytes(points: Sequence[Point], sharing: Sharing) -> int:
    """The fall in the largest live heap, which sharing may move to another point."""

    def left(point: Point) -> int:
        shared = (row[3] for row in point.census if is_shared(sharing, row[1], row[2]))
        return point.live_bytes - CLOSURE_BYTES * sum(shared)

    return fullest(points).live_bytes - max(map(left, points))


def census_frame(point: Point) -> pd.DataFrame:
    return pd.DataFrame(point.census, columns=CENSUS_COLUMNS)
