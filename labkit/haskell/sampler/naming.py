"""Turn the addresses in the sampler's logs into stacks of names and lines."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import groupby
from pathlib import Path

from labkit.haskell.info_tables import InfoTable
from labkit.haskell.sampler.frames import (
    COLLECTOR,
    DEEP,
    GLUE,
    RUNTIME,
    WAITING,
    Frame,
    Role,
    Spending,
    Stack,
)
from labkit.haskell.sampler.log import Kind, Loaded, Log, Sample
from labkit.haskell.sampler.own_code import OwnCode
from labkit.haskell.sampler.places import NEAR, Places

# Given a program and some of its info pointers: what it knows of each, if it can be asked.
Describe = Callable[[Path, set[int]], Mapping[int, InfoTable]]

_COPYING = re.compile(
    r"evacuate|scavenge|copy_tag|eval_thunk_selector|unchain_thunk|todo_block|alloc_for_copy"
    r"|push_scanned_block"
)
_SCANNING = {
    "scavenge_stack": "scanning stacks",
    "evacuate_BLACKHOLE": "scanning stacks",
    "scavenge_mut_arr": "scanning arrays",
}
# For a sampler that was preloaded, and for the threads that collect beside the program.
_COLLECTING = re.compile(
    rf"{_COPYING.pattern}|GarbageCollect|gcWorkerThread|^nonmoving|^mark_(?:closure|stack)"
    r"|^update_(?:fwd|bkwd)|^compact$|clearNursery|resetNurseries|countOccupied"
)
_OF_THE_RUNTIME = re.compile(
    r"dirty_(?:MUT|MVAR|TVAR|STACK|TSO)|newCAF|threadPaused|(?:suspend|resume)Thread|^schedule"
    r"|^allocate(?:MightFail|Pinned)?$|^(?:alloc|free)(?:Group|Block)|^stm[A-Z]|StgRun|^labkit_"
)
_UNKNOWN = Frame("code that was loaded later", Role.FOREIGN)


class Namer:
    """For any number of runs of the same programs, each of which is read once."""

    def __init__(self, own: OwnCode, describe: Describe | None = None) -> None:
        self.own, self._describe = own, describe
        self._files: dict[Path, Places] = {}

    def spending(self, logs: Iterable[Log]) -> Spending:
        """Its time is in seconds."""
        spending = Spending()
        for log in logs:
            self._look_up_tables(log)
            process = _Process(log, self._places)
            for sample, weight in log.weights.items():
                stack, count = process.stack_of(sample), log.counts[sample]
                if sample.kind == Kind.ALLOCATION:
                    spending.allocated_bytes[stack] += weight
                    spending.allocation_samples += count
                    continue
                spending.time[stack] += weight / 1e9
                spending.samples += count
                if sample.kind == Kind.PROGRAM and stack[-1].role in (Role.OWN, Role.LIBRARY):
                    spending.in_haskell += count
                    spending.with_stack += count if sample.is_whole or sample.frames else 0
        return spending

    def _places(self, loaded: Loaded, is_program: bool) -> Places:
        if loaded.path not in self._files:
            self._files[loaded.path] = Places(loaded, self.own, is_program=is_program)
        return self._files[loaded.path]

    def _look_up_tables(self, log: Log) -> None:
        """A program that is loaded at a random address would not know the pointers again."""
        program = log.objects[0]
        if not self._describe or program.base:
            return
        places = self._places(program, True)
        pointers = {pointer for sample in log.counts for pointer in sample.frames}
        asked = {each for each in pointers if program.start <= each < program.end}
        if asked := asked - places.tables.keys():
            places.tables |= self._describe(program.path, asked)


def _merged(frames: Iterable[Frame]) -> Stack:
    """Of a function's frames in a row, the innermost has the line that matters. Local code that is
    called by the function that it is named after is surely that function's."""
    rows = (list(row) for _, row in groupby(frames, lambda frame: frame.name.removesuffix(NEAR)))
    return tuple(min(reversed(row), key=lambda frame: frame.name.endswith(NEAR)) for row in rows)


class _Process:
    def __init__(self, log: Log, places: Callable[[Loaded, bool], Places]) -> None:
        self._objects, self._places = log.objects, places
        self._frames_at = cache(self._look_up)

    def stack_of(self, sample: Sample) -> Stack:
        if sample.kind == Kind.WAITING:
            return (WAITING,)
        symbol = self._symbol_at(sample.running)
        if sample.kind == Kind.COLLECTOR or _COLLECTING.search(symbol):
            return (COLLECTOR, self._collectors_work(sample, symbol))
        if sample.kind == Kind.RUNTIME:
            return (RUNTIME,)
        calls = [self._frames_at(pointer, True) for pointer in reversed(sample.frames)]
        if sample.caller:
            calls.append(self._frames_at(sample.caller - 1))
        frames = [frame for call in calls for frame in call if frame != GLUE]
        if sample.kind == Kind.PROGRAM and sample.frames and not sample.is_whole:
            frames.insert(0, DEEP)
        if sample.running:
            frames += self._running(sample, symbol)
        return _merged(frames) or (RUNTIME,)

    def _running(self, sample: Sample, symbol: str) -> Stack:
        frames = self._frames_at(sample.running)
        is_runtimes = _OF_THE_RUNTIME.search(symbol) or "stg_" in self._symbol_at(sample.caller)
        if frames[-1].role == Role.FOREIGN and is_runtimes:
            return () if sample.caller and self._is_primitive(sample.caller) else (RUNTIME,)
        return frames

    def _is_primitive(self, address: int) -> bool:
        frame = self._frames_at(address)[-1]
        return frame.role == Role.RUNTIME and frame != GLUE

    def _collectors_work(self, sample: Sample, symbol: str) -> Frame:
        if scanning := next((name for mark, name in _SCANNING.items() if mark in symbol), None):
            return Frame(scanning, Role.COLLECTOR)
        if not _COPYING.search(symbol):
            return Frame("other work of the collector", Role.COLLECTOR)
        is_known = sample.kind == Kind.COLLECTOR and sample.frames
        if not (found := self._find(sample.frames[0]) if is_known else None):
            return Frame("copying", Role.COLLECTOR)
        kind, maker = found[0].closures_at(found[1])
        if not maker:
            return Frame(f"copying {kind}", Role.COLLECTOR)
        return maker._replace(name=f"copying {kind} from {maker.name}", role=Role.COLLECTOR)

    def _find(self, address: int) -> tuple[Places, int] | None:
        for each in self._objects:
            if each.start <= address < each.end:
                return self._places(each, each.path == self._objects[0].path), address - each.base
        return None

    def _symbol_at(self, address: int) -> str:
        found = self._find(address)
        return found[0].symbol_at(found[1]) if found else ""

    def _look_up(self, address: int, is_frame: bool = False) -> Stack:
        found = self._find(address)
        return found[0].frames_at(found[1], is_frame=is_frame) if found else (_UNKNOWN,)
