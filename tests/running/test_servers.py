"""Servers under load: the example, and the ways in which one can go wrong."""

import json
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import labkit
from labkit import InputError, Run
from labkit.commands.tune import charts
from labkit.formats.eventlog import read_eventlog
from labkit.measure.experiment import Harness
from labkit.measure.process import Launcher, TrialError
from labkit.running.pauses import LULL, eventlog_flags, pauses_during
from labkit.running.servers import ServerSettings, serving_of


@pytest.fixture(scope="module")
def cache():
    return labkit.example_server()


@pytest.fixture
def serve(cache, tmp_path):
    """One trial. In a command, CACHE is the example, and PIDS a file of processes to outlive."""
    pids = tmp_path / "pids"
    pids.touch()

    def filled(text):
        return text.replace("CACHE", str(cache)).replace("PIDS", str(pids))

    def run(server, load="CACHE load {port} 20", limit_s=None, **options):
        options = {k: filled(v) if isinstance(v, str) else v for k, v in options.items()}
        words = ["sh", "-c", filled(f"echo $$ >> PIDS; {server}")]
        serving = serving_of(ServerSettings(load=filled(load), **options), [words])
        with Launcher() as launcher:
            return serving.run(Harness(launcher, tmp_path, 1, limit_s), words)

    yield run
    assert not survivors(pids)


def survivors(pids):
    return [pid for pid in pids.read_text().split() if Path("/proc", pid).exists()]


@pytest.mark.parametrize(
    "ready", [{}, {"ready_line": "listening on"}, {"ready_command": "CACHE load {port} 1"}]
)
def test_a_server_is_stopped_so_that_it_writes_its_summary(serve, tmp_path, ready):
    serve(f"exec CACHE serve {{port}} 100 +RTS -s{tmp_path}/summary", **ready)
    assert "bytes allocated" in (tmp_path / "summary").read_text()


def test_a_server_behind_a_shell_is_measured_and_its_children_are_ended(serve, tmp_path):
    stray = "setsid sleep 600 & echo $! >> PIDS"
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)  # as in a job in the background
    try:
        server = f"CACHE serve {{port}} 100 +RTS -A64m -s{tmp_path}/summary"
        served = serve(f"{stray}; {server}; true", "CACHE load {port} 300")
    finally:
        signal.signal(signal.SIGINT, before)
    assert "bytes allocated" in (tmp_path / "summary").read_text()
    assert served.usage.peak_rss_bytes > 30 * 2**20


SERVER = "exec CACHE serve {port} 100"
HANGS = "sh -c 'echo $$ >> PIDS; exec sleep 600'"


@pytest.mark.parametrize(
    ("server", "options", "reason"),
    [
        ("exit 3 # {port}", {}, "ended before it was ready: exit status 3"),
        ("sleep 600 & echo $! >> PIDS # {port}", {}, "stay in the foreground"),
        ("exec sleep 600 # {port}", {"server_wait_s": 0.2}, "not ready after 0.2 s"),
        (SERVER, {"load": "false"}, "the load failed: exit status 1"),
        (SERVER, {"load": HANGS, "limit_s": 0.2}, "the load failed: timed out"),
        (
            SERVER,
            {"load": "sh -c 'kill -KILL $(cat PIDS); echo $$ >> PIDS; exec sleep 600'"},
            "ended during the load: killed by signal 9",
        ),
        (
            "trap '' INT; echo up; exec sleep 600",
            {"ready_line": "up", "load": "true", "server_wait_s": 3},
            "had not stopped 3 s after SIGINT",
        ),
    ],
)
def test_a_trial_that_goes_wrong_says_how_and_leaves_no_process(serve, server, options, reason):
    with pytest.raises(TrialError, match=reason):
        serve(server, **options)


