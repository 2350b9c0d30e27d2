"""Real signals and a real write failure, against the real command."""

import json
import multiprocessing
import os
import random
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import product

import nbformat
import pytest

import labkit


@pytest.fixture
def stalling(tmp_path):
    """A command that works three times, then hangs with a detached child until `go` exists."""
    (tmp_path / "program").write_text(
        "echo >> calls\n"
        "if [ $(wc -l < calls) -gt 3 ] && [ ! -e go ]; then\n"
        "  setsid sleep 600 & echo $$ $! > pids.part; mv pids.part pids; wait\n"
        "fi\n"
    )
    return "sh program"


def trial_keys(log):
    return [(trial["variant"], trial["round"]) for trial in map(json.loads, log.splitlines())]


def comparison_with(command, through_a_kernel):
    if not through_a_kernel:
        return ["compare", "true", command, "--rounds", "5", "--out", "run"]
    commands = json.dumps(["true", command])
    return ["run", "compare", "-p", "commands", commands, "-p", "rounds", "5", "--out", "run"]


def start(arguments, folder):
    return subprocess.Popen(
        [sys.executable, "-m", "labkit", *arguments],
        cwd=folder,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # ignored under `&`
    )


@pytest.mark.parametrize(
    ("stop", "through_a_kernel"),
    [*product([signal.SIGINT, signal.SIGKILL], [False, True]), (signal.SIGTERM, True)],
)
def test_a_stopped_run_leaves_no_child_and_resumes(
    cli, tmp_path, wait_until, is_running, stalling, stop, through_a_kernel
):
    arguments = comparison_with(stalling, through_a_kernel)
    process = start(arguments, tmp_path)
    try:
        wait_until((tmp_path / "pids").exists)
    finally:
        os.killpg(process.pid, stop)
    _, stderr = process.communicate()
    assert "Traceback" not in stderr
    assert process.returncode == (-9 if stop == signal.SIGKILL else 130)
    pids = list(map(int, (tmp_path / "pids").read_text().split()))
    wait_until(lambda: not any(map(is_running, pids)))

    log = tmp_path / "run/trials.jsonl"
    finished = log.read_text()
    assert trial_keys(finished).count((stalling, 2)) == 1
    (tmp_path / "go").touch()
    assert cli(*arguments, cwd=tmp_path).returncode == 0
    assert log.read_text().startswith(finished)
    assert len(trial_keys(log.read_text())) == len(set(trial_keys(log.read_text()))) == 10


DEAF_CELL = """
import os, pathlib, signal, time
signal.signal(signal.SIGINT, lambda *_: pathlib.Path("told to stop").touch())
pathlib.Path("pid.part").write_text(str(os.getpid()))
os.rename("pid.part", "pid")
time.sleep(600)
"""


def test_a_kernel_that_dies_as_it_is_stopped_gives_no_traceback(tmp_path, wait_until):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(DEAF_CELL)])
    nbformat.write(notebook, tmp_path / "deaf.ipynb")
    process = start(["run", "deaf.ipynb", "--out", "run"], tmp_path)
    try:
        wait_until((tmp_path / "pid").exists)
        process.send_signal(signal.SIGINT)
        wait_until((tmp_path / "told to stop").exists)
        # papermill looks at its kernel once a second. Frozen so long, it is sure to see the death.
        process.send_signal(signal.SIGSTOP)
        with suppress(ProcessLookupError):  # on a busy machine, it may have been killed already
            os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)
        time.sleep(1.1)
        process.send_signal(signal.SIGCONT)
        _, stderr = process.communicate()
    finally:
        process.kill()
    assert process.returncode == 130
    assert stderr.strip().startswith("labkit: Stopped.")
    assert len(stderr.strip().splitlines()) == 1


def test_a_write_that_runs_out_of_room_loses_no_finished_trial(cli, tmp_path):
    arguments = ["compare", "true", "echo", "--rounds", 30, "--out", tmp_path]
    full = cli(
        *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
    )
    assert full.returncode == 1
    assert "finished trials are kept" in full.stderr.splitlines()[-1]
    log = tmp_path / "trials.jsonl"
    finished = log.read_text().rpartition("\n")[0]
    assert 10 < len(trial_keys(finished)) < 60

    assert cli(*arguments).returncode == 0
    assert log.read_text().startswith(finished)
    assert len(trial_keys(log.read_text())) == len(set(trial_keys(log.read_text()))) == 60


def forked_comparison(folder, rounds):
    """Forked, since starting Python anew would take most of each life."""
    options = {"rounds": rounds, "out": folder, "report": False}
    arguments = (labkit.compare, None, (["true", "sleep 0.002"],), options)
    process = multiprocessing.get_context("fork").Process(None, *arguments)
    process.start()
    return process


def test_fifty_kills_at_random_moments_lose_and_repeat_no_trial(tmp_path, wait_until):
    log, chance, finished = tmp_path / "trials.jsonl", random.Random(1), ""
    log_size = lambda: log.stat().st_size if log.exists() else 0  # noqa: E731
    for life in range(50):
        before, process = log_size(), forked_comparison(tmp_path, 1000)
        if life % 3 == 2:  # among the trials; the others fall anywhere from start-up on
            wait_until(lambda before=before: log_size() > before)
        time.sleep(chance.uniform(0, 0.02 if life % 3 == 2 else 0.15))
        process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        text = log.read_text() if log.exists() else ""
        assert text.startswith(finished)
        finished = text[: text.rfind("\n") + 1]
    assert len(trial_keys(finished)) >= 16
    labkit.compare(["true", "sleep 0.002"], rounds=1000, out=tmp_path, report=False)
    assert log.read_text().startswith(finished)
    assert len(trial_keys(log.read_text())) == len(set(trial_keys(log.read_text()))) == 2000


def test_two_runs_aimed_at_one_folder_measure_each_trial_once(tmp_path):
    processes = [forked_comparison(tmp_path, 50) for _ in range(2)]
    for process in processes:
        process.join()
    assert 0 in [process.exitcode for process in processes]
    keys = trial_keys((tmp_path / "trials.jsonl").read_text())
    assert len(keys) == len(set(keys)) == 100
    assert len(labkit.Run(tmp_path).results) == 300
