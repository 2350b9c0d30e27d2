"""The search, on real programs."""

import json
import re
import shlex
import subprocess

import pytest

import labkit
from labkit import InputError, MeasurementError, Run
from labkit.commands.tune import charts, outcome
from labkit.commands.tune.result import conclude
from labkit.commands.tune.settings import TuneSettings
from labkit.measure.stats import Comparison
from labkit.running.command_lines import with_flags


@pytest.fixture(scope="module")
def program(probe):
    return probe("-threaded", "-rtsopts")


def tune(*words, runs=8, time_limit_s=300, **options):
    """With a time limit that a busy machine cannot make a run pass."""
    table = labkit.tune(words, runs=runs, time_limit_s=time_limit_s, report=False, **options)
    return table.iloc[0], Run(table.attrs["folder"])


def tried(run):
    return {
        flag for plan in run.manifest.benchmarks for name in plan.variants for flag in name.split()
    }


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def test_a_bad_default_is_beaten_in_fresh_rounds_and_the_search_resumes(cli, probe, tmp_path):
    # Every few hundred collections copy the whole list: many times slower than any other flags.
    crippled = probe("-rtsopts", "-with-rtsopts=-K64m -A16k -F1.05")
    arguments = ["tune", "--runs", 16, "--time-limit", 300, "--json", "--out", tmp_path]
    arguments += ["--", crippled, "keep", 35000]
    found = json.loads(cli(*arguments).stdout)
    assert found["flags"]
    assert found["low"] <= found["ratio"] <= found["high"] < 1
    assert found["search_runs"] <= 16 < found["runs"]
    assert "not threaded" in found["answer"]
    run = Run(tmp_path)
    assert not [flag for flag in tried(run) if flag.startswith(("-N", "-q", "-xn"))]
    confirmed = run.compare("confirmation", " ".join(found["flags"]), "total elapsed")
    assert found["ratio"] == pytest.approx(confirmed.ratio)
    lines = conclude(run).paste.lines
    assert subprocess.run(lines["command line"], shell=True).returncode == 0
    built_in = shlex.split(lines["Cabal"])[-1].removeprefix("-with-rtsopts=").split()
    assert built_in[0] == "-K64m"
    assert built_in[-len(found["flags"]) :] == found["flags"]
    assert "Time against memory" in (tmp_path / "report.html").read_text()

    log = tmp_path / "trials.jsonl"
    kept = "".join(log.read_text().splitlines(keepends=True)[:-3])
    log.write_text(kept)
    again = json.loads(cli(*arguments).stdout)
    assert log.read_text().startswith(kept)
    assert (again["flags"], again["runs"]) == (found["flags"], found["runs"])


def test_a_search_that_stopped_has_no_answer_and_goes_on(program, tmp_path):
    stop = script(tmp_path / "reset", f"echo >> {tmp_path}/n; [ $(wc -l < {tmp_path}/n) != 7 ]")
    with pytest.raises(InputError, match=r"The reset .* failed"):
        tune(program, "keep", 50000, reset=stop, out=tmp_path / "run")
    assert "unfinished" in outcome.answer(Run(tmp_path / "run"))[0]
    before = (tmp_path / "run/trials.jsonl").read_text()
    found, run = tune(program, "keep", 50000, reset=stop, out=tmp_path / "run")
    assert (tmp_path / "run/trials.jsonl").read_text().startswith(before)
    assert not run.manifest.searching
    assert found["search_runs"] <= 8


def test_a_program_with_nothing_to_gain_keeps_its_default(probe):
    found, run = tune(probe("-rtsopts"), "churn", 1, runs=6, budget_s=60)
    if found["flags"]:  # a false gain is allowed one time in forty, but never an unconfirmed one
        assert found["high"] < 1
    else:
        assert (found["ratio"], conclude(run).paste.lines) == (1, {})
        assert found["answer"].startswith("Keep the default.")


def test_a_candidate_that_misbehaves_is_discarded_and_shown(probe, tmp_path):
    # Whichever settings come first get the three nurseries with which the program goes wrong.
    wrapper = script(
        tmp_path / "wrap",
        f"""case "$*" in *" -"[AOF]*" -s"*) echo >> {tmp_path}/n
          case $(wc -l < {tmp_path}/n) in 1) bad=-A16m;; 2) bad=-A64m;; 3) bad=-A1m;; esac
        esac
        exec {probe("-rtsopts")} fragile "$@" +RTS $bad""",
    )
    found, run = tune(wrapper, runs=7, time_limit_s=8)
    shown = charts.discarded_table(run).frame
    reasons = {why.partition(" after ")[0] for why in shown["why"]}
    assert reasons == {"changed the output", "exit status 1", "timed out"}
    assert " ".join(found["flags"]) not in set(shown["flags"])
    run.require_no_failures()


def test_a_memory_cap_below_the_default_is_met_even_at_a_cost(probe):
    greedy = probe("-rtsopts", "-with-rtsopts=-A128m")
    found, run = tune(greedy, "churn", 1000000, memory_cap="60M", runs=14)
    assert run.median("confirmation", " ".join(found["flags"]), "peak RSS") < 60 * 2**20
    assert "over the cap" in found["answer"]


