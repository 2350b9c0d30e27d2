"""Execute a notebook through papermill, in a kernel of this very Python."""

import copy
import logging
import re
import sys
import tempfile
from collections.abc import Mapping
from typing import Any

from labkit.errors import InputError, MeasurementError
from labkit.masking.secrets import Secrets
from labkit.masking.streams import MaskedStream
from labkit.workbench import CHECKED
from labkit.workbench.catalog import Notebook, tagged
from labkit.workbench.kernel_process import KERNEL_OPTIONS, OwnKernel, private_sockets
from labkit.workbench.notebook_secrets import written_in

# What a kernel prints goes on to our own standard error, so it may draw bars if we may.
_IN_A_TERMINAL = "--IPKernelApp.exec_lines=__import__('sys').stderr.isatty = lambda: True"


def execute(
    notebook: Notebook, parameters: Mapping[str, Any], kernel: OwnKernel | None = None
) -> Any:
    """The executed notebook, by default from a new kernel. Its progress goes to standard error."""
    import papermill  # only now, so that a kernel can start meanwhile
    from papermill.exceptions import PapermillExecutionError

    document = copy.deepcopy(notebook.document)
    document.cells = [cell for cell in document.cells if not tagged(cell, "lab-only")]
    document.nbformat_minor = max(document.nbformat_minor, 4)
    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # its errors are raised as well
    secrets, is_terminal = Secrets(parameters, written_in(document)), sys.stderr.isatty()

    def shown(text: str) -> str:
        masked = secrets.mask(text)
        return masked if is_terminal else re.sub(r"\r\n?", "\n", masked)

    with secrets.masking_errors(), tempfile.TemporaryDirectory(prefix="labkit-") as sockets:
        try:
            return papermill.execute_notebook(
                document,
                None,
                {**parameters, CHECKED: True} if notebook.study else dict(parameters),
                kernel_name="python3",
                language="python",
                km=kernel,
                kernel_manager_class=OwnKernel,
                config=private_sockets(sockets),
                extra_arguments=[*KERNEL_OPTIONS, _IN_A_TERMINAL]
                if is_terminal
                else [*KERNEL_OPTIONS],
                progress_bar=False,
                request_save_on_cell_execute=False,
                stdout_file=MaskedStream(sys.stderr, shown),
                stderr_file=MaskedStream(sys.stderr, shown),
            )
        except PapermillExecutionError as error:
            if error.ename == KeyboardInterrupt.__name__:  # a panel stopped the kernel
                raise KeyboardInterrupt from None
            for kind in (InputError, MeasurementError):
                if error.ename == kind.__name__:
                    raise kind(error.evalue) from None
            raise MeasurementError(
                f"{notebook.path.name} failed in code cell {error.exec_count}: "
                f"{error.ename}: {error.evalue}"
            ) from error
        except RuntimeError as error:  # how nbclient reports a kernel that died or never started
            raise MeasurementError(f"{error}. Repeat the command to resume.") from error
