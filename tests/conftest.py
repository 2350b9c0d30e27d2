import functools
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

import labkit
from labkit.haskell.build import build_program
from labkit.lsp.protocol import Workspace
from labkit.studies.recompilation.engine.worker_build import worker_program
from labkit.toolchains.ghc import find_ghc
from labkit.toolchains.install import install
from labkit.toolchains.pins import load_pin

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def cli():
    """Run the real command, and check that it never shows a traceback or prints NaN as JSON."""

    def run(*arguments, **options):
        argv = [sys.executable, "-m", "labkit", *map(str, arguments)]
        result = subprocess.run(argv, capture_output=True, text=True, **options)
        assert "Traceback" not in result.stderr, result.stderr
        if "--json" in argv and result.stdout:
            json.loads(result.stdout, parse_constant=pytest.fail)
        return result

    return run


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(0.02)
        return result

    return wait


@pytest.fixture(scope="session")
def is_running():
    def check(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return check


@pytest.fixture(scope="session")
def parallel_gc_folder(tmp_path_factory):
    """A real `reproduce` of the parallel-GC study, for tests that only read it."""
    folder = tmp_path_factory.mktemp("reproduced") / "with {a} space"
    claims = labkit.reproduce(["parallel_gc"], scale="smoke", out=folder)
    assert not claims.attrs["errors"]
    return folder / "parallel_gc"


@pytest.fixture(scope="session")
def probe():
    """Build tests/programs/Probe.hs, a small program with a mode for each behaviour to test."""

    def build(*flags, ghc="9.12.1"):
        sources = Path(__file__).parent / "programs"
        return str(build_program(find_ghc(ghc), sources, "Probe.hs", ["-Wall", "-Werror", *flags]))

    return build


@pytest.fixture(scope="session")
def record(probe, tmp_path_factory):
    """Run the probe with some RTS flags, and give the folder that has its logs and `stderr`."""

    @functools.cache
    def run(mode, flags, ghc="9.12.1"):
        folder = tmp_path_factory.mktemp("logs")
        eventlog = ["-eventlog"] if ghc == "8.10.7" else []
        program = probe("-threaded", "-rtsopts", *eventlog, ghc=ghc)
        with (folder / "stderr").open("wb") as stderr:
            argv = ["probe", *mode.split(), "+RTS", *flags.split()]
            subprocess.run(argv, executable=program, cwd=folder, stderr=stderr, check=True)
        return folder

    return run


@pytest.fixture(scope="session")
def contents():
    """Every file below a folder, to show that nothing in it changed."""
    return lambda folder: {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def lab_server(tmp_path, monkeypatch, wait_until):
    """A real `labkit lab`, with Jupyter's own record of its address and token."""
    for name in ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "jupyter"))
    argv = [sys.executable, "-m", "labkit", "lab", "my notebooks", "--no-browser"]
    with subprocess.Popen(argv, cwd=tmp_path) as server:
        try:
            # The page that opens the browser is written after the record.
            wait_until(lambda: list(tmp_path.glob("jupyter/jpserver-*-open.html")))
            record = json.loads((tmp_path / f"jupyter/jpserver-{server.pid}.json").read_text())
            wait_until(psutil.Process(server.pid).net_connections)
            yield record
        finally:
            server.terminate()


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


@pytest.fixture(scope="session")
def sample_project(tmp_path_factory):
    """A copy of one of tests/projects."""

    def copy(name):
        source = Path(__file__).parent / "projects" / name
        return shutil.copytree(source, tmp_path_factory.mktemp("project") / name, symlinks=True)

    return copy


@pytest.fixture
def build_tools(monkeypatch, tmp_path_factory):
    """Real Cabal, Stack and GHC 9.12.1 on the PATH, with no repository to reach for."""
    home = tmp_path_factory.getbasetemp()
    (home / "cabal").mkdir(exist_ok=True)
    (home / "cabal/config").touch()
    monkeypatch.setenv("CABAL_DIR", str(home / "cabal"))
    monkeypatch.setenv("STACK_ROOT", str(home / "stack"))
    folders = [install(load_pin(name)) / "bin" for name in ("cabal-3.14.2.0", "stack-3.7.1")]
    folders += [find_ghc("9.12.1").executable.parent, "/usr/bin", "/bin"]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))


PROGRAM = """main :: IO ()
main = print (sum (map (length . show) [1 .. {} :: Int]))
"""


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.git("init", "-q")

    def git(self, *arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        argv = ["git", "-C", self.folder, *who, "-c", "protocol.file.allow=always", *arguments]
        return subprocess.run(argv, check=True, capture_output=True, text=True).stdout.strip()

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def commit(self, subject, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "my project")


@pytest.fixture
def other_repository(tmp_path):
    return Repository(tmp_path / "other")


@pytest.fixture(scope="session")
def counting_to():
    """Sources whose allocation is in proportion to a number."""
    return lambda number: {"Main.hs": PROGRAM.format(number)}


@pytest.fixture
def git_lfs(monkeypatch):
    monkeypatch.setenv("PATH", str(install(load_pin("git-lfs-3.7.1")) / "bin"), prepend=os.pathsep)
