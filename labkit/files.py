"""Where labkit's own files are, and how it writes and identifies a file."""

import hashlib
import os
import re
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock, Timeout

from labkit.errors import InputError

# From its "://" on. One with no host, such as file:///home/ann, is a path.
_URL = r"""(?<=\w)(?<!file)://[^\s"'<>,\\/][^\s"'<>,\\]*"""
# What may stand before an absolute path in one word: a flag as in -I/home/ann, "../..", or "//".
_PATH_START = r"(?<![\w./~-])(?P<lead>-[\w-]+|(?:\.\./)*\.\.|/{0,2})"
# Clusters mount homes a level or two down, as in /nfs/home/ann.
_ANY_HOME = r"(?:(?:/[\w.-]+){0,2}?/home/|(?:/mnt/\w)?/Users/|[A-Za-z]:\\+Users\\+)[\w.@-]+"
_ALIAS = re.compile(r"~user\d+|~(?!\w)|USER\d*")
_NEVER = "(?!)"
_MOST_BYTES_READ = 2**20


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
    return (cache_folder() / "programs").resolve()


def projects_folder() -> Path:
    return (cache_folder() / "projects").resolve()


def name_in_title(given: str | Path) -> str:
    """A folder's or file's own name. A file that is only called Main has its folder's too."""
    path = Path(hide_home(str(Path(given).expanduser().resolve())))
    return f"{path.parent.name}/{path.name}" if path.stem == "Main" else path.name


def require_existing(given: str | Path) -> None:
    if not os.path.exists(path := os.path.expanduser(given)):
        place = "" if os.path.isabs(path) else f": it was looked for in {Path.cwd()}"
        raise InputError(f"{given} is missing{place}. Check its path.")


def hide_home(text: str) -> str:
    """Write the home folder as `~`, since its name is usually the user's."""
    if str(Path.home()) not in text:
        return text
    return re.sub(
        rf"(?P<url>{_URL})|{_PATH_START}{_own_home()}",
        lambda found: found["url"] or f"{found['lead']}~",
        text,
    )


class Anonymiser:
    """Hides every home folder, and any folder named as the user, from those who will see a text.

    Each folder gets an alias of its own, so that names which differ still do. No alias is one that
    `whole`, all that is to be hidden, or an earlier text already uses.
    """

    def __init__(self, whole: str = "") -> None:
        self._aliases: dict[str, str] = {}
        self._taken = set(_ALIAS.findall(whole))
        user = re.escape(Path.home().name) or _NEVER
        self._pattern = re.compile(
            rf"(?P<url>{_URL})|{_PATH_START}(?P<home>{_own_home()}|{_ANY_HOME})"
            rf"|(?<=[\w~]/){user}(?![\w.-])"
        )

    def __call__(self, text: str) -> str:
        self._taken.update(_ALIAS.findall(text))
        return self._pattern.sub(self._replacement, text)

    def _replacement(self, found: re.Match[str]) -> str:
        if found["url"]:
            return found["url"]
        folder = found["home"] or found[0]
        if folder not in self._aliases:
            stem = "~user" if found["home"] else "USER"
            plain = {str(Path.home()): "~", Path.home().name: "USER"}.get(folder, f"{stem}1")
            aliases = chain([plain], (f"{stem}{number}" for number in count(1)))
            self._aliases[folder] = next(each for each in aliases if each not in self._taken)
            self._taken.add(self._aliases[folder])
        return (found["lead"] or "") + self._aliases[folder]


def _own_home() -> str:
    home = Path.home()
    return _NEVER if home == home.parent else rf"{re.escape(str(home))}(?![\w.@-])"


def without_home(value: Any, hide: Callable[[str], str] = hide_home) -> Any:
    """`hide` on every string in a JSON value."""
    if isinstance(value, str):
        return hide(value)
    if isinstance(value, dict):
        return {without_home(key, hide): without_home(item, hide) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_home(item, hide) for item in value]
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


def start_of(output: Path) -> str:
    """As much as is worth searching or showing, of output that may have any size."""
    with output.open("rb") as file:
        return file.read(_MOST_BYTES_READ).decode(errors="replace")


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def repr_sha256(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


def folder_sha256(folder: Path, pattern: str = "*") -> str:
    """A hash of the names and contents of the files below `folder`, wherever that is."""
    files = sorted(path for path in folder.rglob(pattern) if path.is_file())
    listing = [(path.relative_to(folder).as_posix(), file_sha256(path)) for path in files]
    return repr_sha256(listing)


def folder_size_bytes(folder: Path) -> int:
    size_bytes = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # a build may be at work there
                size_bytes += os.lstat(os.path.join(parent, name)).st_size
    return size_bytes
