"""Stacks as a tree of calls: the flame graph, the exports, and the costliest path."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from labkit.commands.profile.time.costs import cost_at, function_of, shares
from labkit.commands.profile.time.facts import Cost
from labkit.formats.columns import Tables
from labkit.formats.reading import Reading
from labkit.formats.stack_exports import exports
from labkit.formats.stacks import Centre, Stacks
from labkit.haskell.sampler.frames import Frame, Role, Stack, charged_frame
from labkit.haskell.sampler.own_code import OwnCode

# Of the end of a path, so much must go to one library function for that to be named.
_WORTH_NAMING = 0.25


@dataclass
class _Node:
    """`lines` has the part of `total` at each line. `itself` is spent in no child."""

    total: float = 0
    itself: float = 0
    lines: defaultdict[Frame, float] = field(default_factory=lambda: defaultdict(float))
    children: dict[Frame, "_Node"] = field(default_factory=dict)

    @property
    def frame(self) -> Frame:
        return max(self.lines, key=self.lines.__getitem__)

    def add(self, stack: Stack, amount: float) -> None:
        node = self
        for frame in _without_cycles(stack):
            node = node.children.setdefault(function_of(frame), _Node())
            node.total += amount
            node.lines[frame] += amount
        node.itself += amount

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
    """The chain of the user's functions at whose end most is spent, libraries included.

    Each step has that share. A library function may come last, with its own part of it.
    """
    chains = defaultdict[tuple[Frame, ...], dict[Stack, float]](dict)
    for stack, amount in time.items():
        if chain := tuple(map(function_of, _own_calls(stack))):
            chains[chain][stack] = amount
    if not chains:
        return []
    stacks = max(chains.values(), key=lambda each: sum(each.values()))
    share = sum(stacks.values()) / sum(time.values())
    lines = next(iter(shares(stacks, lambda stack: [_own_calls(stack)])))
    end = next(iter(shares(stacks, lambda stack: [charged_frame(stack)])))
    path = [cost_at(frame, own, share) for frame in (*lines[:-1], end)]
    callees = shares(stacks, lambda stack: stack[-1:] if stack[-1].role != Role.OWN else ())
    for callee, part in list(callees.items())[:1]:
        if part >= _WORTH_NAMING:
            path.append(cost_at(callee, own, part * share))
    return path


def _own_calls(stack: Stack) -> Stack:
    return tuple(_without_cycles(frame for frame in stack if frame.role == Role.OWN))


def flame_and_exports(
    time: Mapping[Stack, float], ticks_per_unit: float
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The frames of the flame graph, and the text of each export by the ending of its name."""
    root, stacks, roles = _Node(), Stacks(), {}
    for stack, amount in time.items():
        root.add(stack, amount)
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
