"""A project whose modules a script can edit."""

from dataclasses import dataclass
from pathlib import Path

from labkit.haskell.generator import ProjectShape
from labkit.haskell.module_graph import ModuleGraph
from labkit.lsp.protocol import Workspace


@dataclass(frozen=True, kw_only=True)
class EditedProject:
    """`digest` identifies the sources. `shape` is None for the user's own project.

    `root` holds the workspace's folder, and any packages beside that.
    """

    workspace: Workspace
    root: Path
    graph: ModuleGraph
    splicing: set[str]
    digest: str
    shape: ProjectShape | None = None

    def text(self, module: str) -> bytes:
        return (self.workspace.folder / self.workspace.paths[module]).read_bytes()
