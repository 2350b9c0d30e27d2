"""What a run keeps about a project that scripts edit."""

from collections.abc import Sequence

from labkit.haskell.generator import ProjectShape
from labkit.lsp.edited_project import EditedProject
from labkit.measure.records import Facts


class ProjectFacts(Facts, frozen=True):
    """`shape` is None for the user's own project."""

    shape: ProjectShape | None
    modules: int
    lines: int
    source_bytes: int
    levels: int
    imports: int
    with_splices: int
    below_splices: int


class EditedFile(Facts, frozen=True):
    module: str
    level: int
    has_splices: bool
    dependents: int
    dependents_with_splices: int


def project_facts(project: EditedProject) -> ProjectFacts:
    graph = project.graph
    texts = [project.text(module) for module in graph.order]
    return ProjectFacts(
        shape=project.shape,
        modules=len(texts),
        lines=sum(text.count(b"\n") for text in texts),
        source_bytes=sum(map(len, texts)),
        levels=max(graph.levels.values()) + 1,
        imports=sum(map(len, graph.imports.values())),
        with_splices=len(project.splicing),
        below_splices=len(graph.below(project.splicing)),
    )


def edited_files(project: EditedProject, modules: Sequence[str]) -> list[EditedFile]:
    above = {module: project.graph.above([module]) for module in modules}
    return [
        EditedFile(
            module=module,
            level=project.graph.levels[module] + 1,
            has_splices=module in project.splicing,
            dependents=len(above[module]),
            dependents_with_splices=len(above[module] & project.splicing),
        )
        for module in modules
    ]
