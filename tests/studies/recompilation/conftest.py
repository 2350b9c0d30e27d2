import itertools

import pytest

from labkit.studies.recompilation.engine.editor import Editor, Workspace
from labkit.studies.recompilation.engine.strategies import STRATEGIES
from labkit.studies.recompilation.worker_build import worker_program


@pytest.fixture(scope="session")
def program():
    return worker_program()


@pytest.fixture
def write_project(tmp_path):
    """Makes a workspace from the text of each module."""

    def write(**modules):
        folder = tmp_path / "src"
        folder.mkdir(exist_ok=True)
        for name, text in modules.items():
            (folder / f"{name}.hs").write_text(text)
        return Workspace(folder, {name: f"{name}.hs" for name in modules})

    return write


@pytest.fixture
def start(program, tmp_path):
    """Starts an editor. Editors of one strategy share a cache, unless told to be `cold`."""
    fresh = itertools.count()

    def start_editor(workspace, strategy, *, cold=False, **options):
        cache = tmp_path / (f"cold-{next(fresh)}" if cold else strategy)
        return Editor(program, workspace, STRATEGIES[strategy], cache, **options)

    return start_editor
