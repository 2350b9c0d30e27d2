"""Which files the benchmarks edit, and how."""

from collections.abc import Sequence

from labkit.haskell.edits import Edit, with_white_space
from labkit.haskell.generator import GeneratedProject, ProjectShape
from labkit.studies.recompilation.engine.trial import Request, Script
from labkit.studies.recompilation.subject import Subject

# Code actions need something to act on: a binding without a signature.
_UNSIGNED_BINDING = b"\nlabkitProbe = 'x'\n"


def bottom_to_top(subject: Subject) -> list[str]:
    return sorted(subject.graph.order, key=lambda module: (subject.graph.levels[module], module))


def deep_file(subject: Subject) -> str:
    """In the lowest tenth, the module that most others depend on.

    The study says that an edit to its deep file rebuilt nearly the whole project.
    """
    modules = bottom_to_top(subject)
    lowest = modules[: max(1, len(modules) // 10)]
    return max(lowest, key=lambda module: len(subject.graph.above([module])))


def files_near(subject: Subject, height: float, count: int, taken: Sequence[str] = ()) -> list[str]:
    """The modules nearest that share of the way up. Those with splices come first, since
    without one no edit would ever ask for bytecode."""
    modules = bottom_to_top(subject)
    distance = {module: abs(place - height * len(modules)) for place, module in enumerate(modules)}
    nearest = sorted(
        (module for module in modules if module not in taken), key=distance.__getitem__
    )
    window = nearest[: max(count, len(modules) // 6)]
    return sorted(window, key=lambda module: module not in subject.splicing)[:count]


def set_1_files(subject: Subject) -> list[str]:
    """Deep, two-thirds of the way up, and near the top."""
    files = [deep_file(subject)]
    for height in (2 / 3, 1):
        files += files_near(subject, height, 1, taken=files)
    return files


def set_2_files(subject: Subject) -> list[str]:
    return files_near(subject, 1, 2)


def white_space_script(
    subject: Subject, files: Sequence[str], request: Request, times: int
) -> Script:
    """As in the study, the first edit comes before the project has loaded."""
    suffix = _UNSIGNED_BINDING if request == "code actions" else b""
    texts = {subject.workspace.paths[module]: subject.text(module) + suffix for module in files}
    steps = [
        {path: with_white_space(text, time) for path, text in texts.items()}
        for time in range(1, times + 1)
    ]
    return Script(request, tuple(files), tuple(steps))


def edited_module(project: GeneratedProject, edit: Edit) -> str:
    """The most used helper, or else the module that splices reach and most others depend on."""
    helpers = [plan.name for plan in project.plans.values() if plan.is_helper]
    if edit is Edit.HELPER:
        return helpers[0]
    reached = sorted(project.graph.below(helpers))
    return max(reached, key=lambda module: len(project.graph.above([module])))


def edit_script(shape: ProjectShape, edit: Edit, times: int) -> Script:
    """The project loads with the module open. Then come the edits, so that they are timed apart."""
    project = GeneratedProject(shape)
    module = edited_module(project, edit)
    steps = [(project.paths[module], project.source(module))]
    steps += [project.edit(module, edit) for _ in range(times)]
    return Script("getDefinition", (module,), tuple({path: text} for path, text in steps))


def first_edit_script(shape: ProjectShape, module: str, edit: Edit) -> Script:
    path, text = GeneratedProject(shape).edit(module, edit)
    return Script("getDefinition", (module,), ({path: text},))
