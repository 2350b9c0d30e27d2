"""Build a project with the sampler, and read its samples against the project's own source."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from labkit.haskell.info_tables import (
    InfoTable,
    describe,
    info_table_flags,
    info_table_link_flags,
)
from labkit.haskell.sampler.linking import sampler_flags, sampler_link_flags
from labkit.haskell.sampler.naming import Namer
from labkit.haskell.sampler.own_code import OwnCode
from labkit.measure.experiment import Harness
from labkit.measure.process import TrialError
from labkit.project.programs import Build, Wanted
from labkit.project.project import Project
from labkit.project.snapshot import Snapshot
from labkit.toolchains.ghc import Ghc


def sampled_build(
    project: Project, wanted: Wanted, destination: Path, harness: Harness, *, use_cache: bool = True
) -> Build:
    ghc = project.ghc
    flags, link_flags = sampler_flags(ghc), sampler_link_flags(ghc)
    if _has_info_table_map(ghc):
        flags, link_flags = info_table_flags() + flags, info_table_link_flags(ghc) + link_flags
    return project.build(
        wanted, destination, harness, flags=flags, link_flags=link_flags, use_cache=use_cache
    )


def own_code_of(project: Project | None) -> OwnCode:
    """A built program has no project. Its own files are those that are still there."""
    return OwnCode(partial(_in_snapshot, project.snapshot) if project else _on_disk)


def namer_for(project: Project | None, environment: Mapping[str, str], harness: Harness) -> Namer:
    """`environment` is what the project's programs need to start."""

    def ask(program: Path, pointers: set[int]) -> Mapping[int, InfoTable]:
        try:
            return describe(program, pointers, environment, harness)
        except TrialError:  # the table of lines still places all of the code
            return {}

    can_ask = project and _has_info_table_map(project.ghc)
    return Namer(own_code_of(project), ask if can_ask else None)


def _has_info_table_map(ghc: Ghc) -> bool:
    return ghc.version_numbers >= (9, 2)


def _in_snapshot(snapshot: Snapshot, path: str) -> tuple[str, Path] | None:
    """It was compiled in a mirror, where each file has its own path below some root."""
    if path in snapshot.files:
        names = [path]
    elif os.path.isabs(path):
        alike = (name for name in snapshot.files if name.endswith(os.path.basename(path)))
        names = [name for name in alike if path.endswith(str(snapshot.own_path(name)))]
    else:  # from the folder of a package
        names = [name for name in snapshot.files if name.endswith(f"/{path}")]
    return (names[0], snapshot.files[names[0]].source) if len(names) == 1 else None


def _on_disk(path: str) -> tuple[str, Path] | None:
    if not os.access(path, os.R_OK) or not os.path.isfile(path):
        return None
    return path.removeprefix(f"{Path.cwd()}/"), Path(path)
