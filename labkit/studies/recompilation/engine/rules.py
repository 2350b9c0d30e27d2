"""The main rule of the build graph: when a module is reused, and when and why it is rebuilt."""

import re
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from labkit.haskell.module_graph import describe_cycle
from labkit.studies.recompilation.engine.cache import Cache, Record
from labkit.studies.recompilation.engine.code_rules import CodeRules, ModuleDependencies, Outcome
from labkit.studies.recompilation.engine.compiler import Compiler
from labkit.studies.recompilation.engine.project_rules import Place, ProjectRules
from labkit.studies.recompilation.engine.strategies import Strategy


class Rebuild(NamedTuple):
    """`cause` is one of a few fixed phrases; `detail` names what changed."""

    module: str
    cause: str
    detail: str
    seconds: float


class Rules:
    """`outcome` is a rule, to be asked for through `graph.get`."""

    def __init__(
        self, project: ProjectRules, compiler: Compiler, cache: Cache, strategy: Strategy
    ) -> None:
        self.code = CodeRules(project, self.outcome)
        self.rebuilds: list[Rebuild] = []
        self._project = project
        self._compiler = compiler
        self._get = project.graph.get
        self._cache = cache
        self._strategy = strategy

    def outcome(self, module: str) -> Outcome:
        previous = self._project.graph.previous(self.outcome, module)
        kept = previous.record if previous and self._strategy.keeps_previous_value else None
        imports = self._get(self._project.header, module).imports
        place = self._get(self._project.place, module)
        if place.cycle:
            return Outcome(kept, messages=[["error", 1, 1, describe_cycle(place.cycle)]])
        if None in [self._get(self.code.interface, name) for name in imports]:
            return Outcome(kept)

        source = self._get(self._project.source, module)
        is_open = self._get(self._project.is_open, module)
        below = ModuleDependencies(self._project, self.code, module, imports)
        record = kept or self._cache.load(module)
        if record is None:
            cause, detail = "not in the cache", ""
        else:
            interfaces = below.interfaces(record.used_interfaces)
            reason = self._why_rebuild(module, record, below, interfaces)
            if reason is None:
                return self._reuse(module, record, interfaces, place)
            cause, detail = reason

        started = time.perf_counter()
        result = self._compiler.compile(
            module, source, needs_code=place.needs_code, is_open=is_open
        )
        self.rebuilds.append(Rebuild(module, cause, detail, time.perf_counter() - started))
        if isinstance(result, list):
            # GHC does not say what a failed module used, so anything may mend it.
            below.sources_below()
            self._get(self._project.any_file, None)
            return Outcome(kept, messages=result)
        record, used = result
        record.used_interfaces = below.interfaces(used)
        for path in record.used_files:
            self._get(self._project.file, path)
        if record.splice_calls is not None:
            record.splice_inputs = self._strategy.splice_inputs(below, record)
        self._cache.save(module, record)
        return Outcome(record, True, record.messages)

    def _why_rebuild(
        self, module: str, record: Record, below: ModuleDependencies, interfaces: dict[str, str]
    ) -> tuple[str, str] | None:
        strategy, compiler = self._strategy, self._compiler
        source, place = (
            self._get(self._project.source, module),
            self._get(self._project.place, module),
        )
        is_open = self._get(self._project.is_open, module)
        if record.source != source.digest:
            return "edited", ""
        for path, content in record.used_files.items():
            if self._get(self._project.file, path) != content:
                return "dependent file changed", path
        if record.splice_calls is not None:
            inputs = strategy.splice_inputs(below, record)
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
        self._compiler.load(module, record)
        if place.needs_code and not self._strategy.bytecode_on_demand:
            self._compiler.ensure_bytecode(module)
        return Outcome(record, True, record.messages)


def _difference(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    names = [name for name in {**old, **new} if old.get(name) != new.get(name)]
    first = re.sub(r":[vct]:", ".", names[0], count=1)
    return first if len(names) == 1 else f"{first} and {len(names) - 1} more"
