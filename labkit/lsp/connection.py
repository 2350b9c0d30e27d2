"""A server's process, and JSON-RPC with it. No call waits for longer than the patience given."""

import json
import queue
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import psutil
from pylsp_jsonrpc.streams import JsonRpcStreamReader

from labkit.errors import MeasurementError
from labkit.measure.process import describe_exit

Listener = Callable[[str, Any], object]

_EXIT_S = 30


class RefusedError(MeasurementError):
    """The server answered a request with an error."""


class Connection:
    """`listener` gets all that the server sends unasked; its result is the reply to a request.

    It runs in the reading thread, so it must not block. Writing has a thread too, since a server
    that hangs stops reading.
    """

    def __init__(
        self,
        argv: Sequence[str],
        *,
        folder: Path,
        environment: Mapping[str, str],
        stderr: Path,
        listener: Listener,
        patience_s: float,
    ) -> None:
        self._listener, self._patience_s = listener, patience_s
        self._ids = count(1)
        self._replies: dict[int, dict[str, Any]] = {}
        self._has_ended = False
        self._news = threading.Condition()
        self._outbox: queue.SimpleQueue[dict[str, object] | None] = queue.SimpleQueue()
        pipe = subprocess.PIPE
        try:
            with stderr.open("wb") as log:
                self._process = subprocess.Popen(
                    argv, stdin=pipe, stdout=pipe, stderr=log, cwd=folder, env=environment
                )
        except OSError as error:
            raise MeasurementError(f"could not start the server: {error.strerror}") from None
        self.process = psutil.Process(self._process.pid)
        for job in (self._read, self._write):
            threading.Thread(target=job, daemon=True).start()

    def notify(self, method: str, params: object) -> None:
        self._send({"method": method} if params is None else {"method": method, "params": params})

    def request(self, method: str, params: object) -> Any:
        number = next(self._ids)
        call = {"id": number, "method": method}
        self._send(call if params is None else call | {"params": params})
        self.wait_for(lambda: number in self._replies, f"its answer to {method}")
        reply = self._replies.pop(number)
        if error := reply.get("error"):
            raise RefusedError(f"the server refused {method}: {error.get('message')}")
        return reply.get("result")

    def wait_for(self, has_come: Callable[[], bool], what: str) -> None:
        with self._news:
            self._news.wait_for(lambda: has_come() or self._has_ended, self._patience_s)
            if has_come():
                return
        self.require_alive(f"before {what}")
        raise MeasurementError(
            f"the server hangs: {self._patience_s:g} s went by before {what}. "
            "If it is only slow, raise --patience"
        )

    def require_alive(self, when: str) -> None:
        if not self._has_ended and self._process.poll() is None:
            return
        try:
            status = self._process.wait(_EXIT_S)
        except subprocess.TimeoutExpired:
            raise MeasurementError(f"the server stopped speaking the protocol {when}") from None
        raise MeasurementError(f"the server crashed {when}: {describe_exit(status)}")

    def finish(self) -> None:
        """As the protocol asks. A signal would cost what the server has yet to write."""
        with suppress(MeasurementError, subprocess.TimeoutExpired):
            self.request("shutdown", None)
            self.notify("exit", None)
            self._outbox.put(None)
            self._process.wait(_EXIT_S)

    def family(self) -> list[psutil.Process]:
        try:
            return [self.process, *self.process.children(recursive=True)]
        except psutil.NoSuchProcess:
            return []

    def kill(self, earlier: Sequence[psutil.Process] = ()) -> None:
        """`earlier` are processes that the server may since have orphaned."""
        for process in (*self.family(), *earlier):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.wait()
        self._outbox.put(None)

    def _send(self, message: Mapping[str, object]) -> None:
        self._outbox.put({"jsonrpc": "2.0", **message})

    def _write(self) -> None:
        """Not the library's writer: older HLS exits on its Content-Type header."""
        assert self._process.stdin
        with suppress(BrokenPipeError), self._process.stdin as pipe:
            while (message := self._outbox.get()) is not None:
                body = json.dumps(message).encode()
                pipe.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
                pipe.flush()

    def _read(self) -> None:
        reader = JsonRpcStreamReader(self._process.stdout)
        try:
            reader.listen(self._take)
        finally:
            reader.close()
            with self._news:
                self._has_ended = True
                self._news.notify_all()

    def _take(self, message: dict[str, Any]) -> None:
        with self._news:
            # The server numbers its own requests, so an id alone does not make a reply.
            if "method" in message:
                result = self._listener(message["method"], message.get("params"))
                if "id" in message:
                    self._send({"id": message["id"], "result": result})
            else:
                self._replies[message["id"]] = message
            self._news.notify_all()
