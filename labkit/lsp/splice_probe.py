"""A module that makes a server tell what the generated project's splices gave.

The protocol has no request for that, but a splice can report other modules' values as warnings.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from labkit.haskell.generator import GeneratedProject
from labkit.lsp.edited_project import EditedProject

PROBE_MARK = "labkit probe: "


class Probe(NamedTuple):
    """`text` replaces the buffer at `path`, and reports a line for each of the modules `asked`."""

    path: str
    text: bytes
    asked: Sequence[str]


def splice_probe(
    project: EditedProject, edited: Collection[str], ever_opened: Collection[str]
) -> Probe | None:
    """It borrows a module that nothing imports: a new file would make HLS load the project anew.

    None for the user's own project, whose splices' results have no known names.
    """
    if project.shape is None:
        return None
    unimported = (module for module in project.graph.order if not project.graph.above([module]))
    host = min(unimported, key=lambda module: (module in ever_opened, module in project.splicing))
    # The code of any other module is not kept: asking for it would run its splices afresh.
    splicing = project.splicing - {host}
    users = sorted(splicing & {*edited, *project.graph.below(splicing)})
    if not users:
        return None
    plans = GeneratedProject(project.shape).plans
    reports = []
    for module in users:
        names = ["spliced", "fieldNames", *(["embedded"] if plans[module].dependent_file else [])]
        values = ", ".join(f"{module}.{name}" for name in names)
        reports.append(f'"{PROBE_MARK}{module} " ++ show ({values})')
    lines = [
        "{-# LANGUAGE TemplateHaskell #-}",
        f"module {host} () where",
        "import qualified Language.Haskell.TH as TH",
        *(f"import qualified {module}" for module in users),
        f"TH.reportWarning (unlines [{', '.join(reports)}]) >> pure []",
    ]
    return Probe(project.workspace.paths[host], "\n".join([*lines, ""]).encode(), users)
