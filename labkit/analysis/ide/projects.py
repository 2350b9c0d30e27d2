"""The project that the servers open: a copy of the user's, or the generated one, with a cradle."""

import os
import re
from pathlib import Path

import yaml

from labkit.editors.project import Project
from labkit.editors.protocol import Workspace
from labkit.errors import InputError
from labkit.files import folder_sha256
from labkit.haskell.generator import GeneratedProject, ProjectShape
from labkit.haskell.module_graph import ModuleGraph
from labkit.haskell.project_copy import copy_project, project_files
from labkit.haskell.source_text import code_of, headers

CRADLE = "hie.yaml"

_IMPORT = re.compile(rb'^\s*import\s+(?:safe\s+)?(?:qualified\s+)?(?:"[^"]*"\s*)?([\w.\']+)', re.M)
_SPLICING = re.compile(rb"\bTemplateHaskell\b|\bQuasiQuotes\b|\$\(")
_OF_A_BUILD_TOOL = re.compile(r"cabal\.project|stack\.yaml|package\.yaml|[^/]+\.cabal")


def generated_project(shape: ProjectShape, copy: Path) -> Project:
    generated = GeneratedProject(shape)
    generated.write(copy)
    return Project(
        workspace=Workspace(copy, generated.paths),
        graph=generated.graph,
        splicing=generated.splicing,
        digest=generated.digest(),
        shape=shape,
    )


def own_project(folder: Path, copy: Path) -> Project:
    """Imports are read from the text alone. They only serve to choose the files to edit."""
    copy_project(folder, copy)
    paths: dict[str, str] = {}
    imports, splicing = {}, set()
    for path in project_files(copy):
        if not path.endswith(".hs") or Path(path).name == "Setup.hs":
            continue
        text = (copy / path).read_bytes()
        module = next((header.module for header in headers(path, text)), "Main")
        if module == "Main" or module in paths:
            module = path
        paths[module] = path
        imports[module] = [os.fsdecode(name) for name in _IMPORT.findall(code_of(path, text))]
        if _SPLICING.search(text):
            splicing.add(module)
    if not paths:
        raise InputError(f"{folder} has no .hs file. Name the folder of a Haskell project.")
    return Project(
        workspace=Workspace(copy, paths),
        graph=ModuleGraph(imports),
        splicing=splicing,
        digest=folder_sha256(copy),
    )


def provide_cradle(project: Project, ghc_options: list[str]) -> str:
    """Writes a direct cradle where the project has no other. Says which the servers will use."""
    copy, paths = project.workspace.folder, project.workspace.paths
    names = [path.name for path in copy.iterdir()]
    if CRADLE in names or any(map(_OF_A_BUILD_TOOL.fullmatch, names)):
        if ghc_options:
            raise InputError("The project has its own flags for GHC. Drop --ghc-options.")
        return f"its own {CRADLE}" if CRADLE in names else "its Cabal or Stack files"
    roots, targets = {"."}, []
    for module, path in paths.items():
        expected = f"/{module.replace('.', '/')}.hs"
        if f"./{path}".endswith(expected):
            roots.add(f"./{path}".removesuffix(expected))
            targets.append(module)
        else:
            targets.append(f"./{path}")
    # The first check of the whole project covers only the modules that are listed.
    arguments = [*ghc_options, *(f"-i{root}" for root in sorted(roots)), *targets]
    cradle = {"cradle": {"direct": {"arguments": arguments}}}
    (copy / CRADLE).write_text(yaml.safe_dump(cradle), "utf-8")
    return "a direct cradle that lists every module"


def modules_named(project: Project, folder: Path | None, files: list[str]) -> list[str]:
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


def require_utf_8(project: Project, modules: list[str]) -> None:
    for module in modules:
        try:
            project.text(module).decode()
        except UnicodeDecodeError:
            raise InputError(
                f"{project.workspace.paths[module]} is not UTF-8, so no editor could send it. "
                "Convert it, or choose other files with --edit."
            ) from None
