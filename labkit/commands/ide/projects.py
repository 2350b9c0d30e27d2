"""The project that the servers open: a copy of the user's, or the generated one."""

import os
import re
from pathlib import Path

from labkit.errors import InputError
from labkit.haskell.generator import GeneratedProject, ProjectShape
from labkit.haskell.module_graph import ModuleGraph
from labkit.haskell.source_text import code_of, module_of
from labkit.lsp.edited_project import EditedProject
from labkit.lsp.protocol import Workspace
from labkit.project.mentions import imports_of
from labkit.project.project import Project

_SPLICING = re.compile(rb"\bTemplateHaskell\b|\bQuasiQuotes\b|\$\(")


def generated_project(shape: ProjectShape, copy: Path) -> EditedProject:
    generated = GeneratedProject(shape)
    generated.write(copy)
    return EditedProject(
        workspace=Workspace(copy, generated.paths),
        root=copy,
        graph=generated.graph,
        splicing=generated.splicing,
        digest=generated.digest(),
        shape=shape,
    )


def own_project(project: Project, root: Path) -> EditedProject:
    """Imports are read from the text alone. They only serve to choose the files to edit."""
    snapshot = project.snapshot
    paths: dict[str, str] = {}
    imports, splicing = {}, set()
    for path in (name for name in snapshot.sources(".hs") if Path(name).name != "Setup.hs"):
        text = snapshot.read(path)
        module = module_of(path, text)
        if module == "Main" or module in paths:
            module = path
        paths[module] = path
        imports[module] = imports_of(code_of(path, text))
        if _SPLICING.search(text):
            splicing.add(module)
    if not paths:
        raise InputError(f"{project.path} has no .hs file. Name the folder of a Haskell project.")
    return EditedProject(
        workspace=Workspace(snapshot.copy_to(root, with_lent=True), paths),
        root=root,
        graph=ModuleGraph(imports),
        splicing=splicing,
        digest=project.digest,
    )


def modules_named(project: EditedProject, folder: Path | None, files: list[str]) -> list[str]:
    """Each file is relative to the project, or to the current folder."""
    modules = {path: module for module, path in project.workspace.paths.items()}
    chosen = []
    for file in files:
        readings = [os.path.normpath(file)]
        if folder:
            readings.append(os.path.relpath(os.path.expanduser(file), folder))
        if not (found := [modules[path] for path in readings if path in modules]):
            raise InputError(
                f"{file} is not a .hs file of the project. Name one such as {min(modules)}."
            )
        chosen.append(found[0])
    return list(dict.fromkeys(chosen))


def require_utf_8(project: EditedProject, modules: list[str]) -> None:
    for module in modules:
        try:
            project.text(module).decode()
        except UnicodeDecodeError:
            raise InputError(
                f"{project.workspace.paths[module]} is not UTF-8, so no editor could send it. "
                "Convert it, or choose other files with --edit."
            ) from None
