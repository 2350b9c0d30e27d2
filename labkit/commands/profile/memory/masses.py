"""Divide a snapshot into its large masses, and tell what kind of trouble each is."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from labkit.commands.profile.memory.closures import Closures, Sort
from labkit.commands.profile.memory.facts import Kind
from labkit.haskell.heap_graph.snapshot import Content, Group, Snapshot

_SMALLEST_SHARE = 0.005
# From so many closures of one shape on, they are a collection, and no longer steps of a path.
_MANY, _MANY_THREADS, _MANY_FRAMES = 32, 50, 200
_MOST, _HEAVY = 0.5, 0.6
_SMALL_SLICE, _SMALL_TREE = 0.25, 0.125
_SLICE_NOUNS = ("Text", "ByteString")


@dataclass(frozen=True, kw_only=True)
class Mass:
    """`groups` are the tops of all of it. `focus` is where its trouble is, at one of them or below.

    `troubled` are the groups like the focus: all the thunks, slices or pinned arrays.
    """

    kind: Kind
    bytes: int
    groups: Sequence[Group]
    focus: Group
    troubled: Sequence[Group]

    def contents(self) -> Iterator[Content]:
        return contents_of(self.groups)


def contents_of(groups: Sequence[Group]) -> Iterator[Content]:
    return (each for top in groups for group in top.subtree() for each in group.contents)


def path_to(group: Group) -> list[Group]:
    """From below the root."""
    return [*path_to(group.parent), group] if group.parent else []


class Divider:
    def __init__(self, snapshot: Snapshot, closures: Closures) -> None:
        self._root, self._closures = snapshot.root, closures
        self._least = _SMALLEST_SHARE * snapshot.root.bytes

    def masses(self) -> list[Mass]:
        return [mass for child in self._root.children for mass in self._below(child)]

    def is_unwinding(self) -> bool:
        """Whether a chain of thunks is being evaluated, which moves it to the stack."""
        updates = self._topmost(self._root, lambda group: self._sort(group) is Sort.UPDATE_FRAME)
        return sum(each.own_bytes for each in updates) > self._least

    def _sort(self, group: Group) -> Sort:
        return self._closures.of(group.code).sort

    def _below(self, group: Group) -> Iterator[Mass]:
        if group.bytes < self._least:
            return
        if self._sort(group) is Sort.THREAD:
            yield from self._of_threads(group)
        elif self._is_mass(group):
            yield self._classified(group)
        elif self._is_stored_thunk(group):
            yield Mass(
                kind="thunks", bytes=group.bytes, groups=[group], focus=group, troubled=[group]
            )
        else:
            for child in group.children:
                yield from self._below(child)

    def _is_mass(self, group: Group) -> bool:
        is_slice = self._closures.of(group.code).noun in _SLICE_NOUNS
        in_children = sum(each.bytes for each in group.children if each.bytes >= self._least)
        are_many = group.closures >= _MANY and not self._are_pending_calls(group)
        return are_many or is_slice or in_children < _MOST * group.bytes

    def _are_pending_calls(self, group: Group) -> bool:
        """Thunks that frames are about to enter, and behind which is one value that all share."""
        is_on_stack = self._closures.of(group.code_above).sort is Sort.FRAME
        is_shared = any(
            each.entries == 1 and each.bytes >= _HEAVY * group.bytes for each in group.children
        )
        is_small = self._sort(group) is Sort.THUNK and group.own_bytes < self._least
        return is_on_stack and is_shared and is_small and group.entries > 1

    def _is_stored_thunk(self, group: Group) -> bool:
        """One of the user's in a field or a cell. The rest of a lazy list does not count."""
        closure, above = self._closures.of(group.code), self._closures.of(group.code_above)
        is_stored = above.sort in (Sort.CONSTRUCTOR, Sort.CELL, Sort.ARRAY)
        is_rest = above.noun == "list" and group.field_number == 1
        return closure.sort is Sort.THUNK and bool(closure.place) and is_stored and not is_rest

    def _of_threads(self, threads: Group) -> Iterator[Mass]:
        """A frame that only a few threads have, or that occurs only a few times, stands alone."""
        are_many = threads.closures >= _MANY_THREADS
        most = _MANY_THREADS // 2 if are_many else _MANY_FRAMES
        stacks = [each for each in threads.children if self._sort(each) is Sort.STACK]
        frames = [frame for stack in stacks for frame in stack.children]
        alone = [each for each in frames if each.entries < most]
        for frame in alone:
            yield from self._below(frame)
        rest = threads.bytes - sum(each.bytes for each in alone)
        repeated = [each for each in frames if each.entries >= most]
        if rest >= self._least and (repeated or are_many):
            placed = [each for each in repeated if self._closures.of(each.code).place]
            focus = max(placed or repeated or [threads], key=lambda each: each.bytes)
            is_deep = sum(each.entries for each in repeated) > _MANY_FRAMES * threads.closures
            kind: Kind = "threads" if are_many and not is_deep else "stack"
            yield Mass(kind=kind, bytes=rest, groups=repeated, focus=focus, troubled=repeated)

    def _classified(self, top: Group) -> Mass:
        def mass(kind: Kind, troubled: Sequence[Group]) -> Mass:
            focus = max(troubled, key=lambda each: each.bytes)
            return Mass(kind=kind, bytes=top.bytes, groups=[top], focus=focus, troubled=troubled)

        thunks = self._topmost(top, self._is_pile_of_thunks)
        if sum(each.bytes for each in thunks) >= _MOST * top.bytes:
            return mass("thunks", thunks)
        arrays = self._topmost(top, lambda group: self._sort(group) is Sort.BYTES)
        array_bytes = sum(each.bytes for each in arrays)
        if array_bytes >= _MOST * top.bytes:
            if self.wasted_bytes([top]) >= _MOST * top.bytes:
                return mass("pinned", arrays)
            behind = sum(each.bytes for each in arrays if self._is_behind_slice(each))
            slices = self._topmost(top, self._is_slice)
            if (
                slices
                and behind >= _MOST * top.bytes
                and self.sliced_bytes([top]) < _SMALL_SLICE * behind
            ):
                return mass("slices", slices)
        return mass("structure", [self._widest(top)])

    def _is_pile_of_thunks(self, group: Group) -> bool:
        """A lone thunk, such as the rest of a lazy list, is a step on the way. So is a shallow
        tree of them, which is how a merge sort holds its input."""
        if self._sort(group) is not Sort.THUNK or group.closures < _MANY:
            return False
        is_tree = group.closures > 2 * group.entries * group.chain
        is_library_code = not self._closures.of(group.code).place
        if is_tree and (is_library_code or group.own_bytes < _SMALL_TREE * group.bytes):
            return False
        return not self._are_pending_calls(group)

    def _is_slice(self, group: Group) -> bool:
        return self._closures.of(group.code).noun in _SLICE_NOUNS

    def _is_behind_slice(self, array: Group) -> bool:
        """A ByteString has a ForeignPtr between itself and its array."""
        return any(map(self._is_slice, path_to(array)[-3:-1]))

    def wasted_bytes(self, groups: Sequence[Group]) -> int:
        """In the blocks of pinned arrays."""
        return self._extra_bytes(groups, Sort.BYTES)

    def sliced_bytes(self, groups: Sequence[Group]) -> int:
        """What slices use of their arrays."""
        return self._extra_bytes(groups, Sort.CONSTRUCTOR)

    def _extra_bytes(self, groups: Sequence[Group], sort: Sort) -> int:
        found = contents_of(groups)
        return sum(each.extra_bytes for each in found if self._closures.of(each.code).sort is sort)

    def _widest(self, top: Group) -> Group:
        """Of a few long lists in a table, the lists. Of many short ones, the table."""
        heavy = [top]
        while heavy[-1].children and heavy[-1].children[0].bytes >= _HEAVY * top.bytes:
            heavy.append(heavy[-1].children[0])
        return max(
            heavy,
            key=lambda each: each.closures / max(each.parent.closures, 1) if each.parent else 0,
        )

    def _topmost(self, group: Group, is_wanted: Callable[[Group], bool]) -> list[Group]:
        if is_wanted(group):
            return [group]
        return [found for child in group.children for found in self._topmost(child, is_wanted)]
