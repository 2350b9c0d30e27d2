"""An editor's session with a project: unsaved buffers, requests, and work until idle."""

import sys
from pathlib import Path
from typing import Any, Self

from labkit.lsp.protocol import CodeAction, Diagnostic, Location, Workspace
from labkit.scratch import Scratch
from labkit.studies.recompilation.engine.cache import Cache
from labkit.studies.recompilation.engine.compiler import Compiler
from labkit.studies.recompilation.engine.project_rules import ProjectRules
from labkit.studies.recompilation.engine.rules import Rebuild, Rules
from labkit.studies.recompilation.engine.strategies import Strategy
from labkit.studies.recompilation.engine.worker_process import TIME_LIMIT_S, Worker, WorkerProgram

# Code actions need the warnings; the dump gives the results of splices.
SESSION_FLAGS = ("-Wmissing-signatures", "-Wunused-imports", "-ddump-splices", "-dsuppress-uniques")
_CACHE_FORMAT = 1
_FRAMES_PER_MODULE = 12


class Engine:
    """labkit's own `Editor`. Use it in a `with` block, which ends the worker whatever happens.

    A request first brings its own module up to date; `wait_until_idle` does the rest.
    """

    def __init__(
        self,
        program: WorkerProgram,
        workspace: Workspace,
        strategy: Strategy,
        cache_folder: Path,
        time_limit_s: float = TIME_LIMIT_S,
    ) -> None:
        # Rules recurse along imports, and all modules might form one chain.
        frames = 1000 + _FRAMES_PER_MODULE * len(workspace.paths)
        sys.setrecursionlimit(max(sys.getrecursionlimit(), frames))
        self._workspace = workspace
        self._module_at = {path: module for module, path in workspace.paths.items()}
        self._is_loaded = False
        flags = (*SESSION_FLAGS, *workspace.flags)
        key = repr((_CACHE_FORMAT, program.identity, flags, strategy.cache_kind))
        cache = Cache(cache_folder, key)
        self._scratch = Scratch()
        self.worker = Worker(program, workspace.folder, flags, self._scratch.path, time_limit_s)
        self._project = ProjectRules(self.worker, workspace)
        self._compiler = Compiler(self.worker, cache, strategy, workspace.folder)
        self._rules = Rules(self._project, self._compiler, cache, strategy)
        self._graph = self._project.graph

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.worker.kill()
        self._scratch.remove()

    @property
    def rebuilds(self) -> list[Rebuild]:
        """Every call on GHC to compile a module so far."""
        return self._rules.rebuilds

    def rebuild_count(self) -> int:
        return len(self._rules.rebuilds)

    @property
    def bytecode_from_core(self) -> int:
        return self._compiler.bytecode_from_core

    def edit(self, module: str, text: bytes) -> None:
        """Open the module if need be, and replace its buffer. The file stays as it is."""
        self._project.buffers[module] = text
        self._graph.invalidate(self._project.is_open, module)
        self._graph.invalidate(self._project.source, module)
        # Knowing at once that these are unchanged spares the next request a walk over all below.
        self._graph.update(self._project.is_open, module)
        self._graph.get(self._project.header, module)

    def change(self, path: str, text: bytes) -> None:
        """Edit the buffer of the module at `path`. Any other file is written to the workspace."""
        if path in self._module_at:
            self.edit(self._module_at[path], text)
        else:
            (self._workspace.folder / path).write_bytes(text)
            self.file_changed(path)

    def file_changed(self, path: str) -> None:
        """Take note that a file of the workspace has changed on disk."""
        if path in self._module_at:
            self._graph.invalidate(self._project.source, self._module_at[path])
        for spelling in (path, f"./{path}", str(self._workspace.folder.resolve() / path)):
            self._graph.invalidate(self._project.file, spelling)
        self._graph.invalidate(self._project.any_file, None)

    def wait_until_idle(self) -> None:
        if not self._is_loaded:
            modules, _ = self._graph.get(self._project.layout, None)
            for module in modules.order:
                self._graph.get(self._rules.outcome, module)
            self._is_loaded = True
        self._graph.settle()
        self.worker.catch_up()

    def diagnostics(self) -> list[Diagnostic]:
        """Errors and warnings. A module whose import fails has none of its own."""
        return [message for message in self._messages() if message.severity != "output"]

    def splice_results(self) -> dict[str, list[str]]:
        """For each module with splices, what they expanded to, in the words of -ddump-splices."""
        results: dict[str, list[str]] = {}
        for message in self._messages():
            if message.severity == "output":
                results.setdefault(message.module, []).append(message.text)
        return results

    def _messages(self) -> list[Diagnostic]:
        self.wait_until_idle()
        return [
            Diagnostic(module, str(severity), int(line), int(column), str(text))
            for module in sorted(self._workspace.paths)
            for severity, line, column, text in self._graph.get(
                self._rules.outcome, module
            ).messages
        ]

    def first_reference(self, module: str) -> Location | None:
        """The first use of a name in an open module, one from another module if there is one."""
        found = self._request(module, "first-reference")
        return Location(module, *found) if found else None

    def hover(self, at: Location) -> list[str]:
        return list(self._request(at.module, "hover", str(at.line), str(at.column)))

    def definition(self, at: Location) -> list[Location]:
        found = self._request(at.module, "definition", str(at.line), str(at.column))
        return [Location(name["module"], *self._position(name)) for name in found]

    def completions(self, module: str, prefix: str) -> list[str]:
        return list(self._request(module, "completions", prefix))

    def code_actions(self, module: str) -> list[CodeAction]:
        return [CodeAction(*action) for action in self._request(module, "code-actions")]

    def _request(self, module: str, verb: str, *arguments: str) -> list[Any]:
        """A module that is not open, or does not compile, has no answers."""
        outcome = self._graph.get(self._rules.outcome, module)
        # Finding at once that these are unchanged spares the next request a walk down to them.
        for part in (
            self._rules.code.interface,
            self._rules.code.core,
            self._rules.code.definitions,
        ):
            self._graph.update(part, module)
        if not outcome.succeeded:
            return []
        return self.worker.ask(module, verb, module, *arguments)["result"] or []

    def _position(self, name: dict[str, Any]) -> list[int]:
        if "key" in name and (
            record := self._graph.get(self._rules.outcome, name["module"]).record
        ):
            for key, *position in map(str.split, record.positions.splitlines()):
                if key == name["key"]:
                    return list(map(int, position))
        return list(name.get("position", ()))
