"""What is kept on disk for each module: a record, an interface, and perhaps Core."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def file_digest(path: str | Path) -> str:
    """Empty for a file that cannot be read."""
    try:
        with open(path, "rb", buffering=0) as file:
            return digest(file.readall())
    except OSError:
        return ""


@dataclass
class Record:
    """The outcome of compiling a module, and everything that it was compiled against."""

    source: str
    interface: str
    """Fingerprint of what importers can see."""
    interface_file: str
    messages: list[list[str | int]]
    positions: str
    used_files: dict[str, str]
    used_interfaces: dict[str, str] = field(default_factory=dict)
    # Known if Core was made:
    calls: list[str] | None = None
    core_hash: str = ""
    core_file: str = ""
    definitions: str = ""
    # Known if a splice ran:
    splice_calls: list[str] | None = None
    splice_names: list[str] = field(default_factory=list)
    splice_saw_environment: bool = False
    splice_inputs: dict[str, str] = field(default_factory=dict)


class Cache:
    """`key` names the compiler, the flags and the kind of record.

    A record is written last and holds the digests of the other files. Its own digest covers the
    key and the module's name, so a cut, mixed or foreign set of files is never loaded. There is no
    need to sync: what a power cut damages fails the same check.
    """

    def __init__(self, folder: Path, key: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._prefix = f"{folder.absolute()}{os.sep}"
        self._key = key

    def path(self, module: str, suffix: str) -> str:
        return f"{self._prefix}{module}.{suffix}"

    def draft(self, module: str, suffix: str) -> str:
        return f"{self._prefix}{module}.{suffix}.part"

    def commit(self, module: str, suffix: str) -> str:
        """Move a finished draft into place, and return its digest."""
        draft = self.draft(module, suffix)
        content = file_digest(draft)
        os.replace(draft, self.path(module, suffix))
        return content

    def save(self, module: str, record: Record) -> None:
        body = json.dumps(vars(record), separators=(",", ":")).encode()
        with open(self.draft(module, "record"), "wb") as file:
            file.write(self._seal(module, body) + b"\n" + body)
        os.replace(self.draft(module, "record"), self.path(module, "record"))

    def load(self, module: str) -> Record | None:
        try:
            with open(self.path(module, "record"), "rb", buffering=0) as file:
                seal, _, body = file.readall().partition(b"\n")
        except OSError:
            return None
        if seal != self._seal(module, body):
            return None
        record = Record(**json.loads(body.decode()))
        if file_digest(self.path(module, "hi")) != record.interface_file:
            return None
        if record.core_file and file_digest(self.path(module, "core")) != record.core_file:
            return None
        return record

    def _seal(self, module: str, body: bytes) -> bytes:
        return digest(f"{self._key} {module} ".encode() + body).encode()
