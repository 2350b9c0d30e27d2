"""Where labkit's own files are, and how it writes and identifies a file."""

import hashlib
import os
import re
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock, Timeout


def bundled(name: str) -> Path:
    """The `notebooks` or `data` folder: inside a wheel, or beside the package in a checkout."""
    package = Path(__file__).parent
    in_wheel = package / "_bundled" / name
    return in_wheel if in_wheel.exists() else package.parent / name


def cache_folder() -> Path:
    """The per-user home of toolchains and compiled programs."""
    chosen = os.environ.get("LABKIT_CACHE") or platformdirs.user_cache_dir("labkit")
    return Path(chosen).expanduser().resolve()


def programs_folder() -> Path:
    return cache_folder() / "programs"


def projects_folder() -> Path:
    return cache_folder() / "projects"


def hide_home(text: str) -> str:
    """Write the home folder as `~`, since its name is usually the user's."""
    home = Path.home()
    if home == home.parent:
        return text
    # At the start of a path, or straight after a short flag as in -I/home/...
    start = r"(?:(?<![\w./~-])|(?<=(?<![\w./-])-[A-Za-z]))"
    return re.sub(rf"{start}{re.escape(str(home))}(?![\w.-])", "~", text)


def anonymous(text: str) -> str:
    """`hide_home` for what others will see: any home folder, and any named as the user."""
    text = re.sub(r"(?:/home/|/Users/|[A-Za-z]:\\+Users\\+)[\w.-]+", "~", hide_home(text))
    user = Path.home().name
    return re.sub(rf"(?<=\w/){re.escape(user)}(?=/)", "USER", text) if user else text


def without_home(value: Any) -> Any:
    """`hide_home` on every string in a JSON value."""
    if isinstance(value, str):
        return hide_home(value)
    if isinstance(value, dict):
        return {without_home(key): without_home(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_home(item) for item in value]
    return value


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` so that a crash leaves the old content or the new, never a part."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def exclusively(lock_file: Path, waiting_for: str) -> Iterator[None]:
    """Hold a lock between processes, saying so if that means waiting. It dies with its holder."""
    lock = FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for {waiting_for}.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_sha256(folder: Path, pattern: str = "*") -> str:
    """A hash of the names and contents of the files below `folder`, wherever that is."""
    files = sorted(path for path in folder.rglob(pattern) if path.is_file())
    listing = [(path.relative_to(folder).as_posix(), file_sha256(path)) for path in files]
    return hashlib.sha256(repr(listing).encode()).hexdigest()


def folder_size_bytes(folder: Path) -> int:
    return sum(
        os.lstat(os.path.join(parent, name)).st_size
        for parent, _, names in os.walk(folder)
        for name in names
    )
