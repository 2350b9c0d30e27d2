"""What no closure records, but the source may: each only if a single line is the candidate."""

import re
from collections.abc import Iterator

from labkit.commands.profile.memory.facts import Step
from labkit.commands.profile.memory.own_types import OwnTypes

_FORKS = re.compile(r"\b(?:fork(?:IO|OS|On|Finally)\w*|\w*[aA]sync\w*)\b")
_DUPLICATES = re.compile(r"\bdupT?Chan\b")


def fork_of(waiting: Step, types: OwnTypes) -> Step | None:
    """Where threads that wait there were forked."""
    name = waiting.name.split(".")[0]
    forks = dict(_lines_with(_FORKS, types))
    naming = [step for step, text in forks.items() if name in re.findall(r"[\w']+", text)]
    within = [step for step in forks if step.name == name]
    return _only(naming or within or list(forks))


def duplicate_of_channel(types: OwnTypes) -> Step | None:
    return _only([step for step, _ in _lines_with(_DUPLICATES, types)])


def cut_of_slice(boxed: Step, types: OwnTypes) -> Step | None:
    """The optimiser boxes a slice where it is stored. If it came from a field, it was cut there."""
    names = types.slice_fields().intersection(re.findall(r"[\w']+", types.line_at(boxed.source)))
    if len(names) != 1:
        return None
    assignment = re.compile(rf"[{{,]\s*{re.escape(names.pop())}\s*=")
    return _only([step for step, _ in _lines_with(assignment, types)])


def _lines_with(pattern: re.Pattern[str], types: OwnTypes) -> Iterator[tuple[Step, str]]:
    for file in types.files:
        for number, text in enumerate(file.lines, 1):
            if pattern.search(text) and (definition := file.definitions.at(number)):
                yield Step(name=definition, source=f"{file.name}:{number}"), text


def _only(steps: list[Step]) -> Step | None:
    return steps[0] if len(steps) == 1 else None
