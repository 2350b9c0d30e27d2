"""The names by which CMD can start a variant's programs."""

import os
from collections.abc import Mapping
from pathlib import Path

_SOURCE_FOLDERS = ("src", "app", "lib", "exe")


def with_their_names(
    programs: Mapping[str, Path], project_name: str, first_word: str
) -> dict[str, Path]:
    """`Sort.hs` is `Sort` and `sort`. A `Main.hs` also takes the name of its folder.

    A name of the system's, such as `sort`, is only taken if CMD starts with it: scripts need those.
    """
    named, further = {}, {}
    for key, program in reversed(list(programs.items())):  # the first of two keeps a name
        source = Path(key)
        named[program.name] = program
        if source.suffix not in (".hs", ".lhs"):
            continue
        further[source.stem.lower()] = program
        if source.stem.lower() == "main":
            folder = source.parent.name
            further[folder or project_name] = program
            if folder in _SOURCE_FOLDERS:
                further[source.parent.parent.name or project_name] = program
    system = os.defpath.split(os.pathsep)
    for name, program in further.items():
        if name == first_word or not any(Path(folder, name).exists() for folder in system):
            named.setdefault(name, program)
    return named
