"""The Haskell worker as a child process: built once, asked one thing at a time, always reaped."""

import json
import os
import select
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from labkit.errors import MeasurementError

RTS_FLAGS = ("-A64m",)
TIME_LIMIT_S = 120.0

# A round trip costs more than a small request does, and start-up makes two for every module.
_BATCH_SIZE = 100

Reply = dict[str, Any]
SmallRequest = tuple[str, str, str | bytes]


@dataclass(frozen=True)
class WorkerProgram:
    """`identity` names the compiler and the worker's sources, and holds no path."""

    executable: Path
    libdir: Path
    identity: str


class Worker:
    """`scratch` takes its temporary files, what splices print, and the collector's log."""

    def __init__(
        self,
        program: WorkerProgram,
        folder: Path,
        flags: Sequence[str],
        scratch: Path,
        time_limit_s: float = TIME_LIMIT_S,
    ) -> None:
        self.gc_log = scratch / "gc.log"
        self._output = scratch / "worker-output.txt"
        self._time_limit_s = time_limit_s
        environment = {**os.environ, "GHC_ENVIRONMENT": "-", "TMPDIR": str(scratch)}
        for name in ("GHCRTS", "GHC_PACKAGE_PATH"):
            environment.pop(name, None)
        runtime = ["+RTS", *RTS_FLAGS, f"-S{self.gc_log}", "--RTS"]
        with self._output.open("wb") as output:
            self._process = subprocess.Popen(
                [program.executable, *runtime, program.libdir, *flags],
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                start_new_session=True,
            )
        assert self._process.stdin
        assert self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._postponed: list[tuple[str, SmallRequest]] = []
        self._poll = select.poll()
        self._poll.register(self._replies, select.POLLIN)

    def ask(self, subject: str, *fields: str | bytes) -> Reply:
        """Send one request. `subject` is named if the worker fails on it."""
        self.catch_up()
        return _checked(subject, self._exchange(subject, fields))

    def ask_each(self, requests: Sequence[tuple[str, SmallRequest]]) -> list[Reply]:
        """Like `ask` on each subject and request, in few round trips. None may run a splice."""
        self.catch_up()
        replies: list[Reply] = []
        for start in range(0, len(requests), _BATCH_SIZE):
            subjects, batch = zip(*requests[start : start + _BATCH_SIZE], strict=True)
            span = " to ".join(dict.fromkeys((subjects[0], subjects[-1])))
            answered = self._exchange(span, ["batch", *chain.from_iterable(batch)])
            replies += map(_checked, subjects, answered["replies"])
        return replies

    def tell(self, subject: str, request: SmallRequest) -> None:
        """A request whose reply does not matter. It is sent before the next question."""
        self._postponed.append((subject, request))

    def catch_up(self) -> None:
        if requests := self._postponed:
            self._postponed = []
            self.ask_each(requests)

    def _exchange(self, subject: str, fields: Sequence[str | bytes]) -> Reply:
        encoded = [
            field if isinstance(field, bytes) else field.encode(errors="surrogateescape")
            for field in fields
        ]
        sizes = b" ".join([b"%d" % len(field) for field in encoded])
        with suppress(BrokenPipeError):  # reading the reply says what happened
            self._requests.write(b"".join([sizes, b"\n", *encoded]))
            self._requests.flush()
        reply: Reply = json.loads(self._read_line(subject).decode())
        return reply

    def _read_line(self, subject: str) -> bytes:
        deadline = time.monotonic() + self._time_limit_s
        line = b""
        while not line.endswith(b"\n"):
            if not self._poll.poll(max(0.0, deadline - time.monotonic()) * 1000):
                self.kill()
                raise MeasurementError(
                    f"GHC did not finish {subject} within {self._time_limit_s:g} s. "
                    "Look for a splice that does not end, or raise module_time_limit_s."
                )
            chunk = os.read(self._replies.fileno(), 1 << 16)
            if not chunk:
                self.kill()
                last_words = " ".join(self._output.read_text(errors="replace")[-300:].split())
                raise MeasurementError(
                    f"The worker crashed on {subject} with status {self._process.returncode}. "
                    f"{last_words}".strip()
                )
            line += chunk
        return line

    def finish(self) -> None:
        """Let the worker exit by itself, which completes the collector's log."""
        self._requests.close()
        self._poll.poll(self._time_limit_s * 1000)
        self.kill()

    def kill(self) -> None:
        """End the worker and whatever its splices started."""
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        with suppress(BrokenPipeError):
            self._requests.close()
        self._replies.close()


def _checked(subject: str, reply: Reply) -> Reply:
    if "fault" in reply:
        raise MeasurementError(f"GHC failed on {subject}: {' '.join(reply['fault'].split())}")
    return reply
