"""Who holds a mass: the nearest thing on its path that the user has named."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from labkit.commands.profile.memory.closures import Closure, Closures, Sort
from labkit.commands.profile.memory.clues import fork_of
from labkit.commands.profile.memory.facts import Step
from labkit.commands.profile.memory.masses import Mass, contents_of, path_to
from labkit.commands.profile.memory.own_types import OwnField
from labkit.commands.profile.source import file_and_line
from labkit.haskell.heap_graph.snapshot import Group

_FRAMES = (Sort.FRAME, Sort.UPDATE_FRAME)
_CHANNELS = ("Chan", "TChan", "TQueue")
# What these are made of is their own business.
_CLOSED = (*_CHANNELS, "TBQueue", "Seq", "Text", "ByteString", "HashMap")
_PLUMBING = ("MVar", "TVar", "array", "byte array", "ForeignPtr", "list")
_MOST_MAKERS, _SMALLEST_MAKER, _WORTH_NAMING = 5, 0.02, 0.5


@dataclass(frozen=True, kw_only=True)
class Hold:
    """`step` names the holder, and `phrase` says it in words. One that `is_named` in the source,
    as a field or a top-level value is, can be followed from snapshot to snapshot."""

    step: Step
    phrase: str
    is_named: bool = False


def at(step: Step) -> str:
    place = file_and_line(step.source)
    return f"`{step.name}` ({place[0]}:{place[1]})" if place else f"`{step.name}`"


def with_article(noun: str) -> str:
    return f"{'an' if re.match('[AEIOUaeiou]|MVar', noun) else 'a'} {noun}"


def _shown(noun: str) -> str:
    module, _, name = noun.rpartition(".")
    return f"the constructor `{name}` of {module}" if module else with_article(noun)


class Holds:
    def __init__(self, closures: Closures) -> None:
        self._closures = closures

    def hold_of(self, mass: Mass) -> Hold:
        if mass.kind in ("stack", "threads"):
            return self._of_frames(mass)
        path = path_to(mass.focus)
        root = self._root_hold(path)
        if root.is_named and self.is_floated(mass) and not self.is_in_cell(mass):
            return root
        for place in reversed(range(1, len(path))):
            if field := self._field_to(path[place]):
                around = self._around(path[:place], root)
                return _field_hold(field, f"{field.phrase} ({field.source}), {around}")
        nouns = self.nouns(path[:-1] if mass.kind == "thunks" else path)
        if not root.is_named and (field := self._field_by_type(nouns, mass)):
            phrase = f"{root.phrase}; by its type, that is {field.phrase} ({field.source})"
            return _field_hold(field, phrase)
        outer = [noun for noun in nouns if noun != self._of(mass.focus).noun]
        records = [noun for noun in outer if "." in noun]  # a library's, which say most
        through = "".join(f"{_shown(noun)} in " for noun in records[:1] or outer[-1:])
        return Hold(step=root.step, phrase=through + root.phrase, is_named=root.is_named)

    def path_of(self, mass: Mass) -> list[Step]:
        steps: list[Step] = []
        path = path_to(mass.focus)
        for group, below in zip(path, [*path[1:], None], strict=True):
            step = self.step_of(group, below)
            if step and step not in steps[-1:] and not self._is_inside(group):
                steps.append(step)
        return steps

    def step_of(self, group: Group, below: Group | None = None) -> Step | None:
        """None for a stack, which adds nothing to its thread."""
        closure = self._of(group)
        if below and (field := self._field_to(below)):
            is_named = field.name != field.constructor.name
            name = f"{field.constructor.name}.{field.name}" if is_named else field.name
            return Step(name=name, source=field.source)
        if closure.own_type:
            line = closure.own_type.constructor.line
            return Step(name=closure.noun, source=f"{closure.own_type.file}:{line}")
        if closure.sort is Sort.STACK:
            return None
        if closure.sort is Sort.THREAD:
            return Step(name="threads" if group.closures > 1 else group.label or "thread")
        if closure.sort in (*_FRAMES, Sort.TOP_LEVEL):
            return self._code_of(group)
        if closure.sort in (Sort.THUNK, Sort.FUNCTION) and (maker := closure.maker):
            return Step(name=f"{closure.noun} of {maker.name}", source=maker.source)
        return Step(name=closure.noun)

    def box_of(self, group: Group) -> Step | None:
        """With the field that leads to it, for a picture. None for a part of what is above it."""
        step = None if self._is_inside(group) else self.step_of(group)
        if step and (field := self._field_to(group)) and field.field and field.field.name:
            return Step(name=f"{field.name}: {step.name}", source=field.source)
        return step

    def nouns(self, path: Sequence[Group]) -> list[str]:
        """The data on a path, after its last code."""
        found: list[str] = []
        for group in path:
            closure = self._of(group)
            if closure.sort not in (Sort.CONSTRUCTOR, Sort.CELL, Sort.ARRAY):
                found = found if closure.sort is Sort.BYTES else []
            elif closure.noun not in found[-1:] and not self._is_inside(group):
                # The optimiser may have taken the channel apart, and left its cells.
                if closure.noun in _CHANNELS and found[-1:] in (["MVar"], ["TVar"]):
                    found.pop()
                found.append(closure.noun)
        return found

    def makers_of(self, mass: Mass) -> list[Step]:
        """The user's lines that allocated most of the troubled closures, or else of all."""
        is_closed = mass.kind in ("thunks", "slices")
        sizes = Counter[Step]()
        if is_closed:
            for each in (each for group in mass.troubled for each in group.contents):
                if place := self._closures.of(each.code).place:
                    sizes[place] += each.bytes
        if not sizes and mass.kind == "thunks":  # a library's thunk may call the user's function
            called = (self._closures.of(code).place for code in mass.focus.callers)
            sizes.update(filter(None, called))
        for each in () if sizes else contents_of(mass.groups):
            closure = self._closures.of(each.code)
            if closure.place and closure.sort not in _FRAMES:
                sizes[closure.place] += each.bytes
        least = _SMALLEST_MAKER * sizes.total()
        return [place for place, size in sizes.most_common(_MOST_MAKERS) if size >= least]

    def also_holding(self, mass: Mass, hold: Hold) -> str:
        """Fields elsewhere that reach most of it too, so that one cure may not be enough."""
        path, phrases = path_to(mass.focus), []
        below = {each for top in (*mass.groups, mass.focus) for each in top.subtree()}
        for referrer in (each for group in path for each in group.referrers):
            own_type = self._closures.of(referrer.code).own_type
            is_outside = referrer.group not in below and referrer.group not in path
            if own_type and is_outside and referrer.bytes >= _WORTH_NAMING * mass.bytes:
                field = own_type.field_at(referrer.field)
                if (field.name, field.source) != (hold.step.name, hold.step.source):
                    phrases.append(f"{field.phrase} ({field.source})")
        return " and ".join(list(dict.fromkeys(phrases))[:2])

    def is_floated(self, mass: Mass) -> bool:
        """Of a top-level value: whether GHC made it one, of an expression inside a function."""
        return self._is_floated(path_to(mass.focus)[0])

    def is_in_cell(self, mass: Mass) -> bool:
        return any(self._of(each).sort is Sort.CELL for each in path_to(mass.focus))

    def is_in_channel(self, mass: Mass) -> bool:
        return any(self._of(each).noun in _CHANNELS for each in path_to(mass.focus))

    def _is_floated(self, group: Group) -> bool:
        """A top-level declaration starts in the first column."""
        place = self._of(group).place
        return bool(place and re.search(r":\(?\d+[:,](?!1\b)", place.source))

    def _of(self, group: Group) -> Closure:
        return self._closures.of(group.code)

    def _is_inside(self, group: Group) -> bool:
        """Whether it is a part of the container above it."""
        noun = self._of(group).noun
        for above in reversed(path_to(group)[:-1]):
            outer = self._of(above).noun
            if outer in _CLOSED:
                return noun in _PLUMBING or noun == outer
            if outer not in _PLUMBING:
                break
        return False

    def _field_to(self, group: Group) -> OwnField | None:
        own_type = self._closures.of(group.code_above).own_type
        return own_type.field_at(group.field_number) if own_type else None

    def _field_by_type(self, nouns: Sequence[str], mass: Mass) -> OwnField | None:
        if any(self._of(each).own_type for each in path_to(mass.focus)):
            return None
        thunk = self._of(mass.focus)
        if mass.kind == "thunks" and not nouns and thunk.place:
            return self._closures.types.only_lazy_field_for(thunk.type, thunk.place.source)
        inside = set(self._first_own_types(mass.groups[0]))
        return self._closures.types.only_field_for(nouns, inside)

    def _first_own_types(self, group: Group) -> Iterator[str]:
        closure = self._of(group)
        if closure.own_type:
            yield closure.own_type.constructor.type
        elif closure.sort not in (Sort.THUNK, Sort.FUNCTION):
            for child in group.children:
                yield from self._first_own_types(child)

    def _around(self, path: Sequence[Group], root: Hold) -> str:
        """`path` ends at a record of the user's."""
        outer = (self._field_to(each) for each in path[1:])
        if first := next(filter(None, outer), None):
            return f"under {first.phrase}, in {root.phrase}"
        nouns = self.nouns(path[:-1])
        return f"in {_shown(nouns[0])} in {root.phrase}" if nouns else f"in {root.phrase}"

    def _root_hold(self, path: Sequence[Group]) -> Hold:
        root = self._of(path[0])
        if root.sort is Sort.TOP_LEVEL:
            step = self._code_of(path[0])
            if self._is_floated(path[0]):
                phrase = f"a value that GHC floated out of {at(step)} to the top level"
            else:
                phrase = f"the top-level value {at(step)}"
            return Hold(step=step, phrase=phrase, is_named=True)
        closures = [self._of(each) for each in path[:-1]]
        for closure in reversed(closures):
            if closure.place and closure.sort is Sort.THUNK:
                return Hold(
                    step=closure.place, phrase=f"an unevaluated thunk of {at(closure.place)}"
                )
        frame = next((each for each in path if self._of(each).sort in _FRAMES), None)
        if not frame:
            by = "a weak pointer" if root.noun == "weak pointer" else "a stable pointer"
            return Hold(step=Step(name=by), phrase=by)
        functions = (each.place for each in closures if each.sort is Sort.FUNCTION)
        step = self._of(frame).place or next(filter(None, functions), None) or self._code_of(frame)
        if step.name == "stack frame":
            return Hold(step=Step(name="a local value"), phrase="a local value")
        if not step.source:
            return Hold(step=step, phrase=f"a local value that a library ({at(step)}) is using")
        return Hold(step=step, phrase=f"a local value of {at(step)}")

    def _code_of(self, group: Group) -> Step:
        """A library's frame stands for the user's code that waits for it."""
        closures = [self._closures.of(code) for code in (group.code, *group.callers)]
        place = next((each.place for each in closures if each.place), None)
        library = next((each.library for each in closures if each.library), closures[0].noun)
        return place or Step(name=library)

    def _of_frames(self, mass: Mass) -> Hold:
        step = self._code_of(mass.focus)
        if mass.kind == "stack":
            return Hold(step=step, phrase=f"calls of {at(step)} that have yet to return")
        threads = path_to(mass.focus)[0]
        label = f", labelled “{threads.label}”" if threads.label else ""
        is_named = step.source or "." in step.name
        waiting = f"waiting in {at(step)}" if is_named else "all waiting"
        if fork := fork_of(step, self._closures.types):
            return Hold(step=fork, phrase=f"{waiting}, forked in {at(fork)}{label}")
        return Hold(step=step if is_named else Step(name="threads"), phrase=waiting + label)


def _field_hold(field: OwnField, phrase: str) -> Hold:
    return Hold(step=Step(name=field.name, source=field.source), phrase=phrase, is_named=True)
