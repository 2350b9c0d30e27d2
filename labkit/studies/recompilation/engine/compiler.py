"""Requests to the worker, and an account of what it holds: interfaces, bytecode, linked code."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from labkit.studies.recompilation.engine.cache import Cache, Record, digest, file_digest
from labkit.studies.recompilation.engine.strategies import Strategy
from labkit.studies.recompilation.engine.worker_process import Worker

Messages = list[list[str | int]]


@dataclass(frozen=True)
class Source:
    path: str
    text: bytes
    digest: str

    @classmethod
    def of(cls, path: str, text: bytes) -> "Source":
        # GHC skips a byte order mark in a file, but not in a buffer.
        return cls(path, text.removeprefix(b"\xef\xbb\xbf"), digest(text))


class Compiler:
    def __init__(self, worker: Worker, cache: Cache, strategy: Strategy, folder: Path) -> None:
        self._worker = worker
        self._cache = cache
        self._strategy = strategy
        self._folder = folder
        self._loaded: dict[str, Record] = {}
        self._linked: set[str] = set()
        self.with_bytecode: set[str] = set()
        self.with_syntax: set[str] = set()
        self.bytecode_from_core = 0

    def compile(
        self, module: str, source: Source, *, needs_code: bool, is_open: bool
    ) -> tuple[Record, list[str]] | Messages:
        """The record and the modules that it used, or else the errors."""
        strategy, cache = self._strategy, self._cache
        makes_bytecode = needs_code and not strategy.bytecode_on_demand
        writes_core = needs_code and strategy.serializes_core
        wanted = [name for name in strategy.fingerprints if needs_code or name == "inspections"]
        if makes_bytecode:
            wanted.append("bytecode")
        if is_open:
            wanted.append("open")
        drafts = cache.draft(module, "hi"), cache.draft(module, "core") if writes_core else ""
        reply = self._worker.ask(module, "compile", source.path, source.text, *drafts, *wanted)
        splice_calls: list[str] | None = None
        while "splice_calls" in reply:
            splice_calls = sorted({*(splice_calls or ()), *reply["splice_calls"]})
            reply = self._worker.ask(module, "link", *self._prepare(reply["splice_calls"]))
        messages: Messages = reply["messages"]
        if "failed" in reply:
            return messages

        self._unlink(module)
        _set_membership(self.with_bytecode, module, makes_bytecode)
        _set_membership(self.with_syntax, module, is_open)
        record = Record(
            source=source.digest,
            interface=reply["interface"],
            interface_file=cache.commit(module, "hi"),
            messages=messages,
            positions=reply["positions"],
            used_files={path: file_digest(self._folder / path) for path in reply["used_files"]},
            calls=reply.get("calls"),
            core_hash=reply.get("core_hash", ""),
            core_file=cache.commit(module, "core") if writes_core else "",
            definitions=reply.get("definitions", ""),
            splice_calls=splice_calls,
            splice_names=sorted(
                {key for key in reply["splice_names"] if not key.startswith(f"{module}:")}
            ),
            splice_saw_environment=reply["splice_saw_environment"],
        )
        self.load(module, record)
        return record, reply["used_modules"]

    def load(self, module: str, record: Record) -> None:
        loaded = self._loaded.get(module)
        if loaded is None or loaded.interface_file != record.interface_file:
            self._worker.tell(module, ("load", module, self._cache.path(module, "hi")))
        self._loaded[module] = record

    def check(self, module: str, source: Source, record: Record) -> str | None:
        """GHC's own reason to compile the module again."""
        self.load(module, record)
        reply = self._worker.ask(module, "check", source.path, source.text)
        reason: str | None = reply.get("result", "its header no longer parses")
        return reason

    def ensure_bytecode(self, module: str) -> None:
        if module not in self.with_bytecode:
            self._worker.ask(module, "bytecode-from-core", module, self._cache.path(module, "core"))
            self.with_bytecode.add(module)
            self.bytecode_from_core += 1

    def _prepare(self, called: Iterable[str]) -> set[str]:
        """Linking a module resolves every name in its code, so a splice needs all those too."""
        needed, queue = set(called), list(called)
        while queue:
            module = queue.pop()
            self.ensure_bytecode(module)
            further = set(self._loaded[module].calls or ()) - needed
            needed |= further
            queue += further
        self._linked |= needed
        return needed

    def _unlink(self, module: str) -> None:
        """Linked callers hold the old closures, and a splice would silently go on seeing them."""
        if module not in self._linked:
            return
        gone = {module}
        while gone:
            self._linked -= gone
            gone = {
                name for name in self._linked if gone.intersection(self._loaded[name].calls or ())
            }
        self._worker.ask(module, "keep-linked", *self._linked)


def _set_membership(members: set[str], name: str, is_member: bool) -> None:
    if is_member:
        members.add(name)
    else:
        members.discard(name)