def test_the_load_never_goes_to_something_that_was_there_before(serve, tmp_path):
    load = f"touch {tmp_path}/loaded"
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with pytest.raises(InputError, match=f"already listens on port {port}"):
            serve(SERVER, load, ready_port=port)
        with pytest.raises(TrialError, match="ended before it was ready"):
            serve(f"exec CACHE serve {port} 1", load, ready_line="listening on")
    with pytest.raises(InputError, match="succeeds before the server has started"):
        serve(SERVER, load, ready_command="true")
    assert not (tmp_path / "loaded").exists()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_labkit(cache, tmp_path, wait_until, ending):
    (pids := tmp_path / "pids").touch()
    server = shlex.join(["sh", "-c", f"echo $$ >> {pids}; exec {cache} serve {{port}} 1"])
    arguments = ["compare", server, server, "--load", HANGS.replace("PIDS", str(pids))]
    with subprocess.Popen(
        [sys.executable, "-m", "labkit", *arguments],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_until(lambda: len(survivors(pids)) == 2)
        finally:
            process.send_signal(ending)
    assert process.returncode == {signal.SIGINT: 130, signal.SIGKILL: -9}[ending]
    wait_until(lambda: not survivors(pids))


def test_syncs_are_pauses_and_concurrent_work_is_not(serve, tmp_path):
    log = tmp_path / "eventlog"
    flags = " ".join(["-xn", *eventlog_flags(log), f"-S{tmp_path}/summary"])
    period = serve(f"exec CACHE serve {{port}} +RTS {flags}", "CACHE load {port} 500").period
    tables = read_eventlog(log.read_bytes()).tables
    stops_s = [*tables["collections"]["gc_elapsed_s"], *tables["syncs"]["pause_s"]]
    assert len(tables["syncs"]) == (tmp_path / "summary").read_text().count("# sync")
    whole, during = pauses_during(log, (0, 1e12)), pauses_during(log, period)
    assert whole["longest pause"] == max(stops_s)
    assert 0 < during["p99 pause"] <= during["longest pause"]
    assert {during["p99 pause"], during["longest pause"]} <= set(stops_s)
    assert 0 < during["minor collections"] < whole["minor collections"]  # less the start's
    assert pauses_during(log, (0, 1))["longest pause"] == 0
    log.write_bytes(log.read_bytes()[:-10])
    assert pauses_during(log, period) == pauses_during(tmp_path / "absent", period) == {}


def test_compare_gives_the_pauses_of_servers(cli, cache):
    server = f"{cache} serve {{port}} 5000"
    options = ["--load", f"{cache} load {{port}} 100", "--rounds", 3, "--same-output", "--pauses"]
    result = cli("compare", server, f"{server} +RTS -xn", *options, "--json", "--no-report")
    first, second = json.loads(result.stdout)
    assert 0 < first["p99_pause_s"] <= first["longest_pause_s"]
    assert second["longest_pause_low"] < second["longest_pause_ratio"]


def test_pauses_that_are_only_put_off_are_not_compared(cli, cache):
    server = f"{cache} serve {{port}} 1000 +RTS -A256k"
    options = ["--load", f"{cache} load {{port}} 200", "--rounds", 3, "--pauses", "--no-report"]
    result = cli("compare", f"{server} -F1.1", f"{server} -O1g", *options)
    assert "-O1g” had no major collection" in result.stdout


def test_tune_tries_the_collectors_of_a_server_and_keeps_to_a_cap(cache):
    found = labkit.tune(
        f"{cache} serve {{port}} 5000",
        load=f"{cache} load {{port}} 100",
        goal="p99",
        pause_cap_ms=0.001,
        runs=9,
        time_limit_s=300,
        report=False,
    )
    run = Run(found.attrs["folder"])
    tried = {flag for plan in run.plans.values() for name in plan.variants for flag in name.split()}
    assert "-xn" in tried
    lulls_s = run.values("default", "default", LULL).values()
    assert ("-I0" in tried) == (max(lulls_s) >= 0.3)  # only a very busy machine makes a lull
    assert found["flags"][0] == []
    assert found["answer"][0].startswith("Nothing was shown to fit. The default pauses for")
    assert "not the latency of requests" in found["answer"][0]
    shown = charts.trade_off_table(run).frame
    assert {"load's time", "longest pause", "99th-percentile pause", "peak RSS"} <= set(shown)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"load": "true"}, "Say when the server is ready"),
        ({"load": "true", "ready_port": 9, "ready_line": "up"}, "with one of"),
        ({"ready_line": "up"}, "needs a load"),
        ({"goal": "throughput"}, "is for a server"),
    ],
)
def test_half_a_server_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        labkit.tune("true", **options)
