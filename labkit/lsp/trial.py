"""One session with a server. It is a program of its own, so that the launcher ends all of it."""

import logging
import pickle
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

from labkit.errors import MeasurementError
from labkit.lsp.activity import cpu_s, peak_rss_bytes, watch_until_quiet
from labkit.lsp.editor import QUIET_S, LspEditor
from labkit.lsp.inbox import ghc_mismatch
from labkit.lsp.playing import play, played_values
from labkit.lsp.protocol import Location
from labkit.lsp.sessions import Findings, SessionPlan, SessionResult, final_texts
from labkit.lsp.splice_probe import PROBE_MARK
from labkit.measure.process import both_ends_of

_MOST_LATE_CPU_S = 0.1
_LONGEST_MESSAGE = 400


@dataclass(frozen=True)
class _Session:
    plan: SessionPlan
    editor: LspEditor

    def warm(self) -> SessionResult:
        self._open_all()
        for module in self.plan.script.modules:
            self.editor.announce_save(module)
        self.editor.wait_until_idle()
        return SessionResult()

    def refer(self) -> SessionResult:
        """Also finds where each module's requests have an answer."""
        self._open_all()
        places: dict[str, Location] = {}
        for module in self.plan.script.modules:
            if not (place := self.editor.first_reference(module)):
                self._require_no_errors(anywhere=True)
                raise MeasurementError(
                    "the server answered with nothing: it has a definition and a hover for no "
                    f"name in {self.plan.workspace.paths[module]}. Try another file with --edit"
                )
            places[module] = place
        return SessionResult(places=places, findings=self._findings())

    def time(self, started: float) -> SessionResult:
        editor, script = self.editor, self.plan.script
        played = play(editor, script, started)
        family = editor.server.family()
        values = {"total cpu": cpu_s(family)}
        if peak := peak_rss_bytes(family):
            values["peak RSS"] = peak
        log = self.plan.gc_log
        gc_log = log.read_text("utf-8", "replace") if log and log.exists() else ""

        self._require_no_errors()
        for number, step in enumerate(played, start=1):
            for module, response in zip(script.modules, step.responses, strict=True):
                if not response:
                    raise MeasurementError(
                        f"the server answered with nothing to {script.request} in {module}, "
                        f"after edit {number}"
                    )
        self._require_no_late_work(values["total cpu"])
        unwatched = [
            replace(step, after_s=max(step.after_s - watched_s, 0))
            for step, watched_s in zip(played, editor.watched_s, strict=True)
        ]
        values |= played_values(unwatched)
        return SessionResult(values=values, gc_log=gc_log, findings=self._findings())

    def _open_all(self) -> None:
        for path, text in final_texts(self.plan.script).items():
            self.editor.change(path, text)
        self.editor.wait_until_idle()
        self._require_no_errors()

    def _require_no_errors(self, *, anywhere: bool = False) -> None:
        for each in self.editor.diagnostics():
            if each.severity == "error" and (anywhere or each.module in self.plan.script.modules):
                path = self.plan.workspace.paths.get(each.module, each.module)
                said = " ".join(each.text.split())[:_LONGEST_MESSAGE]
                raise MeasurementError(
                    f"the server cannot load the project: {path}, line {each.line}: {said}"
                )

    def _require_no_late_work(self, cpu_when_idle_s: float) -> None:
        server, wait_s = self.editor.server, max(QUIET_S, self.editor.quiet_s)
        watch_until_quiet(server, wait_s, self.plan.launch.patience_s)
        if (late_s := cpu_s(server.family()) - cpu_when_idle_s) > _MOST_LATE_CPU_S:
            raise MeasurementError(
                f"the server did {late_s:.1f} s of work after it had seemed idle. "
                "Raise --idle-after"
            )

    def _findings(self) -> Findings:
        diagnostics, probe = self.editor.diagnostics(), self.plan.probe
        if not probe:
            return Findings(diagnostics, [])
        self.editor.change(probe.path, probe.text)
        self.editor.wait_until_idle()
        said = (line for each in self.editor.diagnostics() for line in each.text.splitlines())
        splices = [line.partition(PROBE_MARK)[2] for line in said if PROBE_MARK in line]
        return Findings(diagnostics, sorted(splices))


def run_session(plan: SessionPlan) -> SessionResult:
    editor = LspEditor(plan.launch, plan.workspace, plan.places)
    session, started = _Session(plan, editor), time.perf_counter()
    try:
        with editor:
            if plan.purpose == "time":
                return session.time(started)
            return session.warm() if plan.purpose == "warm" else session.refer()
    except MeasurementError:
        if said := editor.inbox.mismatch or ghc_mismatch(both_ends_of(plan.launch.stderr)):
            raise MeasurementError(
                f"the server does not match the project's GHC ({said}). "
                "Name a server built with that GHC, or give --ghc"
            ) from None
        raise


def main(plan_file: str, result_file: str) -> None:
    """The result file gets a `SessionResult`, or the reason why there is none."""
    logging.disable()  # the framing library logs the cut-off message of a server that exits
    result: SessionResult | str
    try:
        result = run_session(pickle.loads(Path(plan_file).read_bytes()))
    except MeasurementError as error:
        result = str(error)
    Path(result_file).write_bytes(pickle.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
