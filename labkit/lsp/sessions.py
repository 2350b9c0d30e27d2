"""What a session with a server is given, and what it gives back."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from labkit.lsp.playing import Script
from labkit.lsp.protocol import Diagnostic, Location, Workspace
from labkit.lsp.splice_probe import Probe

Purpose = Literal["warm", "refer", "time"]


@dataclass(frozen=True, kw_only=True)
class Launch:
    """How to start a server. `configuration` is HLS's, less the outer key `haskell`."""

    argv: tuple[str, ...]
    environment: Mapping[str, str]
    stderr: Path
    patience_s: float
    quiet_s: float | None = None
    configuration: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class SessionPlan:
    """To `warm` or `refer` is to open the script's last texts at once, on an empty cache."""

    purpose: Purpose
    launch: Launch
    workspace: Workspace
    script: Script
    places: Mapping[str, Location]
    probe: Probe | None
    gc_log: Path | None


class Findings(NamedTuple):
    """What the server holds true of the project. It must not depend on the edits that led there."""

    diagnostics: Sequence[Diagnostic]
    splices: list[str]

    def about(self, opened: Collection[str]) -> list[str]:
        """Warnings of closed files are left out: HLS has none for what it loads from its cache."""
        return [
            f"{each.module}:{each.line}:{each.column}: {each.text}"
            for each in self.diagnostics
            if each.module in opened or each.severity == "error"
        ]


@dataclass(frozen=True, kw_only=True)
class SessionResult:
    """`gc_log` ends with the script, before the findings were asked for."""

    values: Mapping[str, float] = field(default_factory=dict)
    places: Mapping[str, Location] = field(default_factory=dict)
    findings: Findings = field(default_factory=lambda: Findings([], []))
    gc_log: str = ""


def final_texts(script: Script) -> dict[str, bytes]:
    return {path: text for step in script.steps for path, text in step.items()}
