"""A language server behind the `Editor` protocol."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from lsprotocol import converters, types

from labkit.errors import MeasurementError
from labkit.haskell.source_text import code_of
from labkit.lsp.activity import watch_until_quiet
from labkit.lsp.connection import Connection, RefusedError
from labkit.lsp.inbox import Inbox
from labkit.lsp.protocol import CodeAction, Diagnostic, Location, Workspace
from labkit.lsp.sessions import Launch

# HLS clears diagnostics 0.1 s late. A server that cannot be asked may put work off for longer.
QUIET_S_IF_ASKED, QUIET_S = 0.2, 1.0

_MOST_PLACES_TRIED = 60
_NAME = re.compile(r"(?<![\w'.])((?:[A-Z][\w']*\.)*)([A-Za-z_][\w']*)")
_KEYWORDS = {"case", "class", "data", "deriving", "else", "instance", "let", "then", "where"}
_SEVERITIES = {1: "error", 2: "warning", 3: "information", 4: "hint"}
_as_json = converters.get_converter().unstructure


class LspEditor:
    """The server starts with the `with` block. A module is opened by its first change.

    `watched_s` has, for each wait until idle, the seconds at its end in which nothing happened.
    """

    def __init__(
        self, launch: Launch, workspace: Workspace, places: Mapping[str, Location] | None = None
    ) -> None:
        self.watched_s: list[float] = []
        self.inbox = Inbox()
        self._launch, self._workspace, self._places = launch, workspace, dict(places or {})
        self._modules = {path: module for module, path in workspace.paths.items()}
        self._texts: dict[str, str] = {}
        self._version = 0
        self._greeting = _as_json(_greeting(workspace.folder, launch.configuration))

    def __enter__(self) -> Self:
        self.server = Connection(
            self._launch.argv,
            folder=self._workspace.folder,
            environment=self._launch.environment,
            stderr=self._launch.stderr,
            listener=self._hear,
            patience_s=self._launch.patience_s,
        )
        try:
            self.server.request(types.INITIALIZE, self._greeting)
            self.server.notify(types.INITIALIZED, {})
            self.can_be_asked = self._test("GetShakeSessionQueueCount") is not None
        except BaseException:
            self.server.kill()
            raise
        return self

    def __exit__(self, *failure: object) -> None:
        family = self.server.family()
        try:
            if not any(failure):
                self.server.finish()
        finally:
            self.server.kill(family)

    def change(self, path: str, text: bytes) -> None:
        if path not in self._modules:
            self._write(path, text)
            return
        module = self._modules[path]
        is_open = module in self._texts
        self._texts[module] = source = text.decode("utf-8-sig")
        self._version += 1
        if is_open:
            document = types.VersionedTextDocumentIdentifier(self._version, self._uri(module))
            whole = types.TextDocumentContentChangeWholeDocument(source)
            changed = types.DidChangeTextDocumentParams(document, [whole])
            self._notify(types.TEXT_DOCUMENT_DID_CHANGE, changed)
        else:
            item = types.TextDocumentItem(self._uri(module), "haskell", self._version, source)
            self._notify(types.TEXT_DOCUMENT_DID_OPEN, types.DidOpenTextDocumentParams(item))

    def announce_save(self, module: str) -> None:
        """For a buffer that is as on disk. Only now does HLS keep an open file's interface."""
        saved = types.DidSaveTextDocumentParams(self._document(module))
        self._notify(types.TEXT_DOCUMENT_DID_SAVE, saved)

    def wait_until_idle(self) -> None:
        inbox, patience_s = self.inbox, self._launch.patience_s
        if self.can_be_asked:
            self._wait_for_typechecks()
            self._test("WaitForShakeQueue")  # not enough alone: an edit's rebuild is not in it
            self.server.wait_for(
                lambda: not inbox.is_building and "Indexing" not in inbox.progress.values(),
                "the end of its build",
            )
        while True:
            watched_s = watch_until_quiet(self.server, self.quiet_s, patience_s)
            if self.can_be_asked or not inbox.progress:
                break
            self.server.wait_for(lambda: not inbox.progress, "the end of the work it announced")
        self.watched_s.append(watched_s)

    @property
    def quiet_s(self) -> float:
        return self._launch.quiet_s or (QUIET_S_IF_ASKED if self.can_be_asked else QUIET_S)

    def first_reference(self, module: str) -> Location | None:
        if module not in self._places:
            for place in islice(self._names(module), _MOST_PLACES_TRIED):
                if self.definition(place) and self.hover(place):
                    self._places[module] = place
                    break
        return self._places.get(module)

    def hover(self, at: Location) -> Sequence[str]:
        asked = types.HoverParams(self._document(at.module), self._position(at))
        contents = (self._request(types.TEXT_DOCUMENT_HOVER, asked) or {}).get("contents")
        texts = (each if isinstance(each, str) else each["value"] for each in _listed(contents))
        return [text for text in texts if text.strip()]

    def definition(self, at: Location) -> Sequence[Location]:
        asked = types.DefinitionParams(self._document(at.module), self._position(at))
        found = []
        for each in _listed(self._request(types.TEXT_DOCUMENT_DEFINITION, asked)):
            start = (each.get("range") or each["targetSelectionRange"])["start"]
            module = self._module_at(unquote(each.get("uri") or each["targetUri"]))
            found.append(Location(module, start["line"] + 1, start["character"] + 1))
        return found

    def completions(self, module: str, prefix: str) -> Sequence[str]:
        """As if the first letter of the module's first reference had just been typed."""
        at = self.first_reference(module) or Location(module, 1, 1)
        position = self._position(at._replace(column=at.column + 1))
        asked = types.CompletionParams(self._document(module), position)
        reply = self._request(types.TEXT_DOCUMENT_COMPLETION, asked) or []
        items = reply["items"] if isinstance(reply, dict) else reply
        return [item["label"] for item in items if item["label"].startswith(prefix)]

    def code_actions(self, module: str) -> Sequence[CodeAction]:
        """For the module's last line of code. Their edits are not resolved, so have no text."""
        line = self._texts[module].rstrip().count("\n")

        def there() -> list[dict[str, Any]]:
            known = self.inbox.diagnostics.get(unquote(self._uri(module)), [])
            return [each for each in known if each["range"]["start"]["line"] == line]

        # An editor offers actions for a diagnostic, so it has to have one first.
        watch_until_quiet(self.server, QUIET_S, self._launch.patience_s, lambda: bool(there()))
        span = types.Range(types.Position(line, 0), types.Position(line, 1))
        asked = _as_json(
            types.CodeActionParams(self._document(module), span, types.CodeActionContext([]))
        )
        asked["context"]["diagnostics"] = there()  # as they came, with the server's own fields
        actions = self.server.request(types.TEXT_DOCUMENT_CODE_ACTION, asked) or []
        return [CodeAction(each["title"], line + 1, line + 1, "") for each in actions]

    def diagnostics(self) -> Sequence[Diagnostic]:
        return sorted(
            Diagnostic(
                self._module_at(uri),
                _SEVERITIES[each.get("severity") or 1],
                each["range"]["start"]["line"] + 1,
                each["range"]["start"]["character"] + 1,
                each["message"].replace(f"{self._workspace.folder}/", ""),
            )
            for uri, listed in self.inbox.diagnostics.copy().items()
            for each in listed
        )

    def rebuild_count(self) -> int | None:
        count = self._test("GetRebuildsCount") if self.can_be_asked else None
        return count if isinstance(count, int) else None

    def _wait_for_typechecks(self) -> None:
        for module in self._texts:
            self._test("WaitForIdeRule", ["typecheck", self._uri(module)])

    def _test(self, tag: str, contents: object = None) -> object:
        """ghcide's own method. None if the server lacks it, or lacks this tag."""
        asked = {"tag": tag} if contents is None else {"tag": tag, "contents": contents}
        try:
            return self.server.request("test", asked)
        except RefusedError:
            return None

    def _hear(self, method: str, params: Any) -> object:
        if method == types.WORKSPACE_CONFIGURATION:
            ours = dict(self._launch.configuration)
            return [ours if each.get("section") == "haskell" else {} for each in params["items"]]
        return self.inbox.take(method, params)

    def _write(self, path: str, text: bytes) -> None:
        file = self._workspace.folder / path
        if not file.resolve().is_relative_to(self._workspace.folder.resolve()):
            raise MeasurementError(f"{path} is outside the project")
        file.write_bytes(text)
        event = types.FileEvent(file.as_uri(), types.FileChangeType.Changed)
        changed = types.DidChangeWatchedFilesParams([event])
        self._notify(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, changed)

    def _names(self, module: str) -> Iterator[Location]:
        """The likeliest to have an answer first: uses of the project's own functions."""
        code = code_of(self._workspace.paths[module], self._texts[module].encode()).decode()
        found = []
        for number, line in enumerate(code.split("\n"), start=1):
            for name in _NAME.finditer(line):
                rank = (
                    name[2] in _KEYWORDS or line.startswith(("import ", "module ")),
                    name.start() == 0 or name[2][0].isupper(),
                    name[1][:-1] not in self._workspace.paths,
                )
                found.append((rank, Location(module, number, name.start(2) + 1)))
        return (place for _, place in sorted(found))

    def _position(self, at: Location) -> types.Position:
        before = self._texts[at.module].split("\n")[at.line - 1][: at.column - 1]
        return types.Position(at.line - 1, len(before.encode("utf-16-le")) // 2)

    def _uri(self, module: str) -> str:
        return (self._workspace.folder / self._workspace.paths[module]).as_uri()

    def _module_at(self, unquoted_uri: str) -> str:
        """Or the path, of any other file."""
        path = unquoted_uri.removeprefix("file://").removeprefix(f"{self._workspace.folder}/")
        return self._modules.get(path, path)

    def _document(self, module: str) -> types.TextDocumentIdentifier:
        return types.TextDocumentIdentifier(self._uri(module))

    def _notify(self, method: str, params: object) -> None:
        self.server.notify(method, _as_json(params))

    def _request(self, method: str, params: object) -> Any:
        return self.server.request(method, _as_json(params))


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _greeting(folder: Path, configuration: Mapping[str, object]) -> types.InitializeParams:
    # Unless the client watches files, HLS stops tracking what is dirty and checks everything.
    watching = types.DidChangeWatchedFilesClientCapabilities(dynamic_registration=True)
    kinds = types.ClientCodeActionKindOptions([types.CodeActionKind.QuickFix])
    actions = types.CodeActionClientCapabilities(
        code_action_literal_support=types.ClientCodeActionLiteralOptions(kinds)
    )
    return types.InitializeParams(
        capabilities=types.ClientCapabilities(
            workspace=types.WorkspaceClientCapabilities(
                configuration=True, did_change_watched_files=watching
            ),
            text_document=types.TextDocumentClientCapabilities(code_action=actions),
            window=types.WindowClientCapabilities(work_done_progress=True),
        ),
        process_id=os.getpid(),
        root_uri=folder.as_uri(),
        initialization_options={"haskell": dict(configuration)},
    )
