"""Real signals and a real write failure, against the real command."""

import json
import os
import resource
import signal
import subprocess
import sys
from itertools import product

import pytest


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


@pytest.mark.parametrize(
    ("stop", "through_a_kernel"),
    [*product([signal.SIGINT, signal.SIGKILL], [False, True]), (signal.SIGTERM, True)],
)
def test_a_stopped_run_leaves_no_child_and_resumes(
    cli, tmp_path, wait_until, is_running, stalling, stop, through_a_kernel
):
    arguments = ["compare", "true", stalling, "--rounds", "5", "--out", "run"]
    if through_a_kernel:
        commands = json.dumps(["true", stalling])
        arguments = [
            "run",
            "compare",
            "-p",
            "commands",
            commands,
            "-p",
            "rounds",
            "5",
            "--out",
            "run",
        ]
    process = subprocess.Popen(
        [sys.executable, "-m", "labkit", *arguments],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # ignored under `&`
    )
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
