"""A colour and a shape for each series, which one that recurs keeps in every chart."""

from collections.abc import Sequence
from itertools import chain, cycle

import altair as alt

from labkit.charts.theme import PALETTE

PUBLISHED = "published"

_SHAPES = ["circle", "square", "triangle-up", "cross", "triangle-down", "triangle-right"]
_SHAPES += ["diamond", "triangle-left"]
# The names in one of these may share a chart. Each has the place in `PALETTE` that it has here.
_RECURRING = [
    ("baseline", "avoid-recompile", "serialize-core", "on-demand-bytecode", "per-definition"),
    ("stock", "int-table", "per-constructor", "control"),
    ("real server, recorded", "our engine, recorded"),
    ("recorded", "our engine, measured"),
    ("measured",),
]
_PLACES = {name: place for names in _RECURRING for place, name in enumerate(names)}
_PLACES[PUBLISHED] = PALETTE.index("#000000")


def series_scales(names: Sequence[str]) -> tuple[alt.Scale, alt.Scale]:
    """For colour and for shape. Other names take the places that are left, in their order."""
    taken: dict[int, str] = {}
    for name in (name for name in names if name in _PLACES):
        taken.setdefault(_PLACES[name], name)
    fixed = {name: place for place, name in taken.items()}
    every = range(len(PALETTE))
    free = chain((place for place in every if place not in taken), cycle(every))
    places = [fixed[name] if name in fixed else next(free) for name in names]
    return (
        alt.Scale(domain=list(names), range=[PALETTE[place] for place in places]),
        alt.Scale(domain=list(names), range=[_SHAPES[place] for place in places]),
    )