def test_the_answer_gives_what_the_flags_cost_in_its_second_sentence(probe, monkeypatch):
    def one_guess(search):
        search._challenge("nursery", "a large one", (), [("-A128m",)])

    monkeypatch.setattr("labkit.commands.tune.search._Search.explore", one_guess)
    monkeypatch.setattr("labkit.commands.tune.search._Search.refine", lambda _: None)
    # In that nursery it is over before it collects, so its only pause is over an empty heap.
    found, _ = tune(probe("-rtsopts"), "keep", 150000, goal="pause")
    assert found["answer"].startswith("Use -A128m: the longest pause is ")
    assert re.search(r"^[^:]*: .*?\. It costs .*peak RSS, .*\. That is from", found["answer"])
    assert [cost["low"] > 1.2 for cost in found["costs"] if cost["metric"] == "peak RSS"] == [True]


def test_memory_is_lowered_only_within_the_time_allowed(probe):
    greedy = probe("-rtsopts", "-with-rtsopts=-A128m")
    found, run = tune(greedy, "churn", 300000, goal="memory", slowdown_cap=1000, runs=10)
    assert found["high"] < 0.6
    confirmed = run.compare("confirmation", " ".join(found["flags"]), "total elapsed")
    assert confirmed.high < 11
    strict = run.settings(TuneSettings).model_copy(
        update={"slowdown_cap": 90 * confirmed.high - 100}
    )
    assert "not shown to be within" in outcome.outcome(run.made_with(strict)).objection


def test_a_flag_that_does_nothing_is_dropped(probe, monkeypatch):
    def lucky_search(search):
        search._challenge("nursery", "as if by luck", (), [("-A8k", "-F1.2")])

    monkeypatch.setattr("labkit.commands.tune.search._Search.explore", lucky_search)
    monkeypatch.setattr("labkit.commands.tune.search._Search.refine", lambda _: None)
    # It keeps nothing, so -F has no old generation to size.
    roomy = probe("-rtsopts", "-with-rtsopts=-A128m")
    found, run = tune(roomy, "churn", 50000, goal="memory")
    assert found["flags"] == ["-A8k"]
    assert list(run.plans["confirmation"].variants) == ["default", "-A8k"]
    assert list(charts.statistics_table(run).frame) == ["", "default", "-A8k"]


def test_the_pause_goal_is_judged_on_pauses(program):
    found, run = tune(program, "keep", 400000, goal="pause", runs=12)
    assert "-xn" in tried(run)
    if candidate := outcome.outcome(run).candidate:  # on a busy machine, any pause may be long
        confirmed = run.compare("confirmation", candidate, "longest pause")
        assert found["ratio"] == (confirmed.ratio if confirmed.high < 1 else 1)
    assert "longest pause" in found["answer"] or "did not show a gain" in found["answer"]


def test_standard_input_is_given_to_every_run(program, tmp_path):
    with pytest.raises(MeasurementError, match="fails with no flags added: exit status 1"):
        tune(program, "stdin")
    (tmp_path / "input").write_text("1000\n")
    assert tune(program, "stdin", stdin=tmp_path / "input")[1].failures.empty


def test_output_that_varies_needs_its_option(program):
    with pytest.raises(InputError, match="Give --any-output"):
        tune(program, "clock")
    assert "Only the exit status" in tune(program, "clock", any_output=True)[0]["answer"]


def test_a_written_file_is_compared_too(program, tmp_path):
    wrapper = script(tmp_path / "wrap", f'date +%N > {tmp_path}/result; exec {program} "$@"')
    with pytest.raises(InputError, match="output differs"):
        tune(wrapper, "churn", 1, outputs=[tmp_path / "result"])


def test_a_program_that_keeps_its_work_needs_a_reset(program, tmp_path):
    (state := tmp_path / "state").touch()
    with pytest.raises(InputError, match="Give --reset"):
        tune(program, "once", state)
    _, run = tune(program, "once", state, reset=f"truncate -s0 {state}")
    assert min(run.values("default", "default", "allocated").values()) > 10**7


def test_a_wrapper_that_hides_its_arguments_needs_ghcrts(program, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("GHCRTS", "-M1m")  # the user's own is not the default
    wrapper = script(tmp_path / "wrap", f"exec {program} keep 50000")
    with pytest.raises(InputError, match="Give --ghcrts"):
        tune(wrapper)
    _, run = tune(wrapper, ghcrts=True)
    assert "inherits GHCRTS" in capsys.readouterr().err
    assert run.values("default", "default", "allocated")
    assert run.failures.empty


def test_what_cannot_be_tuned_says_what_to_do(probe, program):
    with pytest.raises(InputError, match="Link it with -rtsopts"):
        tune(probe(), "churn", 1)
    with pytest.raises(InputError, match="not a Haskell program"):
        tune("true")
    with pytest.raises(InputError, match="Raise --budget"):
        tune(program, "idle", budget_s=2, time_limit_s=None)
    with pytest.raises(InputError, match="such as 500m"):
        tune(program, memory_cap="500")


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("p a +RTS -N -RTS", "p a +RTS -N -RTS F"),
        ("p a -- b", "p a F -- b"),
        ("wrap {} a", "wrap F a"),
    ],
)
def test_flags_go_where_the_users_program_reads_them_last(command, expected):
    words = with_flags(command.split(), ["-A1m"])
    assert " ".join(words) == expected.replace("F", "+RTS -A1m -RTS")
    assert with_flags(command.split(), []) == command.replace("{}", "").split()


@pytest.mark.parametrize(
    ("low", "high", "is_said"), [(0.84, 1.03, True), (0.97, 1.03, False), (1.1, 1.2, False)]
)
def test_a_gain_that_the_rounds_leave_open_is_mentioned(low, high, is_said):
    found = outcome.Outcome((), "-O64m", Comparison((low * high) ** 0.5, low, high, rounds=8))
    said = " ".join(outcome.unsettled_gain(found))
    assert said.startswith("8 rounds cannot rule out a gain of 16%") if is_said else not said
