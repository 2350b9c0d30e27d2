"""Which files the benchmarks edit, and how."""

from collections.abc import Sequence

from labkit.haskell.edits import Edit, with_white_space
from labkit.haskell.generator import GeneratedProject, ProjectShape
from labkit.haskell.heights import deep_middle_and_top, modules_near
from labkit.lsp.edited_project import EditedProject
from labkit.lsp.playing import Request, Script

MAIN_EDITS = (
    Edit.UNREACHED_BODY,
    Edit.HELPER,
    Edit.COMMENT,
    Edit.BODY,
    Edit.SIGNATURE,
    Edit.EXPORT,
    Edit.INSTANCE,
)

# Code actions need something to act on: a binding without a signature.
_UNSIGNED_BINDING = b"\nlabkitProbe = 'x'\n"


def set_1_files(project: EditedProject) -> list[str]:
    return deep_middle_and_top(project.graph, project.splicing)


def set_2_files(project: EditedProject) -> list[str]:
    return modules_near(project.graph, project.splicing, 1, 2)


def white_space_script(
    project: EditedProject, files: Sequence[str], request: Request, times: int
) -> Script:
    """As in the study, the first edit comes before the project has loaded."""
    suffix = _UNSIGNED_BINDING if request == "code actions" else b""
    texts = {project.workspace.paths[module]: project.text(module) + suffix for module in files}
    steps = [
        {path: with_white_space(text, time) for path, text in texts.items()}
        for time in range(1, times + 1)
    ]
    return Script(request, tuple(files), tuple(steps))


def edited_module(project: GeneratedProject, edit: Edit) -> str:
    """The most used helper, or else the module that splices reach and most others depend on."""
    if edit is Edit.HELPER:
        return project.helpers[0]
    reached = sorted(project.graph.below(project.helpers))
    return max(reached, key=lambda module: len(project.graph.above([module])))


def edit_script(shape: ProjectShape, edit: Edit, times: int, module: str = "") -> Script:
    """The project loads with the module open. Then come the edits, so that they are timed apart."""
    project = GeneratedProject(shape)
    module = module or edited_module(project, edit)
    steps = [(project.paths[module], project.source(module))]
    steps += [project.edit(module, edit) for _ in range(times)]
    return Script("getDefinition", (module,), tuple({path: text} for path, text in steps))


def first_edit_script(shape: ProjectShape, module: str, edit: Edit) -> Script:
    path, text = GeneratedProject(shape).edit(module, edit)
    return Script("getDefinition", (module,), ({path: text},))
