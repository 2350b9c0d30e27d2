import json
import shlex
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import labkit
from labkit import InputError, MeasurementError, Run
from labkit.commands.compare.result import conclude
from labkit.measure.records import read_trials


def compare(*commands, **options):
    return labkit.compare(commands, report=False, **{"rounds": 3, **options})


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return shlex.quote(str(path))


def test_json_is_all_that_standard_output_holds(cli, tmp_path):
    result = cli("compare", "sleep 0.2", "echo hello", "--rounds", 6, "--json", "--out", tmp_path)
    first, second = json.loads(result.stdout)
    assert result.returncode == 0
    assert list(first) == ["command", "elapsed_s", "cpu_s", "peak_rss_bytes"]
    assert list(second) == [*first, "ratio", "low", "high", "verdict"]
    assert (second["command"], second["verdict"]) == ("echo hello", "faster")
    assert second["low"] < second["ratio"] < second["high"] < 1
    assert first["elapsed_s"] >= 0.2
    assert "is faster" in (tmp_path / "report.html").read_text()


def test_when_everything_fails_there_is_still_a_report_and_valid_json(cli, tmp_path):
    failing = "sh -c 'echo out of luck >&2; exit 4'"
    result = cli("compare", failing, "sleep 600", "--time-limit", 1, "--json", "--out", tmp_path)
    assert result.returncode == 1
    assert json.loads(result.stdout)[1]["ratio"] is None
    for text in (result.stderr, (tmp_path / "report.html").read_text()):
        assert "out of luck" in text
        assert "timed out after 1 s" in text


def test_output_is_checked_only_on_request():
    assert not compare("echo a", "echo b")["failed"].any()
    table = compare("echo a", "echo b", "printf 'a\\n'", same_output=True)
    assert table["failed"].tolist() == [False, True, False]
    assert table["ratio"].isna().tolist() == [True, True, False]


@pytest.mark.parametrize("lapse", ["exit 1", "sleep 600"])
def test_a_command_that_fails_in_one_round_is_never_faster(tmp_path, lapse):
    body = f"echo >> {tmp_path}/calls; [ $(wc -l < {tmp_path}/calls) != 3 ] || {lapse}"
    commands = ["sleep 0.1", script(tmp_path / "flaky", body)]
    with pytest.raises(MeasurementError, match=r"Cannot hold .* (failed|timed out) in 1 trial"):
        compare(*commands, rounds=5, time_limit_s=2, fail_over=["time=5"], out=tmp_path / "run")
    result = conclude(Run(tmp_path / "run"))
    assert result.as_json()[1]["ratio"] < 1
    assert result.as_json()[1]["verdict"] == "cannot tell"
    assert result.answer[0].endswith("in 1 trial.")


def test_a_command_can_be_compared_with_itself():
    table = compare("true", "true")
    assert table["command"].tolist() == ["true", "true"]
    assert len(Run(table.attrs["folder"]).results.query("metric == 'total cpu'")) == 6


def test_no_shell_sees_the_words(tmp_path):
    record = script(tmp_path / "my program", f'printf "%s," "$@" > {tmp_path}/seen')
    compare("true", f"""{record} '$HOME' "a b" '|' * -x=1""")
    assert (tmp_path / "seen").read_text() == "$HOME,a b,|,*,-x=1,"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("echo a | cat", "Write: sh -c 'echo a | cat'"),
        ("echo a >/dev/null", "without a shell"),
        ("echo a 2>/dev/null", "without a shell"),
        ("echo a; echo b", "without a shell"),
        ("A=1 true", "write: env A=1 true"),
        ("no-such-program", "Cannot run 'no-such-program'"),
        ("echo 'open", "no closing quotation"),
        (" ", "is not a command"),
    ],
)
def test_a_command_that_cannot_run_is_refused_first(tmp_path, command, message):
    with pytest.raises(InputError) as refusal:
        compare(f"touch {tmp_path}/ran", command)
    assert message in str(refusal.value)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["{}", "sh {}"])
