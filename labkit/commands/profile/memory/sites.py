"""From the bands of a census to the places that allocated them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from labkit.commands.profile.memory.growth import grown_until
from labkit.formats.columns import Array
from labkit.formats.eventlog_bands import InfoTable
from labkit.haskell.symbols import haskell_name

THUNKS, CONSTRUCTORS, FUNCTIONS, STACK = "thunks", "constructors", "functions", "stack"

_RUNTIME, _FORCED = "the runtime", "thunks under evaluation"
# The runtime's numbers for the kinds of closure.
_KINDS = {CONSTRUCTORS: range(1, 8), FUNCTIONS: range(8, 15), THUNKS: range(15, 23)}
# By a part of the runtime's symbol, or of a band of -hT.
_RUNTIME_KINDS = {
    "AP_STACK": _FORCED,
    "BLACKHOLE": _FORCED,
    "STACK": STACK,
    "ARR_WORDS": "byte arrays",
    "ARR_PTRS": "arrays",
    "MUT_VAR": "mutable variables",
    "PAP": FUNCTIONS,
    "FUN": FUNCTIONS,
    "THUNK": THUNKS,
    "stg_ap_": THUNKS,
    "stg_sel_": THUNKS,
    "stg_AP": THUNKS,
}
_SMALLEST_HELD = 0.1


class Origin(NamedTuple):
    """`source` is empty for what the profile cannot place in the user's code."""

    source: str
    name: str
    holds: str


@dataclass
class Site:
    source: str
    name: str
    sizes: Array
    growing: bool = False
    held: Counter[str] = field(default_factory=Counter)

    @property
    def peak_bytes(self) -> int:
        return int(self.sizes.max())

    @property
    def description(self) -> str:
        """Of one that has no source."""
        holds = next(iter(self.held))
        return holds if self.name == _RUNTIME else f"{holds} from {self.name}"

    def row(self) -> dict[str, object]:
        return {
            "source": self.source,
            "name": self.name,
            "holds": self._larger(self.held) or next(iter(self.held)),
            "beside": "",
            "peak_bytes": self.peak_bytes,
            "growing": self.growing,
        }

    def _larger(self, parts: Counter[str]) -> str:
        least = _SMALLEST_HELD * self.peak_bytes
        return ", ".join(name for name, size in parts.most_common() if size >= least)


def described_origin(table: InfoTable, *, is_own: bool) -> Origin:
    number = int(table.closure) if table.closure.isdecimal() else 0
    kind = next((kind for kind, numbers in _KINDS.items() if number in numbers), "closures")
    is_telling = table.type[:1].isupper() or table.type.startswith(("[", "("))
    holds = f"{kind} of {' '.join(table.type.split())}" if is_telling else kind
    if is_own:
        return Origin(table.source.removeprefix("./"), table.label or table.module, holds)
    return Origin("", f"code compiled into {table.module}", holds)


def symbol_origin(symbol: str) -> Origin:
    if named := haskell_name(symbol):
        module, name = named
        return Origin("", module, f"{name} constructors" if "_con_" in symbol else "closures")
    return Origin("", _RUNTIME if symbol else "a library", _runtime_kind(symbol) or "closures")


def closure_origin(band: str) -> Origin:
    """A band of -hT is a constructor, after its package, or a kind of closure."""
    if "." in band:
        return Origin("", band.rpartition(":")[2] or band, CONSTRUCTORS)
    return Origin("", band, _runtime_kind(band) or "closures")


def _runtime_kind(name: str) -> str:
    return next((kind for part, kind in _RUNTIME_KINDS.items() if part in name), "")


def sites_of(
    bands: pd.DataFrame, progress: Array, origin_of: Callable[[str], Origin]
) -> list[Site]:
    """Largest first. `bands` has a `sample`, a `band` and its `live_bytes`."""
    sizes = bands.pivot_table("live_bytes", "sample", "band", aggfunc="sum", fill_value=0)
    sites: dict[tuple[str, ...], Site] = {}
    for band, column in sizes.items():
        origin = origin_of(str(band))
        key = (origin.source,) if origin.source else origin
        site = sites.setdefault(key, Site(origin.source, origin.name, np.zeros(len(sizes))))
        site.sizes = site.sizes + column.to_numpy()
        site.held[origin.holds] += int(column.max())
    for site in sites.values():
        site.growing = grown_until(site.sizes.tolist(), progress.tolist()) is not None
    return sorted(sites.values(), key=lambda site: -site.peak_bytes)
