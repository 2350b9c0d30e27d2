"""`rebuilds` as a search."""

import hashlib
from functools import partial
from pathlib import Path

from labkit.commands.rebuilds.editing import file_change, patch_change
from labkit.commands.rebuilds.facts import METRICS, RebuildsFacts
from labkit.commands.rebuilds.procedure import examine
from labkit.commands.rebuilds.settings import THINGS_TO_TRY, RebuildsSettings
from labkit.errors import InputError
from labkit.files import exclusively, file_sha256, projects_folder
from labkit.haskell.generator import GeneratedProject, ProjectShape
from labkit.haskell.source_text import SUFFIXES
from labkit.measure.plans import Search
from labkit.project.history import commits_by_file, resolve_range
from labkit.project.project import Project, split_options

_EXAMPLE = ProjectShape(modules=8, lines=50, depth=4)
_MOST_ROUNDS = 100
_MOST_MODULES = 20_000


def _example() -> Path:
    folder = projects_folder() / "example"
    folder.mkdir(parents=True, exist_ok=True)
    with exclusively(folder.with_suffix(".lock"), "another labkit to write the example"):
        GeneratedProject(_EXAMPLE).write(folder)
    return folder


def _open(folder: Path, commit: str | None, settings: RebuildsSettings) -> Project:
    flags = split_options(settings.ghc_options)
    project = Project.open(folder, commit, ghc=settings.ghc, flags=flags, command=settings.build)
    modules = project.snapshot.sources(".hs", ".lhs")
    if not modules and project.layout.tool == "ghc":
        raise InputError(f"{folder} holds no Haskell source and no .cabal file.")
    if len(modules) > _MOST_MODULES:
        raise InputError(f"{folder} has over {_MOST_MODULES:,} modules. Name a part of it.")
    return project


def make_plan(settings: RebuildsSettings) -> Search:
    for name in (name for name in settings.tries if name not in THINGS_TO_TRY):
        raise InputError(f"--try does not know {name}. Give one of {', '.join(THINGS_TO_TRY)}.")
    folder, subjects = settings.own_folder or _example(), {}
    if settings.commits:
        if settings.edits or settings.patch or settings.kind != "comment":
            raise InputError("The commits are the edits. Leave out --edit, --kind and --patch.")
        start, *later = resolve_range(folder, settings.commits)
        project, subjects = _open(folder, start.hash, settings), dict(later)
    else:
        project = _open(folder, None, settings)
    changes = [file_change(project, name, settings.kind) for name in settings.edits]
    changes = list({change.name: change for change in changes}.values())
    inputs = {"the project": project.digest}
    if subjects:
        inputs["the commits"] = hashlib.sha256(" ".join(subjects).encode()).hexdigest()
    if settings.patch:
        changes.append(patch_change(project, settings.patch))
        inputs["the patch"] = file_sha256(Path(settings.patch).expanduser())
    edited = commits_by_file(project.folder)
    sources = project.snapshot.sources(*SUFFIXES)
    return Search(
        choose=partial(examine, project, changes, list(subjects), settings),
        metrics=METRICS,
        rounds=_MOST_ROUNDS,
        warmups=0,
        inputs=inputs,
        toolchains={project.ghc.label: project.ghc.build},
        facts=RebuildsFacts(
            ghc=project.ghc.version,
            commits={name: edited[name] for name in sources if edited[name]},
            subjects=subjects,
        ),
    )
