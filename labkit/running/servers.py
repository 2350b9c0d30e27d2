"""One trial of a server: start it, wait until it is ready, run its load, and stop it.

The server and the load each have a launcher of their own, which kills all that they started
however the trial or labkit ends.
"""

import shlex
import socket
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import Field

from labkit.errors import InputError
from labkit.files import start_of
from labkit.measure.experiment import Harness
from labkit.measure.parameters import Parameters, option
from labkit.measure.process import Launcher, TrialError, Usage, both_ends_of
from labkit.measure.settings import TimeLimit
from labkit.measure.value_types import Maybe, Text, Whole
from labkit.running.command_lines import files_named, split_command
from labkit.scratch import Scratch
from labkit.toolchains.ghc import without_ghcrts

PORT = "{port}"

_LOOPBACK = "127.0.0.1"
_POLL_S = 0.01
_COMMAND_POLL_S = 0.05
_CONNECT_LIMIT_S = 1
_DYING_S = 0.2  # a load sees its connection close before the server's end is reported


class ServerSettings(Parameters):
    load: Maybe[Text] = option(
        None, "for a server: a command that gives it a fixed job", metavar="CMD"
    )
    ready_port: Maybe[Annotated[Whole, Field(ge=1, le=65535)]] = option(
        None, "the server is ready once this port of 127.0.0.1 is open", metavar="PORT"
    )
    ready_command: Maybe[Text] = option(None, "or once this command succeeds", metavar="CMD")
    ready_line: Maybe[Text] = option(None, "or once it has printed this text", metavar="TEXT")
    server_wait_s: TimeLimit = option(
        30,
        "the most seconds for the server to get ready, and to stop",
        flag="--server-wait",
        metavar="SECONDS",
    )


@dataclass(frozen=True)
class Served:
    """`usage` has the load's elapsed time and exit status, with the CPU time and peak RSS of the
    server's whole life. `period` is when the load ran, by the wall clock."""

    usage: Usage
    period: tuple[float, float]


@dataclass(frozen=True)
class _Running:
    launcher: Launcher
    ending: "Future[Usage]"


@dataclass(frozen=True)
class Serving:
    """How to put a server under load. `{port}` in any command is a port that is free each time."""

    load: list[str]
    ready_port: int | None
    ready_command: list[str]
    ready_line: str
    wait_s: float

    @property
    def watched(self) -> dict[str, Path]:
        return files_named(self.load)

    def run(
        self,
        harness: Harness,
        server: Sequence[str],
        *,
        stdin: Path | None = None,
        stdout: Path | None = None,
        env: Mapping[str, str] | None = None,
        accepted: Collection[int] = (),
    ) -> Served:
        """`stdin` and `env` are the server's. `stdout` and the time limit are the load's.

        The load may end with an `accepted` status, and so may the server once it is told to stop.
        """
        port = self.ready_port or _free_port()
        with Scratch() as scratch:
            said, errors = scratch / "stdout", scratch / "stderr"
            said.touch()
            errors.touch()
            is_ready = self._test_of_readiness(harness, port, (said, errors))
            argv, heard = _at(port, server), said if self.ready_line else None
            with _running(
                argv, stdin=stdin, stdout=heard, stderr=errors, env=env, accepted=accepted
            ) as running:
                self._await(is_ready, running, errors)
                started = time.time()
                load = self._load(harness, port, stdout, running, errors, accepted)
                period = (started, time.time())
                usage = self._stop(running, errors)
        return Served(replace(load, cpu_s=usage.cpu_s, peak_rss_bytes=usage.peak_rss_bytes), period)

    def _test_of_readiness(
        self, harness: Harness, port: int, outputs: Sequence[Path]
    ) -> Callable[[], bool]:
        """Refuses if it holds already, since the load would then go to something else."""
        if self.ready_line:
            return lambda: any(self.ready_line in start_of(output) for output in outputs)
        if not self.ready_command:
            if _is_open(port):
                raise InputError(
                    f"Something already listens on port {port}. Stop it, or choose another port."
                )
            return partial(_is_open, port)
        succeeds = partial(_succeeds, harness.launcher, _at(port, self.ready_command), self.wait_s)
        if succeeds():
            raise InputError(
                f"`{shlex.join(self.ready_command)}` succeeds before the server has started. Stop "
                "any other copy of the server, or give a command that fails until it is ready."
            )
        return succeeds

    def _await(self, is_ready: Callable[[], bool], server: _Running, errors: Path) -> None:
        deadline = time.monotonic() + self.wait_s
        while not is_ready():
            wait([server.ending], _COMMAND_POLL_S if self.ready_command else _POLL_S)
            _require_alive(server, errors, "before it was ready")
            if time.monotonic() > deadline:
                advice = "flush its output, or " if self.ready_line else ""
                reason = f"the server was not ready after {self.wait_s:g} s"
                raise TrialError(f"{reason} ({advice}raise --server-wait)", both_ends_of(errors))

    def _load(
        self,
        harness: Harness,
        port: int,
        stdout: Path | None,
        server: _Running,
        errors: Path,
        accepted: Collection[int],
    ) -> Usage:
        with _running(
            _at(port, self.load),
            stdout=stdout,
            stderr=errors.with_name("load"),
            env=without_ghcrts(),
            time_limit_s=harness.time_limit_s,
            accepted=accepted,
        ) as load:
            wait([server.ending, load.ending], return_when=FIRST_COMPLETED)
            if load.ending.done() and load.ending.exception():
                wait([server.ending], _DYING_S)
            _require_alive(server, errors, "during the load")
            try:
                return load.ending.result()
            except TrialError as error:
                raise error.reworded(f"the load failed: {error}") from None

    def _stop(self, server: _Running, errors: Path) -> Usage:
        """A Haskell program writes its statistics on SIGINT, and none on SIGTERM."""
        server.launcher.interrupt()
        try:
            return server.ending.result(self.wait_s)
        except TimeoutError:
            reason = f"the server had not stopped {self.wait_s:g} s after SIGINT"
            raise TrialError(reason, both_ends_of(errors)) from None
        except TrialError as error:
            raise error.reworded(f"the server failed as it stopped: {error}") from None


