"""Run one child to its end, and take its wall time, CPU time and peak RSS."""

import marshal
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from labkit.errors import InputError, MeasurementError
from labkit.measure.disk_space import require_disk_space

MOST_STDERR_BYTES = 2**20

_FIRST_BYTES_KEPT, _LAST_BYTES_KEPT = 1000, 2900
_SHORTEST_SLEEP_S = 0.5
_ENDED_BY_SIGINT = (-signal.SIGINT, 128 + signal.SIGINT)


class TrialError(MeasurementError):
    """Raised while measuring a variant: that trial is stored as failed, and the run goes on.

    `ended_with` is the program's exit status, where that is the failure.
    """

    def __init__(
        self,
        reason: str,
        stderr: str = "",
        *,
        timed_out: bool = False,
        ended_with: int | None = None,
    ) -> None:
        super().__init__(reason)
        self.stderr = stderr
        self.timed_out = timed_out
        self.ended_with = ended_with

    def reworded(self, reason: str, stderr: str | None = None) -> "TrialError":
        stderr = self.stderr if stderr is None else stderr
        return TrialError(reason, stderr, timed_out=self.timed_out, ended_with=self.ended_with)


@dataclass(frozen=True)
class Usage:
    """CPU time includes descendants that the child waited for; peak RSS is the largest one's."""

    elapsed_s: float
    cpu_s: float
    peak_rss_bytes: int
    exit_status: int = 0


@dataclass
class Watch:
    """Whether processes were stopped, or the machine slept, which makes a time meaningless."""

    was_paused: bool = False


class Launcher:
    """A handle on `launcher.py`. Closing it, or dying, kills whatever that is running."""

    def __init__(self) -> None:
        if os.name != "posix":
            raise InputError("Measuring needs Linux or macOS. On Windows, use WSL.")
        self.children_cpu_s = 0.0
        lifeline, our_end = os.pipe()
        self._lifeline = os.fdopen(our_end, "wb")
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
        self.abort()
        self._process.communicate()

    def abort(self) -> None:
        """Kill whatever is running, and the launcher. Another thread may call this."""
        self._lifeline.close()

    def wait_until_started(self) -> None:
        """Until then, `interrupt` would end the launcher itself."""
        self._ask(None)

    def interrupt(self) -> None:
        """From another thread, send SIGINT to what is running. To end by that is no failure."""
        self._process.send_signal(signal.SIGUSR1)

    @contextmanager
    def watching_for_pauses(self) -> Iterator[Watch]:
        watch = Watch()
        pauses, asleep_s = self._ask(None), _asleep_s()
        yield watch
        watch.was_paused = self._ask(None) != pauses or _asleep_s() - asleep_s > _SHORTEST_SLEEP_S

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
        accepted: Collection[int] = (),
        most_stderr_bytes: int = MOST_STDERR_BYTES,
    ) -> Usage:
        """Run `argv` without a shell. Any end but status 0 or an `accepted` one is a `TrialError`.

        A longer `stderr` than `most_stderr_bytes` keeps only its first and last 64 KiB.
        """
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
            "most_stderr_bytes": most_stderr_bytes,
        }
        reply = self._ask(request)
        if isinstance(reply, int):
            raise TrialError(f"could not start {words[0]}: {os.strerror(reply)}")
        self.children_cpu_s += reply["cpu_s"]
        failure, status = None, reply["exit_status"]
        if reply["interrupted"] and status in _ENDED_BY_SIGINT:
            status = 0
        if reply["timed_out"]:
            reason = f"timed out after {time_limit_s:g} s"
            failure = TrialError(reason, both_ends_of(stderr), timed_out=True)
        elif status < 0:
            failure = TrialError(describe_exit(status), both_ends_of(stderr))
        elif status != 0 and status not in accepted:
            failure = TrialError(describe_exit(status), both_ends_of(stderr), ended_with=status)
        # Now, while the files that may have filled the disk are still there.
        if written := stdout or (stderr if failure else None):
            require_disk_space(written.parent)
        if failure:
            raise failure
        return Usage(reply["elapsed_s"], reply["cpu_s"], reply["peak_rss_bytes"], status)

    def _ask(self, request: Mapping[str, Any] | None) -> Any:
        assert self._process.stdin
        assert self._process.stdout
        try:
            unsent = marshal.dumps(request)  # type: ignore[arg-type]
            while unsent:  # a signal can cut a long write short
                unsent = unsent[os.write(self._process.stdin.fileno(), unsent) :]
            # One atomic write. Python 3.11.2's marshal.load would turn a Ctrl-C into an EOFError.
            return marshal.loads(os.read(self._process.stdout.fileno(), select.PIPE_BUF))
        except (EOFError, BrokenPipeError):
            raise MeasurementError("The launcher was killed. Repeat the command.") from None


def _asleep_s() -> float:
    """Grows only while the machine sleeps, when the monotonic clock stands still."""
    return time.time() - time.monotonic()


def describe_exit(status: int) -> str:
    if status < 0:
        return f"killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exit status {status}"


def rss_floor_bytes() -> int:
    """The peak RSS reported for the smallest child: the launcher's own, with room for its drift."""
    with Launcher() as launcher:
        return round(launcher.run(["/bin/sh", "-c", ":"]).peak_rss_bytes * 1.1)


def both_ends_of(stderr: Path | None) -> str:
    """A runtime puts the cause first, above its usage text; most programs put it last."""
    if stderr is None:
        return ""
    with stderr.open("rb") as file:
        content = file.read(_FIRST_BYTES_KEPT + _LAST_BYTES_KEPT)
        if file.read(1):
            file.seek(-_LAST_BYTES_KEPT, os.SEEK_END)
            content = content[:_FIRST_BYTES_KEPT] + b"\n[...]\n" + file.read()
    return content.decode(errors="replace")  # only ever shown
