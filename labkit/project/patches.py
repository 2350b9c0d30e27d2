"""A unified diff, applied as `git apply` does."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from labkit.errors import InputError
from labkit.project.git import complaint, try_git

_DEEPEST_PREFIX = 8
# Inside a repository, git would take paths from its top, and skip those outside the folder.
_APPLY = (f"--git-dir={os.devnull}", "apply", "--ignore-whitespace", "--whitespace=nowarn")


@dataclass(frozen=True)
class Patch:
    """`files` are those that it changes, once `prefix` folders are taken from its paths."""

    content: bytes
    prefix: int
    files: list[str]

    @classmethod
    def fitted(cls, content: bytes, name: str, folder: Path) -> "Patch":
        """Changes nothing in `folder`."""
        complaints = []
        # A patch made at the top of a repository has more folders in front than one made here.
        for prefix in (1, 0, *range(2, _DEEPEST_PREFIX)):
            options = [f"-p{prefix}", "--check", "--numstat", "-z", "-"]
            checked = try_git(folder, *_APPLY, *options, stdin=content)
            files = re.findall(r"\t([^\t\0]+)\0", os.fsdecode(checked.stdout))
            if checked.returncode == 0 and files:
                return cls(content, prefix, files)
            complaints.append(complaint(checked) or "it is empty")
        cause = min(complaints, key=lambda line: "No such file" in line)
        raise InputError(
            f"{name} does not apply to {folder} ({cause}). "
            "Give a unified diff of a change that the project does not have yet."
        )

    def apply(self, copy: Path) -> None:
        try_git(copy, *_APPLY, f"-p{self.prefix}", "-", stdin=self.content).check_returncode()