def serving_of(settings: ServerSettings, servers: Sequence[Sequence[str]]) -> Serving | None:
    """None where the commands are not servers."""
    signs = [settings.ready_port, settings.ready_command, settings.ready_line]
    given = [sign for sign in signs if sign is not None]
    if settings.load is None:
        if given:
            raise InputError("A server needs a load. Give --load with a command that uses it.")
        return None
    has_port = all(any(PORT in word for word in words) for words in servers)
    if len(given) > 1 or not (given or has_port):
        raise InputError(
            "Say when the server is ready, with one of --ready-port, --ready-command and "
            f"--ready-line. Or write {PORT} in the commands, for labkit to choose a port."
        )
    return Serving(
        load=split_command(settings.load),
        ready_port=settings.ready_port,
        ready_command=split_command(settings.ready_command) if settings.ready_command else [],
        ready_line=settings.ready_line or "",
        wait_s=settings.server_wait_s,
    )


@contextmanager
def _running(
    argv: Sequence[str],
    *,
    stdout: Path | None,
    stderr: Path,
    env: Mapping[str, str] | None,
    accepted: Collection[int],
    stdin: Path | None = None,
    time_limit_s: float | None = None,
) -> Iterator[_Running]:
    with Launcher() as launcher, ThreadPoolExecutor(1) as thread:
        try:
            launcher.wait_until_started()
            streams = partial(launcher.run, stdin=stdin, stdout=stdout, stderr=stderr)
            ending = thread.submit(
                streams, argv, env=env, time_limit_s=time_limit_s, accepted=accepted
            )
            yield _Running(launcher, ending)
        finally:
            launcher.abort()


def _require_alive(server: _Running, errors: Path, moment: str) -> None:
    if server.ending.done():
        how = server.ending.exception() or (
            f"exit status {server.ending.result().exit_status}; it has to stay in the foreground"
        )
        raise TrialError(f"the server ended {moment}: {how}", both_ends_of(errors))


def _at(port: int, words: Sequence[str]) -> list[str]:
    return [word.replace(PORT, str(port)) for word in words]


def _free_port() -> int:
    with socket.create_server((_LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def _is_open(port: int) -> bool:
    try:
        with socket.create_connection((_LOOPBACK, port), _CONNECT_LIMIT_S) as connection:
            # The kernel may give our end this very port, and so connect it to itself.
            return bool(connection.getsockname() != connection.getpeername())
    except OSError:
        return False


def _succeeds(launcher: Launcher, argv: Sequence[str], limit_s: float) -> bool:
    try:
        launcher.run(argv, env=without_ghcrts(), time_limit_s=limit_s)
    except TrialError:
        return False
    return True
