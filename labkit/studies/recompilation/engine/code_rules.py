"""The rules for what a splice can depend on: sources, interfaces, Core and definitions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from labkit.studies.recompilation.engine.cache import Record, digest
from labkit.studies.recompilation.engine.compiler import Messages
from labkit.studies.recompilation.engine.project_rules import ProjectRules


@dataclass(frozen=True)
class Outcome:
    """A module that fails, or whose import fails, keeps its last good record for later."""

    record: Record | None
    succeeded: bool = False
    messages: Messages = field(default_factory=list)

    @property
    def good_record(self) -> Record | None:
        return self.record if self.succeeded else None


class CodeRules:
    """Parts of an outcome. Whoever depends on one is not triggered by a change to the others."""

    def __init__(self, project: ProjectRules, outcome: Callable[[str], Outcome]) -> None:
        self._project = project
        self._outcome = outcome
        self._get = project.graph.get

    def interface(self, module: str) -> str | None:
        record = self._get(self._outcome, module).good_record
        return record.interface if record else None

    def core(self, module: str) -> tuple[str, list[str]]:
        record = self._get(self._outcome, module).good_record
        return (record.core_hash, record.calls or []) if record else ("", [])

    def definitions(self, module: str) -> dict[str, list[str]]:
        """For each name its fingerprint, then the names that it mentions."""
        record = self._get(self._outcome, module).good_record
        lines = record.definitions.splitlines() if record else []
        return {key: rest for key, *rest in map(str.split, lines)}

    def all_sources(self, module: str) -> str:
        """Changes with the text of the module, of a file that it read, or of any module below."""
        outcome = self._get(self._outcome, module)
        files = outcome.record.used_files if outcome.record else {}
        return self._fold(
            self.all_sources, module, f"{self._get(self._project.source, module).digest}{files}"
        )

    def all_interfaces(self, module: str) -> str:
        return self._fold(self.all_interfaces, module, str(self._get(self.interface, module)))

    def _fold(self, rule: Callable[[str], str], module: str, own: str) -> str:
        imports = self._get(self._project.header, module).imports
        if self._get(self._project.place, module).cycle:
            return own
        return digest(" ".join([own, *[self._get(rule, name) for name in imports]]).encode())

    def core_closure(self, root: str) -> dict[str, str]:
        hashes, queue = {}, [root]
        for module in queue:
            if (label := f"Core of {module}") not in hashes:
                hashes[label], calls = self._get(self.core, module)
                queue += calls
        return hashes

    def definition_closure(self, root: str) -> dict[str, str]:
        hashes, queue = {}, [root]
        for key in queue:
            if key not in hashes:
                module = key.partition(":")[0]
                entry = self._get(self.definitions, module).get(key)
                # A name that is not in the table falls back on all that could define it.
                hashes[key] = entry[0] if entry else self._get(self.all_sources, module)
                queue += entry[1:] if entry else ()
        return hashes


class ModuleDependencies:
    """What one module can ask about those below it."""

    def __init__(
        self, project: ProjectRules, rules: CodeRules, module: str, imports: tuple[str, ...]
    ) -> None:
        self._rules = rules
        self._project = project
        self._get = project.graph.get
        self._module = module
        self._imports = imports

    def _below(self, modules: Iterable[str]) -> list[str]:
        """The direct imports, and those of `modules` that are imported indirectly."""
        indirect = frozenset(modules).difference(self._imports)
        if indirect:
            indirect = self._get(self._project.still_below, (self._module, indirect))
        return [*self._imports, *sorted(indirect)]

    def interfaces(self, used: Iterable[str]) -> dict[str, str]:
        """Re-exports and spliced code let a module use others than those it imports."""
        return {name: self._get(self._rules.interface, name) or "" for name in self._below(used)}

    def sources_below(self) -> dict[str, str]:
        rule = self._rules.all_sources
        return {f"{name} or a module below it": self._get(rule, name) for name in self._imports}

    def interfaces_below(self) -> dict[str, str]:
        rule = self._rules.all_interfaces
        return {f"an interface at or below {name}": self._get(rule, name) for name in self._imports}

    def core_reached(self, modules: list[str]) -> dict[str, str]:
        return self._union(self._rules.core_closure, {name: name for name in modules})

    def definitions_reached(self, names: list[str]) -> dict[str, str]:
        return self._union(self._rules.definition_closure, {k: k.partition(":")[0] for k in names})

    def _union(
        self, closure: Callable[[str], dict[str, str]], homes: dict[str, str]
    ) -> dict[str, str]:
        below = self._below(homes.values())
        reached: dict[str, str] = {}
        for root, home in homes.items():
            reached |= self._get(closure, root) if home in below else {root: "out of reach"}
        return reached
