"""One trial of one server, as the runner sees it."""

import os
import pickle
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from labkit.formats.gc_log import ROW_MARK, read_gc_log
from labkit.haskell.rts import heap_series
from labkit.lsp.edited_project import EditedProject
from labkit.lsp.metrics import PUBLISHED_METRICS
from labkit.lsp.playing import Script
from labkit.lsp.protocol import Location
from labkit.lsp.servers import Server
from labkit.lsp.sessions import (
    Findings,
    Launch,
    Purpose,
    SessionPlan,
    SessionResult,
    final_texts,
)
from labkit.lsp.splice_probe import splice_probe
from labkit.measure.experiment import Harness, Observation
from labkit.measure.metrics import Metric
from labkit.measure.process import TrialError, both_ends_of
from labkit.project.compiler_tools import build_environment, write_compiler_tools
from labkit.scratch import Scratch
from labkit.toolchains.ghc import Ghc

METRICS = PUBLISHED_METRICS | {
    # Not exact, as the engine's are: each edit cancels whatever work is in flight.
    "GHC rebuilds": Metric("count"),
    "rebuilds per edit": Metric("count"),
    "time per edit": Metric("s"),
    "residency samples": Metric("count"),
    "splice modules checked": Metric("count", exact=True),
    "total cpu": Metric("s"),
    "peak RSS": Metric("bytes"),
}

_HEAP_ROWS_KEPT = 300
_LONGEST_QUOTE = 200


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """What all servers share. `opened` are the modules that any script edits."""

    project: EditedProject
    opened: Sequence[str]
    ghc: Ghc | None
    configuration: Mapping[str, object]
    patience_s: float
    quiet_s: float | None


class Stage:
    """One server's own copy of the project, its own cache, and what it says on an empty one.

    Every session runs at the same path with the same time stamps, on which HLS's cache depends.
    """

    def __init__(self, server: Server, conditions: Conditions) -> None:
        self._server, self._conditions = server, conditions
        self._scratch = Scratch()
        self._places: Mapping[str, Location] = {}
        self._warming_failure: TrialError | None = None
        self._references: dict[object, Findings] = {}

    def measure(self, script: Script, harness: Harness, *, is_cold: bool) -> Observation:
        self._warm(harness)
        expected = self._reference(script, harness)
        result = self._session("time", script, harness, start="cold" if is_cold else "warm")
        _require_same("diagnostic", result.findings.diagnostics, expected.diagnostics)
        _require_same("splice result", result.findings.splices, expected.splices)
        values, series = dict(result.values), {}
        if expected.splices:
            values["splice modules checked"] = len(expected.splices)
        if ROW_MARK in result.gc_log:
            log = result.gc_log.partition("\n")[2]  # the command line holds this machine's paths
            (harness.raw / "gc.log").write_text(log, "utf-8")
            values |= _heap_values(log)
            if harness.round == 1:
                series["heap"] = heap_series(log, _HEAP_ROWS_KEPT)
        return Observation(values, series=series)

    @cached_property
    def _home(self) -> Path:
        home = self._scratch.path
        shutil.copytree(self._conditions.project.root, home / "cold/project", symlinks=True)
        (home / "cold/cache").mkdir()
        # Cabal's index of packages moves with the same variable as the server's cache.
        packages = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cabal")
        if packages.is_dir():
            (home / "cold/cache/cabal").symlink_to(packages)
        if ghc := self._conditions.ghc:
            write_compiler_tools(ghc, home / "tools")
        return home

    def _warm(self, harness: Harness) -> None:
        if self._warming_failure:
            raise self._warming_failure
        if self._places:
            return
        project, modules = self._conditions.project, tuple(self._conditions.opened)
        texts = {project.workspace.paths[module]: project.text(module) for module in modules}
        try:
            result = self._session(
                "warm", Script("hover", modules, (texts,)), harness, start="cold"
            )
        except TrialError as failure:
            self._warming_failure = failure
            raise
        (self._home / "work").rename(self._home / "warm")
        self._places = result.places

    def _reference(self, script: Script, harness: Harness) -> Findings:
        key = tuple(sorted(final_texts(script).items()))
        if key not in self._references:
            self._references[key] = self._session("refer", script, harness, start="cold").findings
        return self._references[key]

    def _session(
        self, purpose: Purpose, script: Script, harness: Harness, *, start: str
    ) -> SessionResult:
        home, project = self._home, self._conditions.project
        work = home / "work"
        shutil.rmtree(work, ignore_errors=True)
        shutil.copytree(home / start, work, symlinks=True)
        inside = project.workspace.folder.relative_to(project.root)
        gc_log = home / "gc.log" if self._server.compiler else None
        plan = SessionPlan(
            purpose=purpose,
            launch=self._launch(work / "cache", gc_log),
            workspace=replace(project.workspace, folder=work / "project" / inside),
            script=script,
            places=self._places,
            probe=splice_probe(project, script.modules),
            gc_log=gc_log,
        )
        (home / "plan").write_bytes(pickle.dumps(plan))
        harness.run(
            [sys.executable, "-m", "labkit.lsp.trial", "plan", "result"],
            cwd=home,
            env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])},
        )
        result: SessionResult | str = pickle.loads((home / "result").read_bytes())
        if isinstance(result, str):
            said = both_ends_of(plan.launch.stderr)
            own = f"{plan.workspace.folder}/"
            raise TrialError(*(text.replace(own, "") for text in (result, said)))
        return result

    def _launch(self, cache: Path, gc_log: Path | None) -> Launch:
        given = self._conditions
        if given.ghc:
            environment = build_environment(given.ghc, self._home / "tools")
        else:
            environment = build_environment()
        environment.pop("HIE_BIOS_CACHE_DIR", None)
        # On the command line, since GHCRTS would reach the server's `ghc` children too.
        logging = ("+RTS", f"-S{gc_log}", "-RTS") if gc_log else ()
        return Launch(
            argv=(*self._server.argv, *logging),
            environment=environment | {"XDG_CACHE_HOME": str(cache)},
            stderr=self._home / "stderr",
            patience_s=given.patience_s,
            quiet_s=given.quiet_s,
            configuration=given.configuration,
        )


def _require_same(kind: str, found: Sequence[str], expected: Sequence[str]) -> None:
    def quoted(texts: set[str]) -> str:
        return repr(" ".join(min(texts).split())[:_LONGEST_QUOTE]) if texts else "none"

    extra, lacking = set(found) - set(expected), set(expected) - set(found)
    if extra or lacking:
        raise TrialError(
            f"a stale {kind}: after the edits it has {quoted(extra)}, "
            f"where a start on an empty cache has {quoted(lacking)}"
        )


def _heap_values(log: str) -> dict[str, float]:
    collections = read_gc_log(log)
    majors = collections[collections["major"]]
    values = {
        "bytes allocated": float(collections["allocated_bytes"].sum()),
        "residency samples": float(len(majors)),
    }
    if len(majors):
        values["max residency"] = float(majors["live_bytes"].max())
    return values
