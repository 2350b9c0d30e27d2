"""The call that a notebook makes after its parameters cell."""

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stderr
from pathlib import Path
from typing import Any

from labkit.charts.theme import draw_offline
from labkit.errors import LabkitError, explained_os_errors
from labkit.measure.parameters import Parameters
from labkit.measure.run import Run
from labkit.measure.run_folder import existing_manifest
from labkit.measure.study import Study
from labkit.workbench import CHECKED, JUST_MEASURED, WITHHOLDING
from labkit.workbench.catalog import declarations
from labkit.workbench.current_run import require_sound_parameters, watch
from labkit.workbench.withholding import withheld

# How papermill begins the cell that it injects.
_INJECTED = "# Parameters\n"


@contextmanager
def _in_own_names(settings: type[Parameters]) -> Iterator[None]:
    try:
        yield
    except LabkitError as error:
        raise type(error)(settings.in_own_names(str(error))) from None


def _calm_progress(namespace: Mapping[str, Any]) -> AbstractContextManager[object]:
    """JupyterLab shows standard error in red. Under papermill, it goes on to a terminal."""
    is_interactive = "get_ipython" in namespace and not namespace.get(CHECKED)
    is_papermill = any(cell.startswith(_INJECTED) for cell in namespace.get("In", []))
    return redirect_stderr(sys.stdout) if is_interactive and not is_papermill else nullcontext()


def start(study: Study[Any, Any], namespace: Mapping[str, Any]) -> Run:
    """Run `study` with the parameters among a notebook's `globals()`; or redraw an earlier run."""
    draw_offline()
    require_sound_parameters(namespace)
    names = [name for name in study.settings.model_fields if name in namespace]
    if not namespace.get(CHECKED):
        # Plain papermill assigns a misspelt name with only a warning. Its cell is in the history.
        injected = [cell for cell in namespace.get("In", []) if cell.startswith(_INJECTED)]
        own = "\n".join(cell for cell in namespace.get("In", []) if cell not in injected)
        given = declarations(injected[-1]) if injected else {}
        names += [name for name in given if not re.search(rf"^{name}\b *[:=]", own, re.M)]
    settings = study.settings.parse({name: namespace.get(name) for name in names})
    with _in_own_names(study.settings), explained_os_errors(), _calm_progress(namespace):
        run = study.run(settings)
        copy = Path(settings.out).expanduser() if settings.redraw and settings.out else None
        if copy and existing_manifest(copy) == run.manifest:
            study.write_claims(Run(copy))  # a study that only its own notebook defines
        if namespace.get(JUST_MEASURED):
            run = Run(run.folder, just_measured=True)
    if namespace.get(WITHHOLDING):
        run = withheld(run)
    if not namespace.get(CHECKED):  # labkit's own runner stops at the first failure
        watch(namespace, run, study.settings.model_fields)
    return run
