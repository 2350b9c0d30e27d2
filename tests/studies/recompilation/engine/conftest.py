import itertools

import pytest

from labkit.studies.recompilation.engine.editor import Engine
from labkit.studies.recompilation.engine.strategies import STRATEGIES


@pytest.fixture
def start(program, tmp_path):
    """Starts an editor. Editors of one strategy share a cache, unless told to be `cold`."""
    fresh = itertools.count()

    def start_editor(workspace, strategy, *, cold=False, **options):
        cache = tmp_path / (f"cold-{next(fresh)}" if cold else strategy)
        return Engine(program, workspace, STRATEGIES[strategy], cache, **options)

    return start_editor
