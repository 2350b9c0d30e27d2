"""An incremental build graph: rules with recorded dependencies, early cut-off and previous values.

A change marks only its direct dependents as stale. They are run lowest first, and mark theirs only
if their value changed, so the cost of a change follows what it affects.
"""

import heapq
import itertools
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_UNSET: Any = object()


class _Node:
    __slots__ = (
        "checked_at",
        "dependencies",
        "dependents",
        "height",
        "key",
        "rule",
        "stale",
        "value",
    )

    def __init__(self, rule: Callable[[Any], Any], key: Hashable) -> None:
        self.rule = rule
        self.key = key
        self.value = _UNSET
        self.stale = True
        self.checked_at = -1
        self.height = 0  # above that of every dependency
        # Dictionaries serve as ordered sets.
        self.dependencies: dict[_Node, None] = {}
        self.dependents: dict[_Node, None] = {}


class BuildGraph:
    """A rule is a function of one key. What it asks of `get` becomes its dependencies.

    Rules must not depend on each other in a cycle. A rule that reads the outside world is run
    again after `invalidate`.
    """

    def __init__(self) -> None:
        self._nodes: dict[tuple[Callable[[Any], Any], Hashable], _Node] = {}
        self._stale: list[tuple[int, int, _Node]] = []
        self._ticket = itertools.count()
        self._revision = 0
        self._running: _Node | None = None
        self._asked: dict[_Node, None] = {}

    def get(self, rule: Callable[[K], V], key: K) -> V:
        """The current value. Runs only what this value depends on."""
        node = self._nodes.get((rule, key))
        if node is None:
            node = self._nodes[rule, key] = _Node(rule, key)
        if node.checked_at != self._revision:
            self._refresh(node)
        if self._running is not None:
            self._asked[node] = None
        value: V = node.value
        return value

    def peek(self, rule: Callable[[K], V], key: K) -> V:
        """Like `get`, but no dependency of the rule that is running."""
        running, self._running = self._running, None
        try:
            return self.get(rule, key)
        finally:
            self._running = running

    def previous(self, rule: Callable[[K], V], key: K) -> V | None:
        """The value from the last finished run. Runs nothing, and is no dependency."""
        node = self._nodes.get((rule, key))
        return None if node is None or node.value is _UNSET else node.value

    def invalidate(self, rule: Callable[[K], object], key: K) -> None:
        if node := self._nodes.get((rule, key)):
            self._revision += 1
            self._mark(node)

    def update(self, rule: Callable[[K], object], key: K) -> None:
        """Bring one value up to date, if it was ever asked for."""
        if node := self._nodes.get((rule, key)):
            self._refresh(node)

    def settle(self) -> None:
        """Bring every value that was ever asked for up to date."""
        while lowest := self._lowest_stale():
            self._refresh(lowest)

    def _mark(self, node: _Node) -> None:
        if not node.stale:
            node.stale = True
            heapq.heappush(self._stale, (node.height, next(self._ticket), node))

    def _lowest_stale(self) -> _Node | None:
        while self._stale and not self._stale[0][2].stale:
            heapq.heappop(self._stale)
        return self._stale[0][2] if self._stale else None

    def _refresh(self, node: _Node) -> None:
        # Nothing stale can lie below a node that is no higher than the lowest stale one.
        if not node.stale and self._lowest_stale() and self._stale[0][0] < node.height:
            # In the order they were asked for: a changed one may make the rest obsolete.
            for dependency in node.dependencies:
                if dependency.checked_at != self._revision:
                    self._refresh(dependency)
                if node.stale:
                    break
        if node.stale:
            self._run(node)
        node.checked_at = self._revision

    def _run(self, node: _Node) -> None:
        outer = self._running, self._asked
        asked: dict[_Node, None] = {}
        self._running, self._asked = node, asked
        try:
            value = node.rule(node.key)
        finally:
            self._running, self._asked = outer
        for dependency in node.dependencies:
            del dependency.dependents[node]
        height = 0
        for dependency in asked:
            dependency.dependents[node] = None
            if dependency.height >= height:
                height = dependency.height + 1
        node.dependencies = asked
        node.stale = False
        self._raise(node, height)
        if value != node.value:
            for dependent in node.dependents:
                self._mark(dependent)
        node.value = value

    def _raise(self, node: _Node, height: int) -> None:
        if height > node.height:
            node.height = height
            for dependent in node.dependents:
                # A stale node gets a new height when it runs, and its old edges may be obsolete.
                if not dependent.stale:
                    self._raise(dependent, height + 1)
