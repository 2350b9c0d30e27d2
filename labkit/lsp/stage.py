"""Where one server's sessions run, and what they leave for the next one."""

import os
import pickle
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from labkit.files import projects_folder, repr_sha256, write_atomically
from labkit.lsp.edited_project import EditedProject
from labkit.lsp.playing import Script
from labkit.lsp.protocol import Location
from labkit.lsp.servers import Server
from labkit.lsp.sessions import Launch, Purpose, SessionPlan, SessionResult
from labkit.lsp.splice_probe import Probe, splice_probe
from labkit.measure.experiment import Harness
from labkit.measure.process import TrialError, both_ends_of
from labkit.project.compiler_tools import build_environment, write_compiler_tools
from labkit.scratch import Scratch
from labkit.toolchains.ghc import Ghc


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """What all servers share. `opened` are the modules that any script edits.

    A project that `is_private` holds ignored files, which must not stay in labkit's cache.
    """

    project: EditedProject
    is_private: bool
    opened: Sequence[str]
    ghc: Ghc | None
    configuration: Mapping[str, object]
    patience_s: float
    quiet_s: float | None


class Stage:
    """One server's own copy of the project, its own cache, and what it says on an empty one.

    Every session runs at the same path with the same time stamps, on which HLS's cache depends.
    Cold starts are dear, so an interrupted run finds all this again by `identity`.
    """

    def __init__(self, server: Server, conditions: Conditions, identity: object) -> None:
        self._server, self._conditions, self._identity = server, conditions, identity
        self._scratch = Scratch() if conditions.is_private else None
        self._home: Path | None = None
        self._failures: dict[Path, TrialError] = {}

    def reference(self, ending: Script, harness: Harness) -> SessionResult:
        """What the server makes of those texts on an empty cache."""
        kept = self._prepare(harness) / f"reference-{repr_sha256(ending.steps)[:16]}"
        if not kept.exists():
            write_atomically(kept, pickle.dumps(self._once(kept, "refer", ending, harness)))
        result: SessionResult = pickle.loads(kept.read_bytes())
        return result

    def time(
        self, script: Script, places: Mapping[str, Location], harness: Harness, *, is_cold: bool
    ) -> SessionResult:
        start = self._prepare(harness) / "cold" if is_cold else self._warm(harness)
        return self._session("time", script, places, harness, start)

    def probe(self, script: Script) -> Probe | None:
        return splice_probe(self._conditions.project, script.modules, self._conditions.opened)

    def clear(self) -> None:
        if self._home:
            shutil.rmtree(self._home)

    def _prepare(self, harness: Harness) -> Path:
        if self._home:
            return self._home
        key = repr_sha256((harness.raw.parent, self._identity))[:16]
        home = (self._scratch.path if self._scratch else projects_folder()) / f"ide-{key}"
        if not (home / "cold").exists():
            shutil.rmtree(home, ignore_errors=True)
            shutil.copytree(self._conditions.project.root, home / "draft/project", symlinks=True)
            (home / "draft/cache").mkdir()
            # Cabal's index of packages moves with the same variable as the server's cache.
            packages = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cabal")
            if packages.is_dir():
                (home / "draft/cache/cabal").symlink_to(packages)
            (home / "draft").rename(home / "cold")
        if ghc := self._conditions.ghc:
            write_compiler_tools(ghc, home / "tools")
        self._home = home
        return home

    def _warm(self, harness: Harness) -> Path:
        warm = self._prepare(harness) / "warm"
        if not warm.exists():
            project, modules = self._conditions.project, tuple(self._conditions.opened)
            texts = {project.workspace.paths[module]: project.text(module) for module in modules}
            self._once(warm, "warm", Script("hover", modules, (texts,)), harness)
            warm.with_name("work").rename(warm)
        return warm

    def _once(
        self, product: Path, purpose: Purpose, script: Script, harness: Harness
    ) -> SessionResult:
        """A cold start that has failed is not tried again for each trial that needs it."""
        if product in self._failures:
            raise self._failures[product]
        try:
            return self._session(purpose, script, {}, harness, product.with_name("cold"))
        except TrialError as failure:
            self._failures[product] = failure
            raise

    def _session(
        self,
        purpose: Purpose,
        script: Script,
        places: Mapping[str, Location],
        harness: Harness,
        start: Path,
    ) -> SessionResult:
        home, project = start.parent, self._conditions.project
        work = home / "work"
        shutil.rmtree(work, ignore_errors=True)
        shutil.copytree(start, work, symlinks=True)
        inside = project.workspace.folder.relative_to(project.root)
        with Scratch() as papers:  # the plan holds the environment, which must not be left behind
            gc_log = papers / "gc.log" if self._server.compiler else None
            plan = SessionPlan(
                purpose=purpose,
                launch=self._launch(home, papers / "stderr", gc_log),
                workspace=replace(project.workspace, folder=work / "project" / inside),
                script=script,
                places=places,
                probe=self.probe(script),
                gc_log=gc_log,
            )
            return _carry_out(plan, papers, harness)

    def _launch(self, home: Path, stderr: Path, gc_log: Path | None) -> Launch:
        given = self._conditions
        if given.ghc:
            environment = build_environment(given.ghc, home / "tools")
        else:
            environment = build_environment()
        environment.pop("HIE_BIOS_CACHE_DIR", None)
        # On the command line, since GHCRTS would reach the server's `ghc` children too.
        logging = ("+RTS", f"-S{gc_log}", "-RTS") if gc_log else ()
        return Launch(
            argv=(*self._server.argv, *logging),
            environment=environment | {"XDG_CACHE_HOME": str(home / "work/cache")},
            stderr=stderr,
            patience_s=given.patience_s,
            quiet_s=given.quiet_s,
            configuration=given.configuration,
        )


def _carry_out(plan: SessionPlan, papers: Path, harness: Harness) -> SessionResult:
    (papers / "plan").write_bytes(pickle.dumps(plan))
    harness.run(
        [sys.executable, "-m", "labkit.lsp.trial", "plan", "result"],
        cwd=papers,
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])},
    )
    result: SessionResult | str = pickle.loads((papers / "result").read_bytes())
    if isinstance(result, str):
        said = both_ends_of(plan.launch.stderr)
        own = f"{plan.workspace.folder}/"
        raise TrialError(*(text.replace(own, "") for text in (result, said)))
    return result
