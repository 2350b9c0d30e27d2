"""The rules of the build graph: when a module is reused, and when and why it is rebuilt."""

import re
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from labkit.haskell.module_graph import ModuleGraph, describe_cycle
from labkit.studies.recompilation.engine.build_graph import BuildGraph
from labkit.studies.recompilation.engine.cache import Cache, Record, digest, file_digest
from labkit.studies.recompilation.engine.compiler import Compiler, Messages, Source
from labkit.studies.recompilation.engine.strategies import Strategy
from labkit.studies.recompilation.engine.worker_process import Reply, Worker

# An annotation is run like a splice, and needs no language extension. A string needs no code.
_ANNOTATION = re.compile(rb'\{-#\s*ANN\s+(?:type\s+)?\S+\s+(?![\s(]*")')


class Rebuild(NamedTuple):
    """`cause` is one of a few fixed phrases; `detail` names what changed."""

    module: str
    cause: str
    detail: str
    seconds: float


class Header(NamedTuple):
    imports: tuple[str, ...]
    may_splice: bool


class Place(NamedTuple):
    """What a module's place in the whole project asks of it."""

    cycle: tuple[str, ...] | None
    needs_code: bool


@dataclass(frozen=True)
class Outcome:
    """A module that fails, or whose import fails, keeps its last good record for later."""

    record: Record | None
    succeeded: bool = False
    messages: Messages = field(default_factory=list)


