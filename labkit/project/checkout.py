"""Check a commit out somewhere else, as git would: with its filters, LFS and submodules."""

import os
import shutil
from collections.abc import Collection
from pathlib import Path

from labkit.errors import InputError
from labkit.project.git import complaint, git, git_list, try_git

_SUBMODULE = "160000"
_SETTINGS = r"^(filter\.|lfs\.(url|http)|remote\.origin\.url|core\.(autocrlf|eol|attributesfile))"
_BORROWED = ("shallow", "info/attributes", "git-crypt")


def borrow_repository(own: Path, commit: str, destination: Path) -> None:
    """Give `destination` a `.git` at `commit`, which reads the objects of the repository at `own`.

    If it has that already, nothing is touched: a splice may depend on any file in there.
    """
    borrowed = destination / ".git"
    if (borrowed / "HEAD").is_file():
        if (borrowed / "HEAD").read_text().strip() == commit:
            return
        shutil.rmtree(borrowed)
    destination.mkdir(parents=True, exist_ok=True)
    folder, kind = git(own, "rev-parse", "--git-common-dir", "--show-object-format").split("\n")
    common = (own / folder).resolve()
    git(destination, "init", "--quiet", "--template=", f"--object-format={kind}")
    (borrowed / "objects/info/alternates").write_bytes(bytes(common / "objects") + b"\n")
    for name in _BORROWED:
        (borrowed / name).parent.mkdir(exist_ok=True)
        if (common / name).is_dir():
            (borrowed / name).symlink_to(common / name)
        elif (common / name).is_file():
            shutil.copyfile(common / name, borrowed / name)
    tags = git(own, "for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags")
    git(destination, "update-ref", "--stdin", stdin=os.fsencode(f"{tags}\n".lstrip()))
    git(destination, "update-ref", "--no-deref", "HEAD", commit)
    git(destination, "read-tree", commit)


def excuse_absent(destination: Path, inside: Path) -> None:
    """Tracked files outside the project's folder are not copied, and must not count as deleted."""
    if inside != destination:
        outside = f":(exclude,literal){inside.relative_to(destination)}"
        listed = git_list(destination, "ls-files", "-z", "-t", "--deleted", "--", outside)
        if absent := "".join(f"{line[2:]}\0" for line in listed if not line.startswith("S")):
            options = ["--skip-worktree", "-z", "--stdin"]
            git(destination, "update-index", *options, stdin=os.fsencode(absent))


class Checkout:
    """`commit` of the repository at `own`, of which `destination` gets what is asked for."""

    def __init__(self, own: Path, commit: str, destination: Path) -> None:
        self._own, self._commit, self._destination = own, commit, destination
        borrow_repository(own, commit, destination)
        # The settings can hold a password, so they go into no file.
        listed = try_git(own, "config", "--local", "-z", "--get-regexp", _SETTINGS).stdout
        pairs = [pair.replace("\n", "=", 1) for pair in os.fsdecode(listed).split("\0")[:-1]]
        self._settings = [word for pair in pairs for word in ("-c", pair)]
        self._entries = {}
        for line in git_list(destination, "ls-files", "-z", "--stage"):
            about, _, name = line.partition("\t")
            self._entries[name] = about.split()[:2]

    def count(self, path: str) -> int:
        return len(self._below(path))

    def write(self, path: str) -> list[str]:
        """Writes the file or folder `path`, and gives the names of its files."""
        names = self._below(path)
        files = [name for name in names if self._entries[name][0] != _SUBMODULE]
        self._write_files(files)
        for name, (mode, commit) in self._entries.items():
            is_within = path.startswith(f"{name}/")
            if mode == _SUBMODULE and (is_within or name in names):
                inner = path.removeprefix(f"{name}/") if is_within else "."
                files += [f"{name}/{each}" for each in self._submodule(name, commit, inner)]
        return files

    def _below(self, path: str) -> list[str]:
        if path == ".":
            return list(self._entries)
        if path in self._entries:
            return [path]
        return [name for name in self._entries if name.startswith(f"{path}/")]

    def _write_files(self, names: Collection[str]) -> None:
        asked = os.fsencode("".join(f"{name}\0" for name in names))
        call = [*self._settings, "checkout-index", "--force", "-z", "--stdin"]
        done = try_git(self._destination, *call, stdin=asked)
        if done.returncode != 0:
            raise InputError(
                f"git cannot check out {self._commit[:7]} ({complaint(done)}). Fetch what it lacks."
            )

    def _submodule(self, name: str, commit: str, path: str) -> list[str]:
        """As in a working tree, one that the user never fetched stays empty."""
        stored = self._own / git(self._own, "rev-parse", "--git-common-dir") / "modules" / name
        if (self._own / name / ".git").exists():
            own = self._own / name
        elif stored.is_dir():
            own = stored
        else:
            return []
        if try_git(own, "cat-file", "-e", commit).returncode != 0:
            raise InputError(f"The submodule {name} lacks {commit[:7]}. Run `git fetch` in it.")
        return Checkout(own, commit, self._destination / name).write(path)
