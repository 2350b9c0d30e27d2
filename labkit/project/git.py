"""Call git, so that it only reads the user's repository."""

import os
import shutil
import subprocess
from pathlib import Path

from labkit.errors import InputError

# In a hook, these would name another repository than the folder's.
ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def has_git() -> bool:
    return shutil.which("git") is not None


def try_git(
    folder: Path, *arguments: str | Path, stdin: bytes = b""
) -> "subprocess.CompletedProcess[bytes]":
    if not has_git():
        raise InputError("Commits and patches need git. Install it.")
    environment = {name: value for name, value in os.environ.items() if name not in ELSEWHERE}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
    argv = ["git", "-C", folder, "-c", f"core.hooksPath={os.devnull}", *arguments]
    return subprocess.run(argv, input=stdin, env=environment, capture_output=True)


def git(folder: Path, *arguments: str | Path, stdin: bytes = b"") -> str:
    done = try_git(folder, *arguments, stdin=stdin)
    if done.returncode != 0:
        raise InputError(
            f"git cannot read {folder} ({complaint(done)}). Name a folder of a git repository."
        )
    return os.fsdecode(done.stdout).removesuffix("\n")


def git_list(folder: Path, *arguments: str | Path) -> list[str]:
    """For a command that was given -z."""
    return git(folder, *arguments).split("\0")[:-1]


def complaint(done: "subprocess.CompletedProcess[bytes]") -> str:
    line = os.fsdecode(done.stderr).strip().partition("\n")[0]
    return line.removeprefix("fatal: ").removeprefix("error: ")


def top_of(folder: Path) -> Path | None:
    """The top of the working tree that `folder` is in, if there is one."""
    if not has_git():
        return None
    done = try_git(folder, "rev-parse", "--show-toplevel")
    if done.returncode != 0:
        return None
    return Path(os.fsdecode(done.stdout).removesuffix("\n"))
