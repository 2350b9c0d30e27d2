"""A tree of cost-centre stacks, from any kind of time profile, as tables."""

from __future__ import annotations

from array import array
from collections.abc import Mapping
from typing import NamedTuple

from labkit.formats.columns import Array, Categories, Columns
from labkit.formats.reading import UnreadableError
from labkit.lazy import np

MOST_DEPTH = 2000
MOST_CENTRES, MOST_FRAMES = 300, 1500

# Narrower than this share of the whole, a frame would not show even when zoomed in on.
_NARROWEST = 1e-4


class Centre(NamedTuple):
    name: str
    module: str
    source: str

    @property
    def label(self) -> str:
        name = self.name or "(unnamed)"
        return f"{self.module}.{name}" if self.module != name else name

    @property
    def key(self) -> str:
        """One string takes a third of the memory of three."""
        return "\t".join(part.replace("\t", " ").replace("\n", " ") for part in self)

    @classmethod
    def of(cls, key: str) -> Centre:
        return cls(*key.split("\t"))


class Stacks:
    """Stacks are added parents first, each with its own cost and not its children's."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.depths, self.centres = array("h"), array("i")
        self.ticks, self.allocated_bytes = array("d"), array("d")
        # With their children's, where a file has rounded the own costs and states these too.
        self.inherited_ticks = array("d")
        # How often each stack was entered, from the readers that take that.
        self.entries = array("d")

    def number_of(self, key: str) -> int:
        return self.numbers.setdefault(key, len(self.numbers))

    def add(self, depth: int, centre: int, ticks: float, allocated_bytes: float) -> None:
        if depth >= MOST_DEPTH:
            raise UnreadableError(
                f"has a stack over {MOST_DEPTH:,} cost centres deep, the limit. "
                "Build with fewer of them, such as with -fprof-late."
            )
        self.depths.append(depth)
        self.centres.append(centre)
        self.ticks.append(ticks)
        self.allocated_bytes.append(allocated_bytes)

    def tables(self, stated: Mapping[str, tuple[float, float]] | None = None) -> dict[str, Columns]:
        """`stated` has the ticks and bytes of centres whose sums the file gives itself."""
        stated = stated or {}
        numbers = [self.number_of(key) for key in stated]
        keys, centres = list(self.numbers), np.asarray(self.centres)
        sums = [np.bincount(centres, own, len(keys)) for own in (self.ticks, self.allocated_bytes)]
        for number, (ticks, allocated_bytes) in zip(numbers, stated.values(), strict=True):
            sums[0][number], sums[1][number] = ticks, allocated_bytes
        stacks = {
            "depth": self.depths,
            "centre": Categories(centres, keys),
            "ticks": self.ticks,
            "allocated_bytes": self.allocated_bytes,
            **({"entries": self.entries} if self.entries else {}),
        }
        return {"stacks": stacks, "centres": _costliest(keys, *sums), "flame": self._flame(keys)}

    def _flame(self, keys: list[str]) -> Columns:
        """The widest frames, each with where it starts and ends as a share of the whole."""
        widths = np.asarray(self.inherited_ticks or self._with_children())
        depths = np.asarray(self.depths)
        if not (whole := widths[depths == 0].sum()):
            return {}
        wide = np.flatnonzero(widths >= whole * _NARROWEST)
        rows = np.sort(wide[np.lexsort((depths[wide], -widths[wide]))[:MOST_FRAMES]])
        frames = []
        free = [[0.0, 1.0]]  # by depth: where the next frame starts, and where its parent ends
        for row in rows.tolist():
            del free[self.depths[row] + 1 :]
            start, limit = free[-1]
            free[-1][0] = end = min(start + widths[row] / whole, limit)
            centre = Centre.of(keys[self.centres[row]])
            frames.append((len(free) - 1, start, end, centre.label, centre.source))
            free.append([start, end])
        columns = ("depth", "start", "end", "name", "source")
        return dict(zip(columns, map(list, zip(*frames, strict=True)), strict=True))

    def _with_children(self) -> array[float]:
        totals, below = array("d", self.ticks), [0.0] * (MOST_DEPTH + 1)
        for row in reversed(range(len(totals))):
            depth = self.depths[row]
            totals[row] += below[depth + 1]
            below[depth + 1] = 0
            below[depth] += totals[row]
        return totals


def _costliest(keys: list[str], ticks: Array, allocated_bytes: Array) -> Columns:
    rows = np.lexsort((-allocated_bytes, -ticks))[:MOST_CENTRES]
    rows = rows[(ticks[rows] > 0) | (allocated_bytes[rows] > 0)]
    centres = [Centre.of(keys[row]) for row in rows]
    return {
        "name": [centre.label for centre in centres],
        "source": [centre.source for centre in centres],
        "ticks": ticks[rows],
        "allocated_bytes": allocated_bytes[rows],
    }
