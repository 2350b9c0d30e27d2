"""What a run of either set keeps about its projects."""

from labkit.lsp.facts import EditedFile, ProjectFacts
from labkit.measure.records import Facts


class SetFacts(Facts, frozen=True):
    """The study's set runs on `project`, all else on `small_project`, whose `imports` are drawn."""

    project: ProjectFacts
    small_project: ProjectFacts
    files: list[EditedFile]
    repetitions: int
    imports: dict[str, list[str]] = {}  # noqa: RUF012 (pydantic copies defaults)
