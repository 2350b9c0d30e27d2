"""Which of a project's files make up the profiled program, and can be patched."""

import os
import re
from collections.abc import Collection, Iterable

from labkit.commands.profile.fixing.modules import Module
from labkit.commands.profile.fixing.program import Program
from labkit.haskell.source_text import module_of
from labkit.project.project import Project

_NEW_LANGUAGE, _OLD_LANGUAGE = re.compile(rb"GHC202\d"), re.compile(rb"Haskell(98|2010)")
_OF_TESTS = re.compile(r"(^|/)(tests?|bench\w*)/|Setup\.l?hs$")


def file_among(named: str, files: Collection[str]) -> str | None:
    """GHC names a file from the folder of its package, and Stack from the root."""
    named = os.path.normpath(named)
    if named in files:
        return named
    if os.path.isabs(named):
        return max((each for each in files if named.endswith(f"/{each}")), key=len, default=None)
    found = [each for each in files if each.endswith(f"/{named}")]
    return found[0] if len(found) == 1 else None


def program_of(project: Project, named: Iterable[str]) -> Program:
    """The `named` files, the main module, and all that they import."""
    snapshot = project.snapshot
    # `git apply` goes through no link.
    files = [
        each
        for each in snapshot.sources(".hs", ".lhs")
        if not snapshot.files[each].source.is_symlink()
    ]
    names = {file: module_of(file, snapshot.read(file)) for file in files}
    pending = list(
        filter(None, (file_among(each, files) for each in [*named, snapshot.main or ""]))
    )
    if not any(names[file] == "Main" for file in pending):
        pending += [file for file in files if names[file] == "Main" and not _OF_TESTS.search(file)]
    has_bangs, modules = _has_bangs(project), dict[str, Module]()
    while pending:
        if (file := pending.pop()) not in modules:
            modules[file] = Module(file, snapshot.read(file), has_bangs=has_bangs)
            imported = {each.module for each in modules[file].imports}
            pending += [each for each in files if names[each] in imported]
    return Program([modules[file] for file in sorted(modules)], project.ghc.version_numbers)


def _has_bangs(project: Project) -> bool:
    """Only where that is sure, since a needless pragma does no harm."""
    snapshot = project.snapshot
    texts = [os.fsencode(" ".join(project.flags)), *map(snapshot.read, snapshot.descriptions)]
    if any(map(_OLD_LANGUAGE.search, texts)):
        return False
    return project.layout.tool == "ghc" or any(map(_NEW_LANGUAGE.search, texts))
