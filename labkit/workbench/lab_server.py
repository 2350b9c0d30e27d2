"""What labkit adds to the Jupyter server: where kernels start, a first page, and reports."""

import os
from pathlib import Path
from typing import Any

from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from jupyter_server.utils import url_path_join
from tornado import web

from labkit.measure.records import MANIFEST
from labkit.measure.run_folder import REPORT
from labkit.workbench.jupyter import FIRST_PAGE_VARIABLE, REPORTS_VARIABLE, START


class KernelsInWorkingFolder(AsyncMappingKernelManager):
    """Jupyter would start each beside its notebook, where relative paths lead nowhere."""

    def cwd_for_path(self, path: str, **_: Any) -> str:
        return os.getcwd()


class _Start(JupyterHandler):
    @web.authenticated
    def get(self) -> None:
        self.redirect(self.base_url + os.environ[FIRST_PAGE_VARIABLE])


class _Report(JupyterHandler):
    """A run may lie outside Jupyter's root, and Jupyter would not let a report draw its charts."""

    @property
    def content_security_policy(self) -> str:
        return f"{super().content_security_policy}; sandbox allow-scripts"  # no access to the lab

    @web.authenticated
    def get(self) -> None:
        folder = Path(self.get_query_argument("run", strip=False))
        report = folder / REPORT
        if report.is_symlink() or not (report.is_file() and (folder / MANIFEST).is_file()):
            raise web.HTTPError(404)
        self.finish(report.read_bytes())


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    address = url_path_join(server.base_url, "labkit/report")
    start = url_path_join(server.base_url, START)
    server.web_app.add_handlers(".*$", [(start, _Start), (address, _Report)])
    os.environ[REPORTS_VARIABLE] = address
