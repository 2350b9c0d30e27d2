"""Stacks as a tree of calls: the flame graph, the exports, and the costliest path."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from labkit.commands.profile.time.costs import cost_at, function_of
from labkit.commands.profile.time.facts import Cost
from labkit.formats.columns import Tables
from labkit.formats.reading import Reading
from labkit.formats.stack_exports import exports
from labkit.formats.stacks import Centre, Stacks
from labkit.haskell.sampler.frames import Frame, Role, Stack
from labkit.haskell.sampler.own_code import OwnCode

# Of the end of a path, so much must go to one library function for that to be named.
_WORTH_NAMING = 0.25


@dataclass
class _Node:
    """`lines` has the part of `total` at each line, and `ending` what is spent in no child."""

    total: float = 0
    lines: defaultdict[Frame, float] = field(default_factory=lambda: defaultdict(float))
    ending: defaultdict[Stack, float] = field(default_factory=lambda: defaultdict(float))
    children: dict[Frame, "_Node"] = field(default_factory=dict)

    @property
    def frame(self) -> Frame:
        return max(self.lines, key=self.lines.__getitem__)

    @property
    def itself(self) -> float:
        return sum(self.ending.values())

    def add(self, path: Iterable[Frame], stack: Stack, amount: float) -> None:
        node = self
        node.total += amount
        for frame in _without_cycles(path):
            node = node.children.setdefault(function_of(frame), _Node())
            node.total += amount
            node.lines[frame] += amount
        node.ending[stack] += amount

    def largest_first(self) -> list["_Node"]:
        return sorted(self.children.values(), key=lambda child: -child.total)


def _without_cycles(path: Iterable[Frame]) -> list[Frame]:
    """A recursive call goes back to the function's first frame, so every call shown is real."""
    frames: list[Frame] = []
    names: list[str] = []
    for frame in path:
        if frame.name in names:
            first = names.index(frame.name)
            del frames[first:], names[first:]
        frames.append(frame)
        names.append(frame.name)
    return frames


def costliest_path(time: Mapping[Stack, float], own: OwnCode) -> list[Cost]:
    """It follows the costliest callee until a function costs more itself than any that it calls.

    Each `share` is of all that lies below. A library function may come last.
    """
    root = _Node()
    for stack, amount in time.items():
        root.add((frame for frame in stack if frame.role == Role.OWN), stack, amount)
    node, path = root, []
    while children := node.largest_first():
        if node is not root and children[0].total <= node.itself:
            break
        node = children[0]
        path.append((node.frame, node.total))
    if not path:
        return []
    lines, callees = defaultdict[Frame, float](float), defaultdict[Frame, float](float)
    for stack, amount in node.ending.items():
        lines[next(frame for frame in reversed(stack) if frame.role == Role.OWN)] += amount
        callees[stack[-1]] += amount if stack[-1].role != Role.OWN else 0
    path[-1] = (max(lines, key=lines.__getitem__), node.total)
    callee = max(callees, key=callees.__getitem__)
    if callees[callee] >= _WORTH_NAMING * node.total:
        path.append((callee, callees[callee]))
    return [cost_at(frame, own, amount / root.total) for frame, amount in path]


def flame_and_exports(
    time: Mapping[Stack, float], ticks_per_unit: float
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The frames of the flame graph, and the text of each export by the ending of its name."""
    root, stacks, roles = _Node(), Stacks(), {}
    for stack, amount in time.items():
        root.add(stack, stack, amount)
    pending = [(0, child) for child in reversed(root.largest_first())]
    while pending:
        depth, node = pending.pop()
        name, source = node.frame.name, node.frame.source
        roles[name] = node.frame.role.value
        centre = stacks.number_of(Centre(name, name, source).key)
        stacks.add(depth, centre, node.itself * ticks_per_unit, 0)
        pending += [(depth + 1, child) for child in reversed(node.largest_first())]
    reading = Reading("samples", {}, Tables(**stacks.tables()))
    flame = reading.tables["flame"]
    return flame.assign(role=flame["name"].map(roles)), exports(reading)
