"""Sum stacks by function or by line."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from labkit.commands.profile.time.facts import Cost
from labkit.haskell.sampler.frames import (
    COLLECTOR,
    DEEP,
    Frame,
    Role,
    Spending,
    Stack,
    charged_frame,
)
from labkit.haskell.sampler.own_code import OwnCode

K = TypeVar("K")

_MOST_COSTS, _MOST_OF_THE_COLLECTOR, _LONGEST_TEXT = 100, 20, 200


def shares(amounts: Mapping[Stack, float], keys: Callable[[Stack], Iterable[K]]) -> dict[K, float]:
    """Of the whole, largest first. A stack counts once for each of its keys."""
    whole, sums = sum(amounts.values()), defaultdict[K, float](float)
    for stack, amount in amounts.items():
        for key in dict.fromkeys(keys(stack)) if amount else ():
            sums[key] += amount / whole
    return dict(sorted(sums.items(), key=lambda item: -item[1]))


def function_of(frame: Frame) -> Frame:
    return frame._replace(line=0)


def cost_at(frame: Frame, own: OwnCode, share: float, **more: object) -> Cost:
    text = own.text_at(frame)[:_LONGEST_TEXT]
    named = {"name": frame.name, "source": frame.source, "text": text, "role": frame.role.value}
    return Cost.model_validate({**named, "share": min(share, 1), **more})


def costliest_lines(spending: Spending) -> dict[Frame, Frame]:
    """For each function: the line that costs most itself, or else with all that it calls."""
    lines: dict[Frame, Frame] = {}
    for frame in (
        *shares(spending.time, lambda stack: [charged_frame(stack)]),
        *shares(spending.time, lambda stack: stack),
        *shares(spending.allocated_bytes, lambda stack: stack),
    ):
        lines.setdefault(function_of(frame), frame)
    return lines


def costs_of(
    spending: Spending, own: OwnCode, *, by_line: bool, calls: Mapping[Frame, int]
) -> list[Cost]:
    """Those that rank highest in any respect, by their own share."""
    place: Callable[[Frame], Frame] = (lambda frame: frame) if by_line else function_of

    def running(stack: Stack) -> Frame:
        return COLLECTOR if stack[0] == COLLECTOR else place(stack[-1])

    def on_stack(stack: Stack) -> list[Frame]:
        return [COLLECTOR] if stack[0] == COLLECTOR else [place(f) for f in stack if f != DEEP]

    def charged(stack: Stack) -> list[Frame]:
        return [place(charged_frame(stack)), running(stack)]

    itself = shares(spending.time, lambda stack: [running(stack)])
    total, with_libraries = shares(spending.time, on_stack), shares(spending.time, charged)
    allocation = shares(spending.allocated_bytes, charged)
    counted = {place(frame): calls[frame] for frame in sorted(calls, key=lambda f: -calls[f])}
    callers: dict[Frame, str] = {}
    for callee, caller in shares(spending.time, lambda s: [(running(s), charged_frame(s))]):
        callers.setdefault(callee, caller.source)
    lines = {} if by_line else {function_of(f): f for f in calls} | costliest_lines(spending)
    rankings = (itself, with_libraries, total, allocation, counted)
    kept = dict.fromkeys(frame for each in rankings for frame in list(each)[:_MOST_COSTS])
    costs = [
        cost_at(
            lines.get(frame, frame),
            own,
            itself.get(frame, 0),
            total_share=min(total.get(frame, 0), 1),
            share_with_libraries=with_libraries.get(frame, 0) if frame.role == Role.OWN else None,
            allocation_share=allocation.get(frame, 0) if allocation else None,
            calls=counted.get(frame),
            called_from="" if frame.role == Role.OWN else callers.get(frame, ""),
        )
        for frame in kept
    ]
    return sorted(costs, key=lambda each: (-each.share, -(each.total_share or 0)))


def collectors_costs(spending: Spending, own: OwnCode) -> list[Cost]:
    parts = shares(spending.time, lambda stack: stack[1:] if stack[0] == COLLECTOR else ())
    return [cost_at(frame, own, parts[frame]) for frame in list(parts)[:_MOST_OF_THE_COLLECTOR]]
