"""Start JupyterLab on editable copies of the notebooks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

from labkit.errors import explained_os_errors
from labkit.files import bundled
from labkit.measure.run_folder import runs_folder

DEFAULT_FOLDER = "labkit-notebooks"
# How the lab tells its kernels where the user's notebooks are, and where it serves reports.
NOTEBOOKS_VARIABLE = "LABKIT_LAB_NOTEBOOKS"
REPORTS_VARIABLE = "LABKIT_LAB_REPORTS"
# Jupyter cannot add its token to an address with a query, so this one leads on to the first page.
START = "/labkit/start"
FIRST_PAGE_VARIABLE = "LABKIT_LAB_FIRST_PAGE"

# Jupyter's own limit is 10 MiB, past which it drops the connection without a word.
MOST_UPLOAD_BYTES = 2**31

_SERVER = "labkit.workbench.lab_server"


def lab(
    folder: str | Path = DEFAULT_FOLDER, *, port: int | None = None, browser: bool = True
) -> "subprocess.Popen[bytes]":
    """Copy the notebooks that `folder` lacks into it, start JupyterLab here, and return it."""
    argv, environment = prepare_lab(folder, port=port, browser=browser)
    return subprocess.Popen(argv, env=environment)


def prepare_lab(
    folder: str | Path, *, port: int | None, browser: bool
) -> tuple[list[str], dict[str, str]]:
    """Make the copies, and give the server's command line and environment."""
    root = Path(os.path.abspath(os.path.expanduser(folder)))
    with explained_os_errors():
        root.mkdir(parents=True, exist_ok=True)
        for notebook in bundled("notebooks").glob("*.ipynb"):
            if not os.path.lexists(root / notebook.name):
                shutil.copyfile(notebook, root / notebook.name)
    here = Path.cwd()
    # Jupyter shows nothing outside its root, which is here unless the notebooks are elsewhere.
    top = Path(os.path.commonpath([here, root]))
    first_page, shown = (
        quote("/".join(path.relative_to(top).parts)) for path in (root / "panel.ipynb", here)
    )
    argv = [
        *(sys.executable, "-m", "jupyterlab"),
        "--ServerApp.ip=127.0.0.1",
        f"--ServerApp.root_dir={top}",
        f"--ServerApp.kernel_manager_class={_SERVER}.KernelsInWorkingFolder",
        f"--ServerApp.jpserver_extensions={_SERVER}=True",
        f"--LabApp.default_url={START}",
        f"--ServerApp.tornado_settings={{'websocket_max_message_size': {MOST_UPLOAD_BYTES}}}",
        # Each of these would reach for the network.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    if port is not None:
        argv += [f"--ServerApp.port={port}", "--ServerApp.port_retries=0"]
    if not browser:
        argv.append("--no-browser")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        argv.append("--allow-root")
    ours = {
        "JUPYTER_PREFER_ENV_PATH": "1",
        "LABKIT_RUNS": str(runs_folder().absolute()),
        NOTEBOOKS_VARIABLE: str(root),
        FIRST_PAGE_VARIABLE: f"lab/tree/{first_page}?file-browser-path=/{shown}",
    }
    return argv, {**os.environ, **ours}
