"""The Python call of a package in `labkit.commands`, made from its settings and its result.

It measures in the caller's process and not in a kernel, so that the user's commands get the
caller's own environment.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from labkit.errors import InputError, MeasurementError, explained_os_errors
from labkit.lazy import pd
from labkit.measure.parameters import Parameter, Parameters
from labkit.measure.results import CommandResult
from labkit.measure.run import Run
from labkit.measure.study import Study

P = TypeVar("P", bound=Parameters)


@cache
def python_call(name: str) -> Callable[..., pd.DataFrame]:
    package = import_module(f"labkit.commands.{name}")
    study: Study[Any, CommandResult] = package.STUDY
    described = study.settings.described().values()
    taken = [each for each in described if each.spelling.place != "notebook only"]
    taken.sort(key=lambda each: not each.is_operand)
    report = inspect.Parameter("report", inspect.Parameter.KEYWORD_ONLY, default=True)
    signature = inspect.Signature([*map(_keyword, taken), report])

    def call(*arguments: object, **keywords: object) -> pd.DataFrame:
        given = signature.bind(*arguments, **keywords).arguments
        has_report = given.pop("report", True)
        with explained_os_errors():
            result, run = study.perform(settings_of_call(study.settings, given))
            if run:
                _show_failures(run)
            if run and has_report:
                draw_report(run)
        result.require_success()
        table = result.table()
        if run:
            table.attrs["folder"] = run.folder
        return table

    call.__name__ = call.__qualname__ = name
    call.__module__ = "labkit"
    call.__signature__ = signature  # type: ignore[attr-defined]
    lines = [f"{each.name}: {each.meaning}" for each in taken]
    call.__doc__ = "\n".join(
        [str(package.__doc__).strip(), "", *lines, "report: write report.html"]
    )
    return call


def settings_of_call(kind: type[P], given: Mapping[str, object]) -> P:
    """Where a notebook would take its example, a command or a call is missing its operand."""
    settings = kind.from_call(given)
    for each in kind.described().values():
        if each.is_operand and not getattr(settings, each.name):
            raise InputError(f"There is nothing to work on. Give {each.meaning}.")
    return settings


def draw_report(run: Run) -> None:
    from labkit.workbench.notebook_runs import draw  # Jupyter takes a second to load

    draw(run)


def _show_failures(run: Run) -> None:
    """A command ends with them. A call returns its table all the same."""
    try:
        run.require_no_failures()
    except MeasurementError as failures:
        print(failures, file=sys.stderr)


def _keyword(parameter: Parameter) -> inspect.Parameter:
    if parameter.is_operand:
        return inspect.Parameter(parameter.name, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    default = tuple(parameter.default) if isinstance(parameter.default, list) else parameter.default
    return inspect.Parameter(parameter.name, inspect.Parameter.KEYWORD_ONLY, default=default)