def test_a_changed_program_is_a_different_run(tmp_path, contents, command):
    command = command.format(script(tmp_path / "program", "true"))
    compare("true", command, out=tmp_path / "run")
    before = contents(tmp_path / "run")
    script(tmp_path / "program", "true; true")
    with pytest.raises(InputError, match="program has changed"):
        compare("true", command, out=tmp_path / "run")
    assert contents(tmp_path / "run") == before


def test_a_program_that_changes_during_the_run_stops_it(tmp_path):
    body = f"echo >> {tmp_path}/calls; [ $(wc -l < {tmp_path}/calls) -lt 3 ] || echo >> $0"
    with pytest.raises(MeasurementError, match="changed during the run"):
        compare("true", script(tmp_path / "program", body), out=tmp_path / "run")
    assert Run(tmp_path / "run").results.query("variant != 'true'")["round"].max() == 1


def test_a_commands_own_output_file_is_no_input(tmp_path, capsys):
    (tmp_path / "output").write_text("old")
    commands = ["true", f"dd if=/dev/urandom of={tmp_path}/output count=1"]
    for _ in range(2):
        assert not compare(*commands, out=tmp_path / "run")["failed"].any()
    assert "Nothing left to measure" in capsys.readouterr().err


def test_the_run_folder_does_not_name_the_home_folder(tmp_path, monkeypatch, contents):
    monkeypatch.setenv("HOME", str(tmp_path))
    failing = script(tmp_path / "fails", "echo $0 >&2; exit 1")
    works = script(tmp_path / "works", "true")
    table = labkit.compare([works, failing, "~/works"], rounds=1, out="~/run")
    assert table["command"][0] == works
    for content in contents(Path(tmp_path / "run")).values():
        assert bytes(tmp_path) not in content


def test_other_work_during_the_trials_is_recorded(tmp_path):
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as load:
        try:
            compare("sleep 0.3", "sleep 0.3", out=tmp_path)
            used_s = psutil.Process(load.pid).cpu_times().user
        finally:
            load.kill()
    recorded_s = sum(trial.other_cpu_s for trial in read_trials(tmp_path))
    assert recorded_s > used_s / 5  # the rest went by during set-up and warm-up


def test_two_runs_take_turns_on_the_machine(tmp_path, monkeypatch):
    monkeypatch.delenv("LABKIT_MEASURING")
    monkeypatch.setenv("LABKIT_CACHE", str(tmp_path / "new cache"))
    alone = script(
        tmp_path / "alone", f"mkdir {tmp_path}/busy && sleep 0.3 && rmdir {tmp_path}/busy"
    )
    code = f"import labkit; labkit.compare([{alone!r}] * 2, rounds=3, report=False)"
    runs = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert [Run(folder).failures.empty for folder in tmp_path.glob("runs/*")] == [True, True]


def test_a_cause_above_a_long_usage_text_is_shown(cli, tmp_path):
    body = "echo the cause >&2; yes 'a line of usage' | head -n 900 >&2; echo the end >&2; exit 1"
    result = cli("compare", "true", script(tmp_path / "refuses", body), "--out", tmp_path / "run")
    page = (tmp_path / "run/report.html").read_text().partition("</main>")[0]
    assert "exit status 1" in page
    for said in ("the cause", "the end"):
        assert said in result.stderr
        assert said not in page


def test_without_a_report_no_heavy_library_is_loaded(tmp_path):
    argv = [sys.executable, "-X", "importtime", "-m", "labkit", "compare", "true", "true"]
    argv += ["--no-report", "--out", tmp_path]
    result = subprocess.run(argv, capture_output=True, text=True, check=True)
    assert not {"pandas", "numpy", "altair", "papermill"} & set(result.stderr.split())
    assert not (tmp_path / "report.html").exists()
    assert len(Run(tmp_path).results) == 60
