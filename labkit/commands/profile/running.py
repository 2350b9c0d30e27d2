"""Run the program so that it leaves its profile even if it fails or never ends."""

import re
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from labkit.commands.profile.settings import ProfileSettings
from labkit.commands.profile.target import Target
from labkit.measure.experiment import Harness
from labkit.measure.process import TrialError
from labkit.measure.screening import indented
from labkit.measure.settings import secrets_of
from labkit.project.programs import Build
from labkit.project.working_folder import WorkingFolder
from labkit.running.command_lines import input_file
from labkit.running.runtime import Runtime, ask_runtime
from labkit.toolchains.ghc import without_ghcrts

# The exit statuses of `timeout`, after its interrupt and after the kill that follows.
_STOPPED = ("exit status 124", "exit status 137")
_GRACE_S = 20
_OWN_STATUS = re.compile(r"exit status (\d+)")
# From here on, a status is that of `timeout`, of a signal, or of a runtime that is out of memory.
_FIRST_SPECIAL_STATUS = 124


@dataclass(frozen=True)
class Ending:
    """`trouble` says why the program did not get to its end. `status` is its own, as a linter's."""

    elapsed_s: float
    trouble: str = ""
    stderr: str = ""
    status: int = 0

    @property
    def remarks(self) -> list[str]:
        return [f"The program exited with status {self.status}."] if self.status else []

    @property
    def cause(self) -> str:
        """Of a profile that is missing."""
        return self.trouble or (f"it exited with status {self.status}" if self.status else "")


def holds_any(program: Path, *texts: bytes) -> bool:
    with program.open("rb") as file:
        pieces = iter(lambda: file.read(2**24), b"")
        return any(text in piece for piece in pieces for text in texts)


def runtime_of(runner: "Runner", harness: Harness) -> Runtime:
    """Only a program that shows GHC's runtime in its file is asked, since others would run."""
    program = runner.program
    if not holds_any(program, b"RTS way", b"libHSrts"):
        raise TrialError(f"{program.name} is not a program built by GHC. Name the program itself")
    reply = ask_runtime(harness.launcher, [program], ["-A1m"], env=runner.environment)
    if not reply.runtime or not reply.took_flags:
        raise TrialError(
            f"{program.name} takes no RTS flags. Link it with -rtsopts, or name its source"
        )
    return reply.runtime


def takes_stem(runner: "Runner", harness: Harness) -> bool:
    """Whether the runtime knows -po, which says where a profile goes."""
    reply = ask_runtime(harness.launcher, [runner.program], ["-postem"], env=runner.environment)
    return reply.took_flags


class Runner:
    """Runs the program in a copy of the working folder, as that was before any run."""

    def __init__(self, target: Target, build: Build, settings: ProfileSettings) -> None:
        (self.program,) = build.programs.values()
        snapshot = target.project.snapshot if target.project else None
        self.folder = WorkingFolder(self.program, settings.arguments, snapshot)
        self.environment = without_ghcrts() | build.environment(self.folder.mirror)
        self.environment["PWD"] = str(self.folder.path)
        self._settings = settings

    def run(
        self,
        flags: Sequence[str],
        harness: Harness,
        wrapper: Sequence[str] = (),
        variables: Mapping[str, str] | None = None,
    ) -> Ending:
        """An interrupt lets the runtime close its files, which a kill would not."""
        stop_after_s = self._settings.stop_after_s
        limit = ["timeout", "--foreground", "-s", "INT", "-k", str(_GRACE_S), f"{stop_after_s}"]
        rts = ["+RTS", *flags, "-RTS"] if flags else []
        argv = [*limit, *wrapper, str(self.program), *rts, *self.folder.arguments]
        stdin = input_file(self._settings.stdin) if self._settings.stdin else None
        environment = {**self.environment, **(variables or {})}
        self.folder.reset()
        started = time.monotonic()
        try:
            usage = harness.run(argv, stdin=stdin, env=environment, cwd=self.folder.path)
        except TrialError as error:
            return self._ending(error, time.monotonic() - started)
        return Ending(usage.elapsed_s)

    def _ending(self, error: TrialError, elapsed_s: float) -> Ending:
        stderr = self.folder.mirror.unmirrored(error.stderr)
        stop_after_s, status = self._settings.stop_after_s, _OWN_STATUS.fullmatch(str(error))
        if str(error) in _STOPPED and elapsed_s >= stop_after_s:
            trouble = f"it was stopped after {stop_after_s:g} s; --stop-after gives it more"
        elif "<stdin>" in stderr and not self._settings.stdin:
            trouble = "it reads standard input, and got none; give --stdin FILE"
        else:
            if said := secrets_of(self._settings).mask_output(stderr):
                print(f"\nThe program ended with {error}.{indented(said)}", file=sys.stderr)
            if status and int(status[1]) < _FIRST_SPECIAL_STATUS:
                return Ending(elapsed_s, stderr=stderr, status=int(status[1]))
            trouble = f"it failed ({error})"
        return Ending(elapsed_s, trouble, stderr)
