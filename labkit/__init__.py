"""labkit's public names. Each is loaded on first use, so that `labkit --help` is instant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from labkit.commands import command_names
from labkit.errors import InputError, LabkitError, MeasurementError

if TYPE_CHECKING:
    from labkit.haskell.example_server import example_server
    from labkit.measure.run import Run
    from labkit.workbench import show
    from labkit.workbench.all_runs import runs
    from labkit.workbench.catalog import notebooks
    from labkit.workbench.checkup import doctor
    from labkit.workbench.jupyter import lab
    from labkit.workbench.kernel import start
    from labkit.workbench.notebook_runs import run
    from labkit.workbench.own_study import Expectation, study
    from labkit.workbench.panels import panel
    from labkit.workbench.plugin_flags import splice_plugin
    from labkit.workbench.reproduction import reproduce
    from labkit.workbench.site.publishing import publish

__all__ = [
    "Expectation",
    "InputError",
    "LabkitError",
    "MeasurementError",
    "Run",
    "doctor",
    "example_server",
    "lab",
    "notebooks",
    "panel",
    "publish",
    "reproduce",
    "run",
    "runs",
    "show",
    "splice_plugin",
    "start",
    "study",
]
__all__ += command_names()  # compare, read, tune and the like

_HOMES = {
    "Expectation": "workbench.own_study",
    "Run": "measure.run",
    "doctor": "workbench.checkup",
    "example_server": "haskell.example_server",
    "lab": "workbench.jupyter",
    "notebooks": "workbench.catalog",
    "panel": "workbench.panels",
    "publish": "workbench.site.publishing",
    "reproduce": "workbench.reproduction",
    "run": "workbench.notebook_runs",
    "runs": "workbench.all_runs",
    "splice_plugin": "workbench.plugin_flags",
    "start": "workbench.kernel",
    "study": "workbench.own_study",
}


def __getattr__(name: str) -> Any:
    if name == "show":
        return import_module("labkit.workbench.show")
    if name in command_names():
        return import_module("labkit.workbench.calls").python_call(name)
    if name not in _HOMES:
        raise AttributeError(f"module 'labkit' has no attribute {name!r}")
    return getattr(import_module(f"labkit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
