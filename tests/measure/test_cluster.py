"""Runs on a real Dask cluster on loopback."""

import fcntl
import json
import os
import shlex
import signal
import subprocess
import sys
import threading

import pytest
from distributed import LocalCluster

import labkit
from labkit import InputError, Run


@pytest.fixture(scope="module")
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster:
        yield cluster.scheduler_address


def test_a_lost_workers_round_is_run_again_and_counted_once(scheduler, tmp_path, wait_until):
    # The launcher's parent is the worker. `mkdir` fails if another trial is running.
    (tmp_path / "trial").write_text(
        f"cd {shlex.quote(str(tmp_path))}\n"
        "worker=$(cut -d' ' -f4 /proc/$PPID/stat)\n"
        "if [ $(cat calls | wc -l) = 9 ] && mkdir hung; then\n"
        "  echo $worker > hung/pid; sleep 600\nfi\n"
        "mkdir busy || exit 1\necho $worker $1 >> calls\nsleep 0.02\nrmdir busy\n"
    )
    (tmp_path / "calls").touch()

    def kill_the_hung_worker():
        pid = wait_until(lambda: "".join(p.read_text() for p in tmp_path.glob("hung/pid")))
        os.kill(int(pid), signal.SIGKILL)

    killer = threading.Thread(target=kill_the_hung_worker)
    killer.start()
    commands = [shlex.join(["sh", str(tmp_path / "trial"), name]) for name in "ab"]
    options = {"rounds": 8, "out": tmp_path / "run", "report": False}
    labkit.compare(commands, scheduler=scheduler, **options)
    killer.join()

    run = Run(tmp_path / "run")
    trials = list(map(json.loads, (run.folder / "trials.jsonl").read_text().splitlines()))
    assert sorted(trial["round"] for trial in trials) == sorted([*range(1, 9)] * 2)
    assert run.failures.empty
    assert set(run.results["machine"]) == run.manifest.machines.keys()
    calls = [line.split() for line in (tmp_path / "calls").read_text().splitlines()]
    assert len({worker for worker, _ in calls}) >= 2
    # The kill left one trial without its pair, and no other worker finished that round for it.
    assert all(
        a[0] == b[0] and a[1] != b[1] for a, b in zip(calls[9::2], calls[10::2], strict=True)
    )
    with pytest.raises(InputError, match="measured on a cluster"):
        labkit.compare(commands, **options)


def test_workers_wait_on_a_lock_that_any_user_can_take(scheduler, tmp_path):
    command = shlex.join(["touch", str(tmp_path / "ran")])
    options = {"scheduler": scheduler, "rounds": 1, "out": tmp_path / "run", "report": False}
    client = threading.Thread(target=labkit.compare, args=([command, "true"],), kwargs=options)
    shared = os.open("/tmp", os.O_RDONLY)
    try:
        fcntl.flock(shared, fcntl.LOCK_EX)
        client.start()
        client.join(5)
        assert not (tmp_path / "ran").exists()
    finally:
        os.close(shared)
    client.join()
    assert (tmp_path / "ran").exists()


def test_the_client_of_a_study_needs_no_toolchain(scheduler, tmp_path, monkeypatch):
    monkeypatch.setenv("LABKIT_CACHE", str(tmp_path / "empty"))  # the workers have started already
    given = {"compilers": "9.12.1", "workloads": "compiler", "rounds": 2}
    run = labkit.run("parallel_gc", given, scale="smoke", scheduler=scheduler)
    assert not (tmp_path / "empty").exists()
    assert (run.missing_trials, len(run.failures)) == (0, 0)
    assert len(run.series("heap"))
    assert "a cluster of 1 machine" in (run.folder / "report.html").read_text()


def test_a_search_shares_each_step_out_and_resumes(scheduler, probe, capsys):
    command = [probe("-rtsopts"), "keep", 50000]
    found = labkit.tune(command, runs=8, scheduler=scheduler, report=False)
    run = Run(found.attrs["folder"])
    first, second = run.manifest.benchmarks[1:3]
    assert first.factors == second.factors
    assert first.variants.keys().isdisjoint(second.variants)
    labkit.tune(command, runs=8, scheduler=scheduler, out=run.folder, report=False)
    assert "Nothing left to measure" in capsys.readouterr().err
    assert set(run.results["machine"]) == run.manifest.machines.keys()
    with pytest.raises(InputError, match="not a Haskell program"):
        labkit.tune("true", scheduler=scheduler)


def test_no_dask_or_no_scheduler_says_what_to_do(monkeypatch):
    with pytest.raises(InputError, match="No Dask scheduler answers"):
        labkit.compare(["true", "true"], scheduler="no such://address")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"labkit\[cluster\]"):
        labkit.compare(["true", "true"], scheduler="tcp://127.0.0.1:1")


@pytest.mark.parametrize(
    ("address", "message"),
    [("tls://127.0.0.1:1", "over TLS"), ("http://127.0.0.1:1", "dashboard")],
)
def test_an_address_of_another_kind_says_what_to_do(address, message):
    with pytest.raises(InputError, match=message):
        labkit.compare(["true", "true"], scheduler=address)


@pytest.fixture
def hanging(tmp_path, wait_until):
    """A command whose one worker is in the middle of a trial: it, the cluster and the trial."""
    (tmp_path / "trial").write_text("echo $$ >> calls; exec sleep 600\n")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        code = (
            "import sys, labkit.cli, labkit.measure.cluster as cluster;"
            "cluster._WORKER_S = 5; sys.exit(labkit.cli.main())"
        )
        argv = [sys.executable, "-c", code, "compare", "sh trial", "sh trial"]
        argv += ["--scheduler", cluster.scheduler_address]
        with subprocess.Popen(argv, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as client:
            try:
                pid = wait_until(lambda: "".join(p.read_text() for p in tmp_path.glob("calls")))
                yield client, cluster, int(pid)
            finally:
                client.kill()


def test_with_every_worker_lost_the_client_says_so_and_ends(hanging):
    client, cluster, _ = hanging
    cluster.scale(0)
    _, stderr = client.communicate(timeout=120)
    assert client.returncode == 1
    assert "The cluster has no worker" in stderr
    assert stderr.splitlines()[-1].startswith("labkit: Every worker was lost.")


def test_a_lost_scheduler_gets_one_line(hanging):
    client, cluster, _ = hanging
    cluster.sync(cluster.scheduler.close)
    _, stderr = client.communicate(timeout=120)
    assert (client.returncode, "Traceback" in stderr) == (1, False), stderr
    assert stderr.splitlines()[-1].startswith("labkit: The scheduler was lost.")


def test_after_ctrl_c_a_worker_ends_its_trial_and_starts_no_other(
    hanging, tmp_path, wait_until, is_running
):
    client, cluster, pid = hanging
    client.terminate()
    assert client.wait() == 130
    wait_until(lambda: not is_running(pid))
    with cluster.get_client() as watcher:
        executing = lambda dask_worker: len(dask_worker.state.executing)  # noqa: E731
        wait_until(lambda: not any(watcher.run(executing).values()))
    assert (tmp_path / "calls").read_text().split() == [str(pid)]
