"""A project's commits."""

import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from labkit.errors import InputError
from labkit.project.git import git, top_of, try_git

MOST_COMMITS = 1000
MOST_COMMITS_COUNTED = 2000


class Commit(NamedTuple):
    hash: str
    subject: str


def resolve_commit(folder: Path, revision: str) -> Commit:
    """`folder` is anywhere in a repository."""
    git(folder, "rev-parse", "--git-dir")
    try:
        name = git(folder, "rev-parse", "--verify", "--end-of-options", revision)
        (commit,) = _commits(folder, "--max-count=1", f"{name}^{{commit}}")
    except (InputError, ValueError):
        raise InputError(
            f"{revision!r} is not a commit of {folder}. Give a hash, a branch or a tag, and "
            "fetch more history if the clone is shallow."
        ) from None
    return commit


def resolve_range(folder: Path, text: str) -> list[Commit]:
    """For `A..B`: where B left A, then each first-parent commit up to B.

    An end that is left out is HEAD. Every commit after the first is a child of the one before it,
    so a difference between two neighbours is the later one's doing.
    """
    start, dots, end = text.strip().partition("..")
    if not dots or end.startswith("."):
        raise InputError(f"{text!r} is not a range. Give A..B, such as HEAD~10..HEAD.")
    first, last = (resolve_commit(folder, name or "HEAD") for name in (start, end))
    if try_git(folder, "merge-base", first.hash, last.hash).returncode != 0:
        raise InputError(
            f"The ends of {text} share no history. Fetch more of it, if the clone is shallow."
        )
    limit = f"--max-count={MOST_COMMITS + 1}"
    later = _commits(folder, "--first-parent", limit, f"{first.hash}..{last.hash}")
    if not later:
        raise InputError(f"{text} holds no commit. Give the older one first.")
    if len(later) > MOST_COMMITS:
        raise InputError(f"{text} holds over {MOST_COMMITS:,} commits. Give a shorter range.")
    # That is A, or else the merge base. If A was merged into B later, it is where B set out from.
    parents = _commits(folder, "--first-parent", "--max-count=1", "--skip=1", later[-1].hash)
    return [*(parents or [first]), *reversed(later)]


def head_of(folder: Path) -> str | None:
    """None outside a repository, and before its first commit."""
    if not top_of(folder):
        return None
    return try_git(folder, "rev-parse", "--verify", "-q", "HEAD").stdout.decode().strip() or None


def commits_by_file(folder: Path) -> Counter[str]:
    """How many of the latest commits changed each file. Empty without a history."""
    if not head_of(folder):
        return Counter()
    options = ["--no-merges", "--no-show-signature", "--no-renames", "--relative", "--name-only"]
    limit = f"--max-count={MOST_COMMITS_COUNTED}"
    log = try_git(folder, "log", *options, limit, "--format=", "-z", "--", ".").stdout
    return Counter(os.fsdecode(name).strip("\n") for name in log.split(b"\0"))


def _commits(folder: Path, *selection: str) -> list[Commit]:
    listed = git(folder, "rev-list", "--encoding=UTF-8", "--format=%s%x00", *selection, "--")
    shown = os.fsencode(listed).decode(errors="replace")
    records = f"{shown}\n".split("\0\n")[:-1]
    return [Commit(*record.removeprefix("commit ").split("\n", 1)) for record in records]
