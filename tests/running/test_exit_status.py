"""Programs whose normal exit status is not 0."""

import json
import shlex

import pytest

import labkit
from labkit import InputError, MeasurementError, Run
from labkit.commands.compare.settings import CompareSettings
from labkit.commands.tune.settings import TuneSettings
from labkit.commands.tune.target import target_of
from labkit.measure.experiment import Harness
from labkit.measure.process import Launcher, TrialError


def shell(script):
    return shlex.join(["sh", "-c", script])


def compare(*scripts, **options):
    table = labkit.compare(list(map(shell, scripts)), rounds=3, report=False, **options)
    return Run(table.attrs["folder"])


@pytest.fixture
def linter(probe, tmp_path):
    """A Haskell program behind a script, which ends with `status` unless the program fails."""

    def write(status):
        path = tmp_path / "lint"
        program = shlex.quote(probe("-threaded", "-rtsopts"))
        path.write_text(f'#!/bin/sh\n{program} keep 100 "$@" && exit {status}\n')
        path.chmod(0o755)
        return str(path)

    return write


def test_the_option_is_repeatable_and_0_is_still_accepted(cli):
    commands = [shell("exit 1"), shell("exit 2"), "true"]
    options = ["--exit-status=2", "--exit-status=1", "--rounds=3", "--no-report", "--json"]
    done = cli("compare", *commands, *options)
    assert done.returncode == 0, done.stderr
    assert all(each["elapsed_s"] for each in json.loads(done.stdout))


def test_only_a_plain_status_that_never_varies_has_the_option_named(tmp_path, capsys):
    count = f"echo >> {tmp_path}/runs; exit $(wc -l < {tmp_path}/runs)"
    once = f"! mkdir {tmp_path}/once"
    compare("exit 3", count, once, "kill -9 $$", "exit 127")
    (named,) = (line for line in capsys.readouterr().err.splitlines() if "--exit-status" in line)
    assert "exit status 3 (if that is normal, give --exit-status 3" in named


def test_a_signal_a_time_out_and_another_status_still_fail():
    run = compare("kill -USR1 $$", "exit 2", exit_status=1)
    assert run.results.empty
    run = compare("trap 'exit 1' TERM; sleep 600", "sleep 600", exit_status=1, time_limit_s=0.01)
    assert set(run.failures["status"]) == {"timed out"}


@pytest.mark.parametrize("status", [-9, 137, 256, "one", True])
def test_what_is_no_plain_status_is_refused(status):
    with pytest.raises(InputError, match="Bad parameter exit_status"):
        CompareSettings.parse({"exit_status": status})


def test_another_status_is_another_answer():
    run = compare("exit 1", ":; exit 1", "exit 0", exit_status=1, same_output=True)
    assert set(run.failures["variant"]) == {shell("exit 0")}
    assert run.failures["reason"][0].endswith("exit status 1' in round 1")


def test_a_run_from_before_the_option_resumes_only_without_it(tmp_path):
    compare("true", ":", out=tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    del manifest["parameters"]["exit_status"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    (tmp_path / "trials.jsonl").write_text("")
    assert compare("true", ":", out=tmp_path).missing_trials == 0
    with pytest.raises(InputError, match=r"exit_status was \[\] and is now \[1\]"):
        compare("true", ":", out=tmp_path, exit_status=1)


def test_a_gate_counts_a_linters_allocation(linter):
    commands = [linter(1)] * 2
    run = compare(*commands, exit_status=1, fail_over="allocated=50")
    assert run.median("allocated", shell(commands[0]), "allocated") > 0


@pytest.mark.parametrize(("in_study", "in_notebook"), [([1], []), ([], [1])])
def test_a_study_of_your_own_accepts_a_status(in_study, in_notebook):
    study = labkit.study("mine", {"a": "false", "b": "false"}, exit_status=in_study)
    run = study.run(study.settings.parse({"rounds": 1, "exit_status": in_notebook}))
    assert set(run.results["variant"]) == {"a", "b"}


def test_a_load_and_a_stopped_server_may_end_with_the_status():
    server = "trap 'exit 2' INT; echo ready; while :; do sleep 0.01; done"
    options = {"load": "false", "ready_line": "ready", "same_output": True}
    run = compare(server, "echo ready; exit 2", exit_status=[1, 2], **options)
    assert set(run.results["variant"]) == {shell(server)}
    assert "the server ended" in run.failures["reason"][0]
    assert {each.exit_status for each in run.trials(*run.plans) if each.status == "ok"} == {1}


def test_tune_names_the_option_and_then_discards_flags_that_change_the_status(linter):
    program = linter('$(case "$*" in *" -"[AON]*) echo 0 ;; *) echo 3 ;; esac)')
    options = {"runs": 6, "time_limit_s": 300, "any_output": True, "report": False}
    with pytest.raises(MeasurementError, match="give --exit-status 3"):
        labkit.tune(program, **options)
    run = Run(labkit.tune(program, exit_status=3, **options).attrs["folder"])
    assert set(run.failures["status"]) == {"different answer"}


def test_flags_that_the_runtime_refuses_do_not_pass_for_a_linters_status(linter, tmp_path):
    target = target_of(linter(1), TuneSettings(exit_status=[1], any_output=True))
    with Launcher() as launcher, pytest.raises(TrialError, match="refused its flags"):
        target.measure(["-qz"], 300, True, Harness(launcher, tmp_path, 1, None))
