"""A project made ready for the engine: a private copy of its sources, and its warm caches."""

import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from labkit.errors import InputError
from labkit.files import exclusively, file_sha256, folder_sha256, projects_folder, write_atomically
from labkit.haskell.generator import GeneratedProject, ProjectShape
from labkit.lsp.edited_project import EditedProject
from labkit.lsp.protocol import Workspace
from labkit.project.mirror import Mirror
from labkit.project.project import Project
from labkit.studies.recompilation.engine.cache import digest
from labkit.studies.recompilation.engine.editor import Engine
from labkit.studies.recompilation.engine.own_project import survey
from labkit.studies.recompilation.engine.strategies import Strategy
from labkit.studies.recompilation.engine.worker_process import WorkerProgram
from labkit.units import counted


@dataclass(frozen=True, kw_only=True)
class Subject(EditedProject):
    program: WorkerProgram
    _verified: set[str] = field(default_factory=set)

    def warm_cache(self, strategy: Strategy, module_time_limit_s: float) -> Path:
        """The cache after one whole build. An interrupted build goes on from its files."""
        folder = self.root.with_name(strategy.cache_kind)
        if strategy.cache_kind not in self._verified:
            with exclusively(folder.with_suffix(".lock"), "another labkit to warm a cache"):
                seal = folder.with_suffix(".sealed")
                if not seal.exists() or seal.read_text() != folder_sha256(folder):
                    self._build(strategy, folder, module_time_limit_s)
                    write_atomically(seal, folder_sha256(folder))
            self._verified.add(strategy.cache_kind)
        return folder

    def _build(self, strategy: Strategy, folder: Path, module_time_limit_s: float) -> None:
        size = counted(len(self.workspace.paths), "module")
        print(f"Warming the cache of {strategy.name} for {size}", file=sys.stderr)
        with Engine(self.program, self.workspace, strategy, folder, module_time_limit_s) as editor:
            for error in (each for each in editor.diagnostics() if each.severity == "error"):
                raise InputError(
                    f"{self.workspace.paths[error.module]}, line {error.line}: {error.text[:300]} "
                    "Mend it, or give the extensions that the project needs in ghc_flags."
                )


def engine_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return digest(repr([file_sha256(path) for path in sources]).encode())


def generated_subject(program: WorkerProgram, shape: ProjectShape) -> Subject:
    project = GeneratedProject(shape)
    sources = project.digest()
    workspace = Workspace(_private_copy(program, sources, project.write), project.paths)
    return Subject(
        program=program,
        workspace=workspace,
        root=workspace.folder,
        graph=project.graph,
        splicing=project.splicing,
        digest=sources,
        shape=shape,
    )


def own_subject(program: WorkerProgram, folder: Path, flags: Sequence[str]) -> Subject:
    snapshot = Project.open(folder, flags=flags).snapshot
    sources = digest(repr((snapshot.digest, list(flags))).encode())
    root = _private_copy(program, f"{sources} {snapshot.folder}", snapshot.copy_to)
    copy = Mirror(root).path(snapshot.folder)
    workspace, graph, splicing = survey(program, snapshot, copy, flags)
    return Subject(
        program=program,
        workspace=workspace,
        root=root,
        graph=graph,
        splicing=splicing,
        digest=sources,
    )


def _private_copy(program: WorkerProgram, sources: str, write: Callable[[Path], object]) -> Path:
    key = digest(f"{program.identity} {engine_digest()} {sources}".encode())[:16]
    home = projects_folder() / key
    home.mkdir(parents=True, exist_ok=True)
    with exclusively(home / "src.lock", "another labkit to copy the project"):
        if not (home / "src").exists():
            shutil.rmtree(home / "draft", ignore_errors=True)
            (home / "draft").mkdir()
            write(home / "draft")
            (home / "draft").rename(home / "src")
    return home / "src"
