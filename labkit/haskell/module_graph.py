"""Which modules of a project import which."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter


class ModuleGraph:
    """Imports of modules that are not keys of `imports`, such as those of packages, are dropped."""

    def __init__(self, imports: Mapping[str, Sequence[str]]) -> None:
        self.imports = {
            module: tuple(name for name in imported if name in imports)
            for module, imported in imports.items()
        }
        self.cycles: dict[str, tuple[str, ...]] = {}
        """For modules on an import cycle: one such cycle, each module importing the next."""
        self.order = self._sort()
        """Imports come before their importers, except within a cycle."""

    def _sort(self) -> tuple[str, ...]:
        remaining = dict(self.imports)
        while True:
            try:
                return tuple(TopologicalSorter(remaining).static_order())
            except CycleError as error:
                cycle = error.args[1][:0:-1]
                for index, module in enumerate(cycle):
                    self.cycles[module] = (*cycle[index:], *cycle[:index])
                    remaining[module] = ()

    @cached_property
    def levels(self) -> dict[str, int]:
        """The length of the longest chain of imports below each module."""
        levels: dict[str, int] = {}
        for module in self.order:
            below = (levels.get(name, 0) + 1 for name in self.imports[module])
            levels[module] = max(below, default=0)
        return levels

    @cached_property
    def importers(self) -> dict[str, list[str]]:
        importers: dict[str, list[str]] = {module: [] for module in self.imports}
        for module, imported in self.imports.items():
            for name in imported:
                importers[name].append(module)
        return importers

    def below(self, modules: Iterable[str]) -> set[str]:
        """All that these modules import, directly or not."""
        return _reachable(self.imports, modules)

    def above(self, modules: Iterable[str]) -> set[str]:
        """All that import one of these modules, directly or not."""
        return _reachable(self.importers, modules)

    def is_below(self, lower: str, upper: str) -> bool:
        """Like `lower in below([upper])` where there is no cycle, in constant time."""
        return bool(self._bits.get(lower, 0) & self._masks_below[upper])

    def mask_with_below(self, module: str) -> int:
        """The module and all below it, as a bit for each place in `order`."""
        return self._bits[module] | self._masks_below[module]

    def mask_above(self, module: str) -> int:
        return self._masks_above[module]

    @cached_property
    def _bits(self) -> dict[str, int]:
        return {module: 1 << index for index, module in enumerate(self.order)}

    @cached_property
    def _masks_below(self) -> dict[str, int]:
        return self._masks(self.order, self.imports)

    @cached_property
    def _masks_above(self) -> dict[str, int]:
        return self._masks(reversed(self.order), self.importers)

    def _masks(self, order: Iterable[str], edges: Mapping[str, Sequence[str]]) -> dict[str, int]:
        masks: dict[str, int] = {}
        for module in order:
            mask = 0
            for name in edges[module]:
                mask |= self._bits[name] | masks.get(name, 0)
            masks[module] = mask
        return masks


def describe_cycle(cycle: Sequence[str]) -> str:
    """The same words whichever module the cycle was entered at."""
    start = cycle.index(min(cycle))
    return "import cycle: " + " imports ".join((*cycle[start:], *cycle[: start + 1]))


def _reachable(edges: Mapping[str, Sequence[str]], starts: Iterable[str]) -> set[str]:
    found: set[str] = set()
    queue = deque(starts)
    while queue:
        for name in edges[queue.popleft()]:
            if name not in found:
                found.add(name)
                queue.append(name)
    return found
