"""A project's git history, read without touching its checkout, index or refs."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from labkit.errors import InputError
from labkit.haskell.project_copy import MOST_BYTES, MOST_FILES
from labkit.units import format_bytes

MOST_COMMITS = 1000

_LINK, _EXECUTABLE = "120000", "100755"
_FILES_AT_ONCE = 500


class Commit(NamedTuple):
    hash: str
    subject: str


class _Entry(NamedTuple):
    mode: str
    blob: str
    size_bytes: int


def resolve_commit(folder: Path, revision: str) -> Commit:
    """`folder` is anywhere in a repository."""
    _git(folder, "rev-parse", "--git-dir")
    try:
        name = _git(folder, "rev-parse", "--verify", "--end-of-options", revision).decode().strip()
        (commit,) = _commits(folder, "--max-count=1", f"{name}^{{commit}}")
    except (InputError, ValueError):
        raise InputError(
            f"{revision!r} is not a commit of {folder}. Give a hash, a branch or a tag, and "
            "fetch more history if the clone is shallow."
        ) from None
    return commit


def resolve_range(folder: Path, text: str) -> list[Commit]:
    """For `A..B`: A, then each first-parent commit up to B. An end that is left out is HEAD."""
    start, dots, end = text.strip().partition("..")
    if not dots or end.startswith("."):
        raise InputError(f"{text!r} is not a range. Give A..B, such as HEAD~10..HEAD.")
    first, last = (resolve_commit(folder, name or "HEAD") for name in (start, end))
    limit = f"--max-count={MOST_COMMITS + 1}"
    later = _commits(folder, "--first-parent", limit, f"{first.hash}..{last.hash}")
    if not later:
        raise InputError(f"{text} holds no commit. Give the older one first.")
    if len(later) > MOST_COMMITS:
        raise InputError(f"{text} holds over {MOST_COMMITS:,} commits. Give a shorter range.")
    return [first, *reversed(later)]


def write_tree(folder: Path, commit: str, destination: Path, previous: str = "") -> list[str]:
    """Write `folder` as it was at `commit`, and give the paths that were written or removed.

    Where `destination` holds the commit `previous`, files that are the same in both keep their
    times, and those that git does not track, such as build products, stay. A link becomes a copy
    of what it names in the repository. Submodules are left out.
    """
    old, new = _tree(folder, previous) if previous else {}, _tree(folder, commit)
    removed = [name for name in old if name not in new]
    for name in removed:
        (destination / name).unlink(missing_ok=True)
    written = [name for name, entry in new.items() if old.get(name) != entry]
    destination.mkdir(parents=True, exist_ok=True)
    for start in range(0, len(written), _FILES_AT_ONCE):
        names = written[start : start + _FILES_AT_ONCE]
        asked = "".join(f"{new[name].blob}\n" for name in names).encode()
        answer, end = _git(folder, "cat-file", "--batch", stdin=asked), -1
        for name in names:
            begin = answer.index(b"\n", end + 1) + 1  # after the line that names the blob
            end = begin + new[name].size_bytes
            _write(destination / name, answer[begin:end], new[name].mode)
    return sorted([*removed, *written])


def write_submodules(folder: Path, commit: str, destination: Path) -> None:
    """Add to what `write_tree` wrote each submodule that is checked out, as `commit` records it."""
    for line in _git(folder, "ls-tree", "-r", "-z", commit).split(b"\0")[:-1]:
        about, _, name = os.fsdecode(line).partition("\t")
        _, kind, recorded = about.split()
        is_inside = not {"", "..", ".git"} & set(name.split("/"))
        if kind == "commit" and is_inside and (folder / name / ".git").exists():
            resolve_commit(folder / name, recorded)
            write_tree(folder / name, recorded, destination / name)
            write_submodules(folder / name, recorded, destination / name)


def _write(path: Path, content: bytes, mode: str) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    path.chmod(0o755 if mode == _EXECUTABLE else 0o644)


def _tree(folder: Path, commit: str) -> dict[str, _Entry]:
    files = _listing(folder, commit)
    prefix = _git(folder, "rev-parse", "--show-prefix").removesuffix(b"\n")
    for link in [name for name, entry in files.items() if entry.mode == _LINK]:
        del files[link]
        asked = b"%b:%b%b\n" % (commit.encode(), prefix, os.fsencode(link))
        answer = _git(folder, "cat-file", "--batch-check", "--follow-symlinks", stdin=asked)
        match os.fsdecode(answer).split("\n")[0].split():
            case [blob, "blob", size]:
                files[link] = _Entry("", blob, int(size))
            case [tree, "tree", _]:
                inner = _listing(folder, "--full-tree", tree).items()
                files |= {f"{link}/{name}": entry for name, entry in inner if entry.mode != _LINK}
    if len(files) > MOST_FILES or sum(entry.size_bytes for entry in files.values()) > MOST_BYTES:
        limit = f"{format_bytes(MOST_BYTES)} or {MOST_FILES:,} files"
        raise InputError(f"Commit {commit[:7]} holds more than {limit}. Name its source folder.")
    return files


def _listing(folder: Path, *tree: str) -> dict[str, _Entry]:
    files = {}
    for line in _git(folder, "ls-tree", "-r", "-z", "--long", *tree).split(b"\0")[:-1]:
        about, _, name = os.fsdecode(line).partition("\t")
        mode, kind, blob, size = about.split()
        if kind != "blob" or {"", "..", ".git"} & set(name.split("/")):
            continue
        if not size.isdigit():
            raise InputError(f"The clone of {folder} lacks {name} at {tree[-1][:7]}. Fetch it.")
        files[name] = _Entry(mode, blob, int(size))
    return files


def _commits(folder: Path, *selection: str) -> list[Commit]:
    listed = _git(folder, "rev-list", "--encoding=UTF-8", "--format=%s%x00", *selection, "--")
    records = listed.decode(errors="replace").split("\0\n")[:-1]
    return [Commit(*record.removeprefix("commit ").split("\n", 1)) for record in records]


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    if not shutil.which("git"):
        raise InputError("Reading a project's history needs git. Install it.")
    # In a hook, these would name another repository than the folder's.
    elsewhere = ("GIT_DIR", "GIT_WORK_TREE")
    environment = {name: value for name, value in os.environ.items() if name not in elsewhere}
    argv = ["git", "-C", str(folder), *arguments]
    done = subprocess.run(argv, input=stdin, env=environment, capture_output=True)
    if done.returncode != 0:
        said = os.fsdecode(done.stderr).partition("\n")[0].removeprefix("fatal: ")
        raise InputError(f"git cannot read {folder} ({said}). Name a folder of a git repository.")
    return done.stdout
