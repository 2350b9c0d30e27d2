"""The worker's Core files, and how it ends."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from labkit.errors import MeasurementError
from labkit.lsp.protocol import Workspace
from labkit.studies.recompilation.engine.worker_build import BUILD_FLAGS, WORKER_SOURCES, worker_ghc

TOUR = Path(__file__).parent / "tour"


def splicing(action):
    return (
        "{-# LANGUAGE TemplateHaskell #-}\nmodule Bad where\nimport Language.Haskell.TH\n"
        "import System.Posix.Signals\n"
        f"runIO ({action}) >> pure []\n"
    )


LOOP = splicing('writeFile "started" "" >> print (length [1 :: Integer ..])')


def test_the_worker_is_clean_under_wall(tmp_path):
    flags = [flag for flag in BUILD_FLAGS if flag != "-O"]
    command = [worker_ghc().executable, "-v0", "-fno-code", "-Werror", *flags, "Main.hs"]
    checked = subprocess.run(command, cwd=WORKER_SOURCES, capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "")


def test_core_from_disk_is_the_core_that_was_written(start, tmp_path):
    workspace = Workspace(TOUR, {path.stem: path.name for path in TOUR.glob("*.hs")})
    with start(workspace, "baseline") as editor:
        from_memory = editor.diagnostics(), editor.splice_results()
    assert "[Box {width = 2, height = 3},Box {width = 1, height = 4}]=10" in from_memory[0][0].text
    with start(workspace, "per-definition") as editor:
        assert (editor.diagnostics(), editor.splice_results()) == from_memory
        assert editor.bytecode_from_core == 3
        for module in ("Base", "Mid", "Gen"):
            cached = tmp_path / "per-definition" / module
            found = editor.worker.ask(module, "examine-core", module, f"{cached}.core")
            assert found["lint"] == []
            written = cached.with_suffix(".record").read_text()
            assert all(line in written for line in found["definitions"].splitlines())


def test_a_crash_names_the_module(start, write_project):
    workspace = write_project(Bad=splicing("raiseSignal sigKILL"))
    with (
        start(workspace, "baseline") as editor,
        pytest.raises(MeasurementError, match="crashed on Bad"),
    ):
        editor.wait_until_idle()


def test_a_hung_splice_names_the_module_and_is_ended(start, write_project):
    before = set(psutil.Process().children())
    with start(write_project(Bad=LOOP), "baseline", time_limit_s=3) as editor:
        with pytest.raises(MeasurementError, match="did not finish Bad"):
            editor.wait_until_idle()
        assert set(psutil.Process().children()) <= before


def test_a_splice_cannot_disturb_the_wire(start, write_project):
    workspace = write_project(
        Bad=splicing('getContents >>= putStrLn . (++ "noise") >> fail "oops"')
    )
    with start(workspace, "baseline") as editor:
        (error,) = [each for each in editor.diagnostics() if each.severity == "error"]
    assert "oops" in error.text


PARENT = """
import sys
from pathlib import Path
from labkit.studies.recompilation.engine.editor import Engine
from labkit.lsp.protocol import Workspace
from labkit.studies.recompilation.engine.strategies import BASELINE
from labkit.studies.recompilation.engine.worker_build import worker_program
folder = Path(sys.argv[1])
workspace = Workspace(folder, {"Bad": "Bad.hs"})
with Engine(worker_program(), workspace, BASELINE, folder / "c") as editor:
    editor.wait_until_idle()
"""


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_its_parent(sent, program, write_project, tmp_path):
    folder = write_project(Bad=LOOP).folder
    with subprocess.Popen(
        [sys.executable, "-c", PARENT, folder],
        env={**os.environ, "TMPDIR": str(tmp_path)},
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as parent:
        try:
            wait_for((folder / "started").exists)
            (worker,) = psutil.Process(parent.pid).children()
        finally:
            parent.send_signal(sent)
    wait_for(lambda: has_ended(worker))
