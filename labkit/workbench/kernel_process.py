"""Kernels of this very Python: a new one for a notebook, or one kept ready for drawing reports."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from traitlets import List, default
from traitlets.config import Config

from labkit.errors import MeasurementError
from labkit.workbench import SLOW_IMPORT

KERNEL_OPTIONS = (
    f"--IPKernelApp.exec_lines=__import__('sys').modules.setdefault({SLOW_IMPORT!r})",
    "--IPKernelApp.log_level=CRITICAL",  # it logs the interrupt of every shutdown as an error
    "--HistoryManager.enabled=False",  # or IPython would keep the parameters, secrets and all
    # On a busy machine, a kernel that is shutting down can log that its own sockets are closed.
    "--IPKernelApp.exec_lines=__import__('logging').getLogger('tornado.general').setLevel('FATAL')",
)
_DRAWING_OPTIONS = (
    "--IPKernelApp.exec_lines=__import__('labkit.workbench.drawing').workbench.drawing.prepare()",
)
_START_S = 120


class OwnKernel(AsyncKernelManager):
    """Looks at no installed kernel spec, since a user's `python3` may be another Python."""

    _clients: "List[Any]" = List()

    @default("kernel_spec_manager")
    def _only_the_native_kernel(self) -> KernelSpecManager:
        return KernelSpecManager(kernel_dirs=[])

    def client(self, **options: Any) -> Any:
        self._clients.append(super().client(**options))
        return self._clients[-1]

    def disconnect(self) -> None:
        """papermill leaves its client open where the kernel is not its own."""
        while self._clients:
            self._clients.pop().stop_channels()

    def evaluate(self, code: str) -> None:
        """Run `code` outside any notebook. What it prints goes to standard error."""
        try:
            reply = run_sync(self._evaluate)(code)
        except RuntimeError as error:
            raise MeasurementError(f"{error}.") from error
        finally:
            self.disconnect()
        if reply["status"] != "ok":
            raise MeasurementError(f"{reply.get('ename')}: {reply.get('evalue')}")

    async def _evaluate(self, code: str) -> Any:
        self.disconnect()
        client = self.client()
        client.start_channels()
        await client.wait_for_ready(timeout=_START_S)
        client.execute(code, store_history=False, allow_stdin=False)
        while await self.is_alive():
            if await client.iopub_channel.socket.poll(1000):
                message = await client.get_iopub_msg()
                if message["msg_type"] == "stream":
                    sys.stderr.write(message["content"]["text"])
                is_ours = message["parent_header"].get("msg_type") == "execute_request"
                if is_ours and message["content"].get("execution_state") == "idle":
                    while (reply := await client.get_shell_msg())["msg_type"] != "execute_reply":
                        pass  # a late answer to wait_for_ready
                    return reply["content"]
        raise RuntimeError("The kernel died")


def private_sockets(folder: str) -> Config:
    """With no TCP port for others to reach."""
    ipc = {"transport": "ipc", "ip": f"{folder}/kernel"}
    return Config({"KernelManager": ipc if os.name == "posix" else {}})


@contextmanager
def drawing_kernel() -> Iterator[OwnKernel]:
    """For labkit's own notebooks, on finished runs. It starts as the caller goes on."""
    with tempfile.TemporaryDirectory(prefix="labkit-") as sockets:
        kernel = OwnKernel(kernel_name="python3", config=private_sockets(sockets))
        try:
            run_sync(kernel.start_kernel)(extra_arguments=[*KERNEL_OPTIONS, *_DRAWING_OPTIONS])
            yield kernel
        finally:
            kernel.disconnect()
            if kernel.has_kernel:
                run_sync(kernel.shutdown_kernel)(now=True)
