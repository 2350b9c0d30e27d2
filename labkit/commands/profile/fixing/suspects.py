"""How near each definition and field of a program is to a holder, from 0 to 1.

GHC's position is often that of a caller into which the guilty code was inlined, and a slice can be
made far from its holder. So suspicion spreads along calls, and from a field to those who fill it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from labkit.commands.profile.fixing.modules import Module
from labkit.commands.profile.fixing.program import Definition, Field, Program
from labkit.commands.profile.fixing.sources import file_among
from labkit.commands.profile.fixing.stores import stores_in
from labkit.commands.profile.fixing.tabs import offset_at
from labkit.commands.profile.memory.facts import Holder, Step
from labkit.commands.profile.source import file_and_line

_COLUMN = re.compile(r":\(?\d+[:,](\d+)[-\d(),]*$")
_OF_A_LIBRARY = re.compile(r"(?:[A-Z]\w*\.)+(\S+)$")
# What is left of suspicion after one step.
_TO_CALLEE, _TO_CALLER, _TO_FILLER, _TO_FIELD, _UP_THE_PATH = 0.65, 0.55, 0.9, 0.7, 0.85
# What calls much, or is called from everywhere, says little about each neighbour.
_FEW_NEIGHBOURS = 8
_LEAST, _MOST = 0.08, 60
# An edit elsewhere in the right definition, beside one at the very place.
_ON_THE_LINE, _ELSEWHERE = 0.85, 0.6


class _Place(NamedTuple):
    module: Module
    line: int
    offset: int | None
    weight: float


class Suspects:
    def __init__(self, holder: Holder, program: Program) -> None:
        self._program, self._places = program, list(_places(holder, program))
        self.definitions: dict[Definition, float] = defaultdict(float)
        self.fields: dict[Field, float] = defaultdict(float)
        self._filled: list[tuple[Module, Node, float]] = []
        self._mark_fields(holder)
        self._mark_definitions()
        self._mark_users_of_libraries(holder)
        self._spread()
        for definition, weight in self.definitions.items():
            for field in program.fields:
                if {field.constructor, field.name} & definition.mentions:
                    self.fields[field] = max(self.fields[field], _TO_FIELD * _ELSEWHERE * weight)
            for store in stores_in(definition, program) if weight > _TO_CALLER else ():
                if store.field:
                    near = self.nearness(definition, store.value)
                    self.fields[store.field] = max(self.fields[store.field], 0.9 * near)

    def nearness(self, definition: Definition, node: Node) -> float:
        module, found = definition.module, _ELSEWHERE * self.definitions[definition]
        first, last = module.line_at(node.start_byte), module.line_at(node.end_byte)
        for place in (each for each in self._places if each.module is module):
            if place.offset is not None and node.start_byte <= place.offset < node.end_byte:
                found = max(found, place.weight)
            elif first <= place.line <= last:
                found = max(found, _ON_THE_LINE * place.weight)
        for home, value, weight in self._filled:
            if home is module and value.start_byte <= node.start_byte < value.end_byte:
                found = max(found, weight)
        return found

    def _mark_fields(self, holder: Holder) -> None:
        """Those on the path, the last one most."""
        weight = 1.0
        for step in [Step(name=holder.name, source=holder.source), *reversed(holder.path)]:
            name = step.name.rpartition(".")[2]
            file = file_among((file_and_line(step.source) or ("", 0))[0], self._program.modules)
            here = (each for each in self._program.fields if each.module.file == file)
            if named := [each for each in here if name in (each.name, each.constructor)]:
                for field in named:
                    self.fields[field] = max(self.fields[field], weight)
                weight *= _UP_THE_PATH

    def _mark_definitions(self) -> None:
        held = {name for each in self.fields for name in (each.name, each.constructor)}
        for definition in self._program.definitions:
            module, clauses = definition.module, definition.clauses
            first, last = (
                module.line_at(clauses[0].start_byte),
                module.line_at(clauses[-1].end_byte),
            )
            weights = [
                each.weight
                for each in self._places
                if each.module is module and first <= each.line <= last
            ]
            if held & definition.mentions:
                weights.append(_TO_CALLEE)
                for store in stores_in(definition, self._program):
                    if store.field in self.fields:
                        weights.append(_TO_FILLER * self.fields[store.field])
                        self._filled.append((module, store.value, weights[-1]))
            if weights:
                self.definitions[definition] = max(weights)

    def _mark_users_of_libraries(self, holder: Holder) -> None:
        """A library's thunk has no line, but its function may have few callers."""
        steps = (step for step in (*holder.path, *holder.made_at) if not step.source)
        names = {found[1] for step in steps if (found := _OF_A_LIBRARY.search(step.name))}
        users = [each for each in self._program.definitions if names & each.mentions]
        for each in users:
            self.definitions[each] = max(self.definitions[each], _TO_FILLER / len(users) ** 0.5)
        if not self.definitions:
            self.definitions.update(dict.fromkeys(self._program.named.get("main", ()), 1.0))

    def _spread(self) -> None:
        steps: dict[Definition, list[tuple[Definition, float]]] = defaultdict(list)
        for caller in self._program.definitions:
            for callee in self._program.called_by(caller):
                steps[caller].append((callee, _TO_CALLEE))
                steps[callee].append((caller, _TO_CALLER))
        pending = list(self.definitions)
        while pending:
            source = pending.pop()
            thinning = min(_FEW_NEIGHBOURS / max(len(steps[source]), 1), 1) ** 0.5
            for other, share in steps[source]:
                weight = share * thinning * self.definitions[source]
                if weight > max(self.definitions.get(other, 0), _LEAST):
                    self.definitions[other] = weight
                    pending.append(other)
        for distant in sorted(self.definitions, key=self.definitions.__getitem__)[:-_MOST]:
            del self.definitions[distant]


def steps_of(holder: Holder) -> Iterator[tuple[Step, float]]:
    """Who made the memory counts most, then its holder, then the path back to the root."""
    yield from ((step, 0.9**rank) for rank, step in enumerate(holder.made_at))
    yield Step(name=holder.name, source=holder.source), 0.9
    placed = [step for step in reversed(holder.path) if step.source]
    yield from ((step, 0.9 * _UP_THE_PATH**rank) for rank, step in enumerate(placed))


def _places(holder: Holder, program: Program) -> Iterator[_Place]:
    for step, weight in steps_of(holder):
        named, line = file_and_line(step.source) or ("", 0)
        if file := file_among(named, program.modules):
            module, column = program.modules[file], _COLUMN.search(step.source)
            offset = offset_at(module.text, line, int(column[1])) if column else None
            yield _Place(module, line, offset, weight)