class Rules:
    """Every public method is a rule, to be asked for through `graph.get`."""

    def __init__(
        self,
        worker: Worker,
        cache: Cache,
        strategy: Strategy,
        folder: Path,
        paths: Mapping[str, str],
    ) -> None:
        self.graph = BuildGraph()
        self.compiler = Compiler(worker, cache, strategy, folder)
        self.buffers: dict[str, bytes] = {}
        self.rebuilds: list[Rebuild] = []
        self._get = self.graph.get
        self._worker = worker
        self._cache = cache
        self._strategy = strategy
        self._folder = folder
        self._paths = paths
        self._read_ahead: dict[str, Reply] = {}

    # The outside world. The editor invalidates these.

    def source(self, module: str) -> Source:
        path = self._paths[module]
        if module in self.buffers:
            return Source.of(path, self.buffers[module])
        with open(f"{self._folder}/{path}", "rb", buffering=0) as file:
            return Source.of(path, file.readall())

    def is_open(self, module: str) -> bool:
        return module in self.buffers

    def file(self, path: str) -> str:
        return file_digest(self._folder / path)

    def any_file(self, _: None) -> object:
        return object()

    # The shape of the project.

    def header(self, module: str) -> Header:
        source = self._get(self.source, module)
        reply = self._read_ahead.pop(module, None) or self._worker.ask(
            module, "header", source.path, source.text
        )
        if "failed" in reply:  # compiling the module will report it
            return Header((), False)
        imports = tuple(dict.fromkeys(name for name in reply["imports"] if name in self._paths))
        return Header(imports, reply["may_splice"] or bool(_ANNOTATION.search(source.text)))

    def layout(self, _: None) -> tuple[ModuleGraph, set[str]]:
        """The module graph, and the modules that a splice might call."""
        self._read_new_headers()
        headers = {module: self._get(self.header, module) for module in self._paths}
        graph = ModuleGraph({module: header.imports for module, header in headers.items()})
        return graph, graph.below(name for name, header in headers.items() if header.may_splice)

    def _read_new_headers(self) -> None:
        """At start-up, ask for all headers together. Their rules then take the replies."""
        new = [name for name in self._paths if self.graph.previous(self.header, name) is None]
        sources = [self.graph.peek(self.source, name) for name in new]
        requests = [("header", source.path, source.text) for source in sources]
        replies = self._worker.ask_each(list(zip(new, requests, strict=True)))
        self._read_ahead = dict(zip(new, replies, strict=True))

    def place(self, module: str) -> Place:
        graph, below_splices = self._get(self.layout, None)
        return Place(graph.cycles.get(module), module in below_splices)

    def still_below(self, question: tuple[str, frozenset[str]]) -> frozenset[str]:
        """Asked before depending on an indirect import, which may by now import the asker."""
        module, others = question
        graph, _ = self._get(self.layout, None)
        return frozenset(other for other in others if graph.is_below(other, module))

    # Modules.

    def outcome(self, module: str) -> Outcome:
        previous = self.graph.previous(self.outcome, module)
        kept = previous.record if previous and self._strategy.keeps_previous_value else None
        imports = self._get(self.header, module).imports
        place = self._get(self.place, module)
        if place.cycle:
            return Outcome(kept, messages=[["error", 1, 1, describe_cycle(place.cycle)]])
        if None in [self._get(self.interface, name) for name in imports]:
            return Outcome(kept)

        source = self._get(self.source, module)
        is_open = self._get(self.is_open, module)
        facts = _ModuleFacts(self, module, imports)
        record = kept or self._cache.load(module)
        if record is None:
            cause, detail = "not in the cache", ""
        else:
            interfaces = facts.interfaces(record.used_interfaces)
            reason = self._why_rebuild(module, source, record, facts, interfaces, place, is_open)
            if reason is None:
                return self._reuse(module, record, interfaces, place)
            cause, detail = reason

        started = time.perf_counter()
        result = self.compiler.compile(module, source, needs_code=place.needs_code, is_open=is_open)
        self.rebuilds.append(Rebuild(module, cause, detail, time.perf_counter() - started))
        if isinstance(result, list):
            # GHC does not say what a failed module used, so anything may mend it.
            facts.sources_below()
            self._get(self.any_file, None)
            return Outcome(kept, messages=result)
        record, used = result
        record.used_interfaces = facts.interfaces(used)
        for path in record.used_files:
            self._get(self.file, path)
        if record.splice_calls is not None:
            record.splice_inputs = self._strategy.splice_inputs(facts, record)
        self._cache.save(module, record)
        return Outcome(record, True, record.messages)

    def _why_rebuild(
        self,
        module: str,
        source: Source,
        record: Record,
        facts: "_ModuleFacts",
        interfaces: dict[str, str],
        place: Place,
        is_open: bool,
    ) -> tuple[str, str] | None:
        strategy, compiler = self._strategy, self.compiler
        if record.source != source.digest:
            return "edited", ""
        for path, content in record.used_files.items():
            if self._get(self.file, path) != content:
                return "dependent file changed", path
        if record.splice_calls is not None:
            inputs = strategy.splice_inputs(facts, record)
            if inputs != record.splice_inputs:
                return "splice input changed", _difference(record.splice_inputs, inputs)
        changed = ""
        if interfaces != record.used_interfaces:
            changed = _difference(record.used_interfaces, interfaces)
        # Bytecode and syntax trees are not on disk: only a previous value can supply them.
        has_code = record.core_file or (
            strategy.keeps_previous_value and module in compiler.with_bytecode
        )
        if place.needs_code and not has_code:
            return "needs bytecode", changed and f"triggered by {changed}"
        if is_open and not (strategy.keeps_previous_value and module in compiler.with_syntax):
            return "open in the editor", changed and f"triggered by {changed}"
        if changed and (verdict := compiler.check(module, source, record)):
            return "import changed", verdict
        return None

    def _reuse(
        self, module: str, record: Record, interfaces: dict[str, str], place: Place
    ) -> Outcome:
        if interfaces != record.used_interfaces:
            record = replace(record, used_interfaces=interfaces)
        self.compiler.load(module, record)
        if place.needs_code and not self._strategy.bytecode_on_demand:
            self.compiler.ensure_bytecode(module)
        return Outcome(record, True, record.messages)

    # Parts of an outcome. Whoever depends on one is not triggered by a change to the others.

    def interface(self, module: str) -> str | None:
        record = self._good_record(module)
        return record.interface if record else None

    def core(self, module: str) -> tuple[str, list[str]]:
        record = self._good_record(module)
        return (record.core_hash, record.calls or []) if record else ("", [])

    def definitions(self, module: str) -> dict[str, list[str]]:
        """For each name its fingerprint, then the names that it mentions."""
        record = self._good_record(module)
        lines = record.definitions.splitlines() if record else []
        return {key: rest for key, *rest in map(str.split, lines)}

    def _good_record(self, module: str) -> Record | None:
        outcome = self._get(self.outcome, module)
        return outcome.record if outcome.succeeded else None

    # What splices can depend on.

    def all_sources(self, module: str) -> str:
        """Changes with the text of the module, of a file that it read, or of any module below."""
        outcome = self._get(self.outcome, module)
        files = outcome.record.used_files if outcome.record else {}
        return self._fold(
            self.all_sources, module, f"{self._get(self.source, module).digest}{files}"
        )

    def all_interfaces(self, module: str) -> str:
        return self._fold(self.all_interfaces, module, str(self._get(self.interface, module)))

    def _fold(self, rule: Callable[[str], str], module: str, own: str) -> str:
        imports = self._get(self.header, module).imports
        if self._get(self.place, module).cycle:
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


class _ModuleFacts:
    def __init__(self, rules: Rules, module: str, imports: tuple[str, ...]) -> None:
        self._rules = rules
        self._get = rules.graph.get
        self._module = module
        self._imports = imports

    def _below(self, modules: Iterable[str]) -> list[str]:
        """The direct imports, and those of `modules` that are imported indirectly."""
        indirect = frozenset(modules).difference(self._imports)
        if indirect:
            indirect = self._get(self._rules.still_below, (self._module, indirect))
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


def _difference(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    names = [name for name in {**old, **new} if old.get(name) != new.get(name)]
    first = re.sub(r":[vct]:", ".", names[0], count=1)
    return first if len(names) == 1 else f"{first} and {len(names) - 1} more"
