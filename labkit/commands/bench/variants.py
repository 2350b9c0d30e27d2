"""Every combination of the revisions, compilers and options that were asked for."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import product
from pathlib import Path

from labkit.commands.bench.facts import WORKING_TREE_NAME, Candidate, History
from labkit.commands.bench.settings import BenchSettings
from labkit.errors import InputError
from labkit.files import hide_home
from labkit.measure.settings import secrets_of
from labkit.project.choosing import usable_ghc
from labkit.project.history import resolve_commit, resolve_range
from labkit.project.project import Project
from labkit.toolchains.ghc import Ghc, check_ghc_choice

WORKING_TREE = "."
MOST_COMBINATIONS = 100

# A revision's name, its commit unless it is the working tree, and that commit's subject.
_Revision = tuple[str, str | None, str]


def candidates_of(
    settings: BenchSettings, project: Project
) -> tuple[list[Candidate], list[History], Mapping[str, Ghc]]:
    """The first candidate is the baseline. The compilers are by their labels."""
    asked = settings.rev or [WORKING_TREE]
    flags = settings.ghc_options or ([""] if settings.project else ["-O0", "-O1"])
    if len(asked) * len(flags) * max(len(settings.ghc), 1) > MOST_COMBINATIONS:
        raise InputError(f"That makes over {MOST_COMBINATIONS} variants. Give fewer.")
    revisions = [(text, _revisions(project.folder, text)) for text in asked]
    compilers = _compilers(settings, project)
    candidates, histories, seen = [], [], Counter[str]()
    for (text, found), ghc, options in product(revisions, compilers, flags):
        setup = [ghc.label] if len(compilers) > 1 else []
        if len(flags) > 1:
            setup.append(options.strip() or "no options")
        names = []
        for revision, commit, subject in found:
            is_named = len(asked) > 1 or len(found) > 1 or not setup
            name = hide_home(", ".join([revision, *setup] if is_named else setup))
            name = secrets_of(settings).mask(name)  # as the run will have it
            seen[name] += 1  # a variant against itself is a fair test of the machine
            names.append(name if seen[name] == 1 else f"{name} (#{seen[name]})")
            candidates.append(
                Candidate(
                    name=names[-1], commit=commit, subject=subject, ghc=ghc.label, options=options
                )
            )
        if len(found) > 1:
            histories.append(History(title=", ".join([_shortened(text), *setup]), names=names))
    return candidates, histories, {ghc.label: ghc for ghc in compilers}


def _revisions(folder: Path, text: str) -> list[_Revision]:
    if text == WORKING_TREE:
        return [(WORKING_TREE_NAME, None, "")]
    if ".." in text:
        return [(each.hash[:7], each.hash, each.subject) for each in resolve_range(folder, text)]
    commit = resolve_commit(folder, text)
    return [(_shortened(text), commit.hash, commit.subject)]


def _shortened(revisions: str) -> str:
    return re.sub(r"\b([0-9a-f]{7})[0-9a-f]{33,57}\b", r"\1", revisions)


def _compilers(settings: BenchSettings, project: Project) -> list[Ghc]:
    if settings.ghc:
        return list(map(usable_ghc, list(map(check_ghc_choice, settings.ghc))))
    return [project.ghc]
