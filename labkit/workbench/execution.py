"""Execute a notebook through papermill, in a kernel of this very Python."""

import copy
import logging
import os
import sys
import tempfile
from collections.abc import Mapping
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from papermill.exceptions import PapermillExecutionError
from traitlets import default
from traitlets.config import Config

from labkit.errors import InputError, MeasurementError
from labkit.workbench import SLOW_IMPORT
from labkit.workbench.catalog import Notebook, tagged
from labkit.workbench.kernel import CHECKED

_KERNEL_OPTIONS = (
    f"--IPKernelApp.exec_lines=__import__('sys').modules.setdefault({SLOW_IMPORT!r})",
    "--IPKernelApp.log_level=CRITICAL",  # it logs the interrupt of every shutdown as an error
)


class _OwnKernel(AsyncKernelManager):
    """Looks at no installed kernel spec, since a user's `python3` may be another Python."""

    @default("kernel_spec_manager")
    def _only_the_native_kernel(self) -> KernelSpecManager:
        return KernelSpecManager(kernel_dirs=[])


def execute(notebook: Notebook, parameters: Mapping[str, Any]) -> Any:
    """The executed notebook. Its progress goes to standard error."""
    document = copy.deepcopy(notebook.document)
    document.cells = [cell for cell in document.cells if not tagged(cell, "lab-only")]
    document.nbformat_minor = max(document.nbformat_minor, 4)
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory(prefix="labkit-") as sockets:
        ipc = {"transport": "ipc", "ip": f"{sockets}/kernel"}  # no TCP port for others to reach
        try:
            return papermill.execute_notebook(
                document,
                None,
                {**parameters, CHECKED: True} if notebook.study else dict(parameters),
                kernel_name="python3",
                language="python",
                kernel_manager_class=_OwnKernel,
                config=Config({"KernelManager": ipc if os.name == "posix" else {}}),
                extra_arguments=list(_KERNEL_OPTIONS),
                progress_bar=False,
                request_save_on_cell_execute=False,
                stdout_file=sys.stderr,
                stderr_file=sys.stderr,
            )
        except PapermillExecutionError as error:
            for kind in (InputError, MeasurementError):
                if error.ename == kind.__name__:
                    raise kind(error.evalue) from None
            raise MeasurementError(
                f"{notebook.path.name} failed in code cell {error.exec_count}: "
                f"{error.ename}: {error.evalue}"
            ) from error
        except RuntimeError as error:  # how nbclient reports a kernel that died or never started
            raise MeasurementError(f"{error}. Repeat the command to resume.") from error
