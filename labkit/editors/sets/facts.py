"""What a run of either set keeps about its projects."""

from collections.abc import Sequence

from labkit.editors.edited_project import EditedProject
from labkit.haskell.generator import ProjectShape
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


class SetFacts(Facts, frozen=True):
    """The study's set runs on `project`, all else on `small_project`, whose `imports` are drawn."""

    project: ProjectFacts
    small_project: ProjectFacts
    files: list[EditedFile]
    repetitions: int
    imports: dict[str, list[str]] = {}  # noqa: RUF012 (pydantic copies defaults)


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
