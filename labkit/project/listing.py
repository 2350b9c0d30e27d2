"""The one rule for which files of a folder belong to a project: those that git does not ignore."""

import os
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from labkit.errors import InputError
from labkit.measure.records import MANIFEST, TRIALS
from labkit.project.git import git, git_list, has_git, top_of
from labkit.scratch import Scratch
from labkit.units import format_bytes

MOST_BYTES = 2 * 2**30
MOST_FILES = 200_000

# What tools leave behind, which belongs only if it is tracked.
LEFT_BY_TOOLS = (
    *("dist-newstyle", ".stack-work*", "_build", ".hie", ".ghc.environment.*"),
    *("*.o", "*.hi", "*.dyn_o", "*.dyn_hi", "*.p_o", "*.p_hi", "*.o-boot", "*.hi-boot", "*.hie"),
    *("node_modules", ".venv", ".direnv", "__pycache__", ".ipynb_checkpoints", ".#*"),
    *(".git", ".hg", ".svn", ".jj", "_darcs"),
)
_SYSTEM = [
    *("/dev", "/etc", "/gnu", "/nix", "/proc", "/sys"),
    *(
        f"{prefix}/{name}"
        for prefix in ("", "/usr", "/usr/local")
        for name in ("bin", "sbin", "lib", "lib64", "libexec", "include", "share")
    ),
]


class TooLargeError(InputError):
    def __init__(self, folder: Path) -> None:
        super().__init__(
            f"{folder} holds more than {format_bytes(MOST_BYTES)} or {MOST_FILES:,} files. "
            "Name its source folder, or have .gitignore list what no build needs."
        )


def is_of_the_system(path: Path) -> bool:
    """Such a file is used where it is, and never copied."""
    if path.is_relative_to("/dev/shm"):
        return False
    return str(path) in ("/", "/usr", "/usr/local") or any(map(path.is_relative_to, _SYSTEM))


def files_below(folder: Path) -> list[Path]:
    """Files and links, tracked or not. A folder outside any repository still has its .gitignore."""
    if not has_git():
        return everything_below(folder)
    files = []
    for path in _listed(folder, "--cached", *(f"--exclude={each}" for each in LEFT_BY_TOOLS)):
        if path.is_symlink() or path.is_file():
            files.append(path)
        elif (path / ".git").exists():
            files += files_below(path)
    if len(files) > MOST_FILES:
        raise TooLargeError(folder)
    return _outside_run_folders(sorted(set(files)))


def left_out_of(folder: Path) -> list[Path]:
    """Ignored files, and folders that are ignored or empty, without what they hold."""
    empty = [path for path in folder.iterdir() if _is_empty_folder(path)]
    ignored = _listed(folder, "--ignored", "--directory") if has_git() else []
    return sorted(path for path in {*empty, *ignored} if not is_left_by_tools(path.name))


def everything_below(path: Path) -> list[Path]:
    """Ignored files too. A folder with nothing in it stands for itself."""
    files = []
    for found in _walk(path):
        files.append(found)
        if len(files) > MOST_FILES:
            raise TooLargeError(path)
    return _outside_run_folders(files)


def is_left_by_tools(name: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in LEFT_BY_TOOLS)


def _walk(path: Path) -> Iterator[Path]:
    if path.is_symlink() or path.is_file() or _is_empty_folder(path):
        yield path
    elif path.is_dir() and os.access(path, os.R_OK):
        for inner in sorted(path.iterdir()):
            if not is_left_by_tools(inner.name):
                yield from _walk(inner)


def _is_empty_folder(path: Path) -> bool:
    is_folder = path.is_dir() and not path.is_symlink() and os.access(path, os.R_OK)
    return is_folder and not any(path.iterdir())


def _listed(folder: Path, *options: str) -> list[Path]:
    call = ["ls-files", "-z", "--others", "--exclude-standard", *options]
    if _is_in_a_repository(folder):
        return [folder / name for name in git_list(folder, *call)]
    with Scratch() as empty:
        git(empty, "init", "--quiet", "--template=")
        stand_in = [f"--git-dir={empty}/.git", f"--work-tree={folder}"]
        return [folder / name for name in git_list(folder, *stand_in, *call)]


def _is_in_a_repository(folder: Path) -> bool:
    """Not if that ignores all of it, as one that holds the dot files of a home folder does."""
    if not top_of(folder):
        return False
    kept = ["--cached", "--others", "--exclude-standard", "--directory", "--no-empty-directory"]
    return bool(git(folder, "ls-files", *kept))


def _outside_run_folders(files: list[Path]) -> list[Path]:
    runs = {
        path.parent
        for path in files
        if path.name == MANIFEST and any((path.parent / n).exists() for n in (TRIALS, ".lock"))
    }
    return [path for path in files if runs.isdisjoint(path.parents)] if runs else files
