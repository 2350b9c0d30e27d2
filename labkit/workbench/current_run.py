"""Keep a notebook's `run` to the parameters that made it.

A kernel keeps a name's old value when the cell that should replace it fails, or is not run. Later
cells would then show the previous result as if it were new.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

from labkit.errors import InputError
from labkit.measure.run import Run

_NAME = "run"
_STARTS = re.compile(rf"^[ \t]*{_NAME} *= *(?:\w+\.)?start\(", re.M)
_ASSIGNED = re.compile(r"^(\w+) *(?::[^=\n]+)?=(?!=)", re.M)

_UNFINISHED = "The cell that measures did not finish. Run it again."
_BROKEN = "The cell that sets the parameters failed. Correct it, and run it again."
_CHANGED = "The parameter {} has changed. Run the cell that measures again."


class _Withdrawn:
    """Stands in for a run. Any use of it says why there is no result."""

    def __init__(self, cause: str, run: Run) -> None:
        self.cause = cause
        self._message = f"{cause} The previous result is labkit.Run({str(run.folder)!r})."

    def __repr__(self) -> str:
        return self._message

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):  # IPython looks for ways to display it
            raise AttributeError(name)
        raise InputError(self._message)


class _Watch:
    """Sets `run` after each cell, for as long as the notebook gives that name nothing else."""

    def __init__(self, shell: Any, run: Run, parameters: Iterable[str]) -> None:
        self._shell, self._run = shell, run
        self._held: Run | _Withdrawn = run
        # As text, which a change made in place cannot follow.
        self._made_with = {name: repr(shell.user_ns.get(name)) for name in parameters}
        self._is_broken = self._is_superseded = False

    def before_cell(self, cell: Any) -> None:
        if self._sets_parameters(cell.raw_cell):
            self._is_broken = False
        if _STARTS.search(cell.raw_cell):
            self._is_superseded = True
        self._update()

    def after_cell(self, result: Any) -> None:
        source = result.info.raw_cell if result else ""
        if self._sets_parameters(source) and not result.success:
            self._is_broken = True
        self._update()

    def _sets_parameters(self, source: str) -> bool:
        return not self._made_with.keys().isdisjoint(_ASSIGNED.findall(source))

    def _update(self) -> None:
        namespace = self._shell.user_ns
        if namespace.get(_NAME) is self._held:
            cause = self._cause()
            self._held = namespace[_NAME] = _Withdrawn(cause, self._run) if cause else self._run
        else:
            self._shell.events.unregister("pre_run_cell", self.before_cell)
            self._shell.events.unregister("post_run_cell", self.after_cell)

    def _cause(self) -> str:
        if self._is_broken:
            return _BROKEN
        if self._is_superseded:
            return _UNFINISHED
        namespace = self._shell.user_ns
        changed = (
            name for name, was in self._made_with.items() if repr(namespace.get(name)) != was
        )
        return next(map(_CHANGED.format, changed), "")


def require_sound_parameters(namespace: Mapping[str, Any]) -> None:
    """After their cell has failed, some of them still have their old values."""
    held = namespace.get(_NAME)
    if isinstance(held, _Withdrawn) and held.cause == _BROKEN:
        raise InputError(_BROKEN)


def watch(namespace: Mapping[str, Any], run: Run, settings: Iterable[str]) -> None:
    """The parameters are the `settings`, and all else that was assigned in a cell with one."""
    shell = namespace["get_ipython"]() if "get_ipython" in namespace else None
    if shell is None or shell.user_ns is not namespace:
        return
    parameters = set(settings)
    earlier = (set(_ASSIGNED.findall(cell)) for cell in namespace["In"] if not _STARTS.search(cell))
    parameters.update(*[names for names in earlier if names & parameters])
    found = _Watch(shell, run, sorted(parameters - {_NAME}))
    shell.events.register("pre_run_cell", found.before_cell)
    shell.events.register("post_run_cell", found.after_cell)
