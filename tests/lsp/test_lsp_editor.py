"""The client against a real language server: python-lsp-server, since PyPI has no HLS."""

import os
import sys

import psutil
import pytest

from labkit.errors import MeasurementError
from labkit.lsp.activity import watch_until_quiet
from labkit.lsp.editor import LspEditor
from labkit.lsp.playing import Script, play, played_values
from labkit.lsp.protocol import Location, Workspace
from labkit.lsp.sessions import Launch

LIBRARY = b'def double(x):\n    """Twice as much."""\n    return 2 * x\n'
USER = 'import library\nx = ("\N{GRINNING FACE}\N{GRINNING FACE}", library.double(2))\n'.encode()


@pytest.fixture
def editor(tmp_path):
    folder = tmp_path / "a folder é"
    folder.mkdir()
    (folder / "library.py").write_bytes(LIBRARY)
    (folder / "user.py").write_bytes(USER)
    launch = Launch(
        argv=(sys.executable, "-m", "pylsp"),
        environment=os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")},
        stderr=tmp_path / "stderr",
        patience_s=600,
        quiet_s=0.1,
    )
    workspace = Workspace(folder, {"library": "library.py", "user": "user.py"})
    with LspEditor(launch, workspace, {"user": Location("user", 2, 20)}) as editor:
        yield editor
    assert not psutil.pid_exists(editor.server.process.pid)


def test_a_script_plays_on_a_real_server(editor):
    script = Script("getDefinition", ("user",), ({"user.py": USER}, {"user.py": USER + b" "}))
    played = play(editor, script, 0)
    assert [step.responses for step in played] == [[[Location("library", 1, 5)]]] * 2
    assert "GHC rebuilds" not in played_values(played)
    assert "Twice as much." in editor.hover(Location("user", 2, 20))[0]
    assert editor.completions("user", "dou") == ["double(x)"]

    editor.change("user.py", USER + b"def own(): pass\nown()\n")
    assert editor.definition(Location("user", 4, 1)) == [Location("user", 3, 5)]


def test_a_server_whose_child_keeps_working_is_never_idle(editor):
    spinner = psutil.Popen([sys.executable, "-S", "-c", "while True: pass"])
    editor.server.family = lambda: [editor.server.process, spinner]
    try:
        with pytest.raises(MeasurementError, match="never became idle"):
            watch_until_quiet(editor.server, quiet_s=0.5, patience_s=0.5)
    finally:
        spinner.kill()
        spinner.wait()
