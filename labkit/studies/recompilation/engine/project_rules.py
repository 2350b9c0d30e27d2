"""The rules that read the outside world, and lay the project's modules out."""

import re
from typing import NamedTuple

from labkit.haskell.module_graph import ModuleGraph
from labkit.lsp.protocol import Workspace
from labkit.studies.recompilation.engine.build_graph import BuildGraph
from labkit.studies.recompilation.engine.cache import file_digest
from labkit.studies.recompilation.engine.compiler import Source
from labkit.studies.recompilation.engine.worker_process import Reply, Worker

# An annotation is run like a splice, and needs no language extension. A string needs no code.
_ANNOTATION = re.compile(rb'\{-#\s*ANN\s+(?:type\s+)?\S+\s+(?![\s(]*")')


class Header(NamedTuple):
    imports: tuple[str, ...]
    may_splice: bool


class Place(NamedTuple):
    """What a module's place in the whole project asks of it."""

    cycle: tuple[str, ...] | None
    needs_code: bool


class ProjectRules:
    """Every public method is a rule, to be asked for through `graph.get`."""

    def __init__(self, worker: Worker, workspace: Workspace) -> None:
        self.graph = BuildGraph()
        self.buffers: dict[str, bytes] = {}
        self._get = self.graph.get
        self._worker = worker
        self._folder = workspace.folder
        self._paths = workspace.paths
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
