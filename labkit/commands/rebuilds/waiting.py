"""Divide the elapsed time of a build into its parts."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from labkit.formats.build_log import progress_of
from labkit.project import shim
from labkit.project.build_folder import GhcCall

TOOL, CHECK, LOADING = "the build tool", "GHC's start and check", "loading for splices"
MODULES, ASSEMBLER, LINK = "compiling modules", "the assembler", "linking"
PARTS = (TOOL, CHECK, LOADING, MODULES, ASSEMBLER, LINK)
PART_COLUMNS = ["part", "name", "seconds"]

_LINKING = re.compile(r"(?:\[ *\d+ of \d+\] )?Linking ")
_LIBRARY = re.compile(r"libHS(.+?)-\d.*(\.\w+)")


class _Part(NamedTuple):
    """`name` is a module's, or that of what is linked."""

    part: str
    name: str = ""


def parts_of(calls: Sequence[GhcCall], elapsed_s: float) -> pd.DataFrame:
    """Of calls that ran one at a time. What lies between them is the build tool's."""
    seconds: dict[_Part, float] = defaultdict(float)
    for call in calls:
        moments, parts = zip(*_timeline(call), strict=True)
        for part, start, end in zip(parts, moments, [*moments[1:], call.ended], strict=True):
            seconds[part] += end - start
    seconds[_Part(TOOL)] += max(elapsed_s - sum(seconds.values()), 0)
    return pd.DataFrame([(*part, each) for part, each in seconds.items()], columns=PART_COLUMNS)


def _timeline(call: GhcCall) -> Iterator[tuple[float, _Part]]:
    """The moments at which the call turns to another part."""
    linked = _Part(LINK, _linked_name(call.words))
    if not call.is_make:
        yield call.started, _whole_call(call.words, linked)
        return
    task = _Part(CHECK)
    yield call.started, task
    for moment, line in call.lines:
        if step := progress_of(line):
            task = _Part(MODULES, step.module) if step.is_compiled else _Part(CHECK)
            yield moment, task
        elif _LINKING.match(line) or line.startswith(shim.LAST_MARK):
            task = linked if _LINKING.match(line) else _Part(CHECK)
            yield moment, task
        elif line.startswith(shim.TOOL_END_MARK) or line == shim.LOADED_MARK:
            yield moment, task
        elif task.part == MODULES and line.startswith(f"{shim.TOOL_MARK}as"):
            yield moment, _Part(ASSEMBLER)
        # To run a splice, GHC links the project's own objects into a library.
        elif task.part == MODULES and line.startswith(
            (shim.LOADING_MARK, f"{shim.TOOL_MARK}linker")
        ):
            yield moment, _Part(LOADING)


def _whole_call(words: Sequence[str], linked: _Part) -> _Part:
    if {"-shared", "-staticlib"} & set(words):
        return linked
    if "-c" in words:
        return _Part(MODULES, "C and other sources")
    return _Part(CHECK if "--abi-hash" in words else TOOL)


def _linked_name(words: list[str]) -> str:
    name = os.path.basename(shim.value_of("-o", words) or "the program")
    found = _LIBRARY.fullmatch(name)
    return f"lib{found[1]}{found[2]}" if found else name
