"""What a run keeps about its servers and its project."""

from labkit.lsp.facts import EditedFile, ProjectFacts
from labkit.measure.records import Facts

COLD_START = "cold start"
WARM_START = "warm start, first edit near the top"


class ServerFacts(Facts, frozen=True):
    """`version` and `compiler` are what the server says of itself; `commit` is the user's word."""

    label: str
    command: str
    added_flags: list[str]
    version: str | None
    commit: str | None
    compiler: str | None


class IdeFacts(Facts, frozen=True):
    """`edited` has the modules of each benchmark. All is empty if no server was named."""

    servers: list[ServerFacts] = []  # noqa: RUF012 (pydantic copies defaults)
    project: ProjectFacts | None = None
    cradle: str = ""
    kind: str = "white space"
    files: list[EditedFile] = []  # noqa: RUF012
    edited: dict[str, list[str]] = {}  # noqa: RUF012
