"""Run one child to its end, and take its wall time, CPU time and peak RSS."""

import marshal
import os
import select
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from labkit.errors import InputError, MeasurementError

STDERR_KEPT_BYTES = 4000


class TrialError(MeasurementError):
    """Raised while measuring a variant: that trial is stored as failed, and the run goes on."""

    def __init__(self, reason: str, stderr: str = "", *, timed_out: bool = False) -> None:
        super().__init__(reason)
        self.stderr = stderr
        self.timed_out = timed_out


@dataclass(frozen=True)
class Usage:
    """CPU time includes descendants that the child waited for; peak RSS is the largest one's."""

    elapsed_s: float
    cpu_s: float
    peak_rss_bytes: int


class Launcher:
    """A handle on `launcher.py`. Closing it, or dying, kills whatever that is running."""

    def __init__(self) -> None:
        if os.name != "posix":
            raise InputError("Measuring needs Linux or macOS. On Windows, use WSL.")
        self.children_cpu_s = 0.0
        lifeline, self._lifeline = os.pipe()
        script = Path(__file__).with_name("launcher.py")
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", script, str(lifeline)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[lifeline],
            start_new_session=True,  # so that it outlives a signal to our group, and can clean up
        )
        os.close(lifeline)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._lifeline)
        self._process.communicate()

    def run(
        self,
        argv: Sequence[str | Path],
        *,
        stdin: Path | None = None,
        stdout: Path | None = None,
        stderr: Path | None = None,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        time_limit_s: float | None = None,
    ) -> Usage:
        """Run `argv` without a shell. Anything but exit status 0 is a `TrialError`."""
        words = [str(word) for word in argv]
        request = {
            "program": os.path.abspath(shutil.which(words[0]) or words[0]),
            "argv": words,
            "env": dict(os.environ if env is None else env),
            "cwd": os.path.abspath(cwd or "."),
            "stdin": os.path.abspath(stdin or os.devnull),
            "stdout": os.path.abspath(stdout or os.devnull),
            "stderr": os.path.abspath(stderr or os.devnull),
            "limit_s": time_limit_s or 0,
        }
        assert self._process.stdin
        assert self._process.stdout
        try:
            os.write(self._process.stdin.fileno(), marshal.dumps(request))
            # One atomic write. Python 3.11.2's marshal.load would turn a Ctrl-C into an EOFError.
            reply = marshal.loads(os.read(self._process.stdout.fileno(), select.PIPE_BUF))
        except (EOFError, BrokenPipeError):
            raise MeasurementError("The launcher was killed. Repeat the command.") from None
        if isinstance(reply, str):
            raise TrialError(f"could not start {words[0]}: {reply}")
        self.children_cpu_s += reply["cpu_s"]
        if reply["timed_out"]:
            raise TrialError(f"timed out after {time_limit_s:g} s", _tail(stderr), timed_out=True)
        if reply["exit_status"] != 0:
            raise TrialError(describe_exit(reply["exit_status"]), _tail(stderr))
        return Usage(reply["elapsed_s"], reply["cpu_s"], reply["peak_rss_bytes"])


def describe_exit(status: int) -> str:
    if status < 0:
        return f"killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exit status {status}"


def rss_floor_bytes() -> int:
    """The peak RSS reported for the smallest child: the launcher's own, with room for its drift."""
    with Launcher() as launcher:
        return round(launcher.run(["/bin/sh", "-c", ":"]).peak_rss_bytes * 1.1)


def _tail(path: Path | None) -> str:
    if path is None:
        return ""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - STDERR_KEPT_BYTES, 0))
        return file.read().decode(errors="replace")
