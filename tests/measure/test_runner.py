"""The runner and the run folder, on variants whose values the test chooses."""

import dataclasses
import json
import shutil
from collections import Counter

import pandas as pd
import pytest

from labkit.errors import InputError, MeasurementError
from labkit.measure import identity, run_folder
from labkit.measure.csv_files import csv_text
from labkit.measure.experiment import Benchmark, Observation, Variant
from labkit.measure.metrics import Metric
from labkit.measure.plans import Experiment, Search
from labkit.measure.process import TrialError
from labkit.measure.results import Result
from labkit.measure.run import Run
from labkit.measure.runner import schedule
from labkit.measure.settings import Settings
from labkit.measure.study import Study


def constant(value, answer="same"):
    return lambda bench: Observation({"time": value}, answer)


def experiment_of(rounds=4, **variants):
    benchmark = Benchmark("b", [Variant(*pair) for pair in variants.items()], {"size": 7})
    return Experiment([benchmark], {"time": Metric("s")}, rounds)


def measure(folder, experiment, name="toy", **parameters):
    study = Study(name, Settings, lambda _: experiment, lambda _: Result(answer=[]))
    return study.run(Settings.parse({"out": folder, **parameters}))


@pytest.fixture(autouse=True)
def _no_load_sample(monkeypatch):
    monkeypatch.setattr("labkit.measure.runner.conditions", list)


def test_every_round_has_every_variant_once_in_an_order_that_the_seed_decides():
    experiment = experiment_of(20, a=None, b=None, c=None)

    def order(seed):
        return [(step.round, step.variant.name) for step in schedule(experiment, seed)]

    assert order(1) == order(1) != order(2)
    assert [round_ for round_, _ in order(1)] == sorted([*range(1, 21)] * 3)
    assert len(set(order(1))) == 60
    assert {name for _, name in order(1)[::3]} == {"a", "b", "c"}


def test_counts_come_before_the_first_timings():
    timed = [Benchmark(f"timed {each}", [Variant("a", None)]) for each in range(9)]
    counted = Benchmark("counted", [Variant("a", None)], rounds=1, warms_up=False)
    experiment = Experiment([*timed, counted], {}, 2)
    assert {next(schedule(experiment, seed)).benchmark.name for seed in range(9)} == {"counted"}


def test_load_during_a_count_is_not_held_against_the_timings(tmp_path):
    experiment = experiment_of(1, timed=constant(1), counted=lambda _: Observation({"calls": 5}))
    metrics = {**experiment.metrics, "calls": Metric("count", exact=True)}
    measure(tmp_path, dataclasses.replace(experiment, metrics=metrics))
    log = tmp_path / "trials.jsonl"
    trials = [
        trial | {"took_s": 100, "other_cpu_s": 10 if trial["variant"] == "timed" else 100}
        for trial in map(json.loads, log.read_text("utf-8").splitlines())
    ]
    log.write_text("".join(f"{json.dumps(trial)}\n" for trial in trials), "utf-8")
    assert Run(tmp_path).background_cores == pytest.approx(0.1)


def test_warm_up_runs_first_and_is_discarded(tmp_path):
    rounds = []

    def slow_at_first(bench):
        rounds.append(bench.round)
        return Observation({"time": 100 if len(rounds) == 1 else 2})

    run = measure(tmp_path, experiment_of(a=constant(1), b=slow_at_first))
    assert rounds == [0, 1, 2, 3, 4]
    assert run.compare("b", "b", "time").ratio == pytest.approx(2)
    results = pd.read_csv(tmp_path / "results.csv")
    assert list(results) == ["benchmark", "variant", "round", "metric", "value", "unit", "size"]
    assert results.iloc[-1].tolist() == ["b", "b", 4, "time", 2, "s", 7]


def test_a_failed_trial_is_reported_and_its_round_leaves_the_comparison(tmp_path):
    def flaky(bench):
        if bench.round == 2:
            raise TrialError("timed out after 1 s", "last words", timed_out=True)
        return Observation({"time": 2 * bench.round})

    run = measure(
        tmp_path, experiment_of(a=lambda bench: Observation({"time": bench.round}), b=flaky)
    )
    assert run.failures.to_numpy().tolist() == [
        ["b", "b", 2, "timed out", "timed out after 1 s", "last words"]
    ]
    found = run.compare("b", "b", "time")
    assert (found.rounds, found.low, found.high) == (3, pytest.approx(2), pytest.approx(2))
    with pytest.raises(MeasurementError, match="last words"):
        run.require_no_failures()


def test_a_variant_that_never_works_is_given_up(tmp_path, capsys):
    def broken(bench):
        raise TrialError("exit status 1")

    experiment = experiment_of(a=constant(1), b=broken)
    run = measure(tmp_path, experiment)
    assert (run.failures["round"].tolist(), run.missing_trials) == ([0, 1], 0)
    measure(tmp_path, experiment)
    assert "Nothing left to measure" in capsys.readouterr().err


def test_one_different_answer_disqualifies_the_variant(tmp_path):
    def cheat(bench):
        return Observation({"time": 0.1}, "other" if bench.round == 3 else "same")

    run = measure(tmp_path, experiment_of(a=constant(1), b=cheat, c=constant(1)))
    assert set(run.results["variant"]) == {"a", "c"}
    assert run.failures[["variant", "round", "status"]].to_numpy().tolist() == [
        ["b", 3, "different answer"]
    ]


def test_benchmarks_in_one_answer_group_must_agree(tmp_path):
    benchmarks = [
        Benchmark(name, [Variant("a", constant(1, answer=name))], answer_group="one program")
        for name in ("old", "new")
    ]
    run = measure(tmp_path, Experiment(benchmarks, {"time": Metric("s")}, rounds=1))
    assert run.failures["benchmark"].tolist() == ["new"]


@pytest.mark.parametrize("cut_bytes", [0, 1, 25])
def test_an_interrupted_run_resumes_and_repeats_only_a_torn_trial(tmp_path, cut_bytes):
    calls = Counter()

    def counted(bench):
        calls[bench.round] += 1
        if (bench.round, calls[bench.round]) == (3, 1):
            raise KeyboardInterrupt
        return Observation({"time": 1}, series={"heap": pd.DataFrame({"x": [bench.round]})})

    experiment = experiment_of(a=counted)
    with pytest.raises(KeyboardInterrupt):
        measure(tmp_path, experiment)
    assert Run(tmp_path).missing_trials == 2
    log = tmp_path / "trials.jsonl"
    log.write_bytes(log.read_bytes()[: -cut_bytes or None])

    run = measure(tmp_path, experiment)
    assert [json.loads(line)["round"] for line in log.read_text().splitlines()] == [1, 2, 3, 4]
    assert (calls[1], calls[2]) == (1, 2 if cut_bytes > 1 else 1)
    assert run.series("heap")["x"].tolist() == [1, 2, 3, 4]


def test_a_failure_on_a_full_disk_is_not_held_against_the_variant(tmp_path, monkeypatch):
    def needs_space(bench):
        if bench.round and shutil.disk_usage(tmp_path).free == 0:
            raise TrialError("exit status 1")
        return Observation({"time": 1})

    with monkeypatch.context() as patch:
        full = shutil.disk_usage(tmp_path)._replace(free=0)
        patch.setattr(shutil, "disk_usage", lambda _: full)
        with pytest.raises(OSError, match="No space left"):
            measure(tmp_path, experiment_of(a=needs_space))
    run = measure(tmp_path, experiment_of(a=needs_space))
    assert (len(run.results), len(run.failures)) == (4, 0)


@pytest.mark.parametrize(
    ("changes", "arguments", "named"),
    [
        ({}, {"seed": 2}, "parameter seed was 1 and is now 2"),
        ({}, {"name": "other"}, "it is a run of toy"),
        ({"inputs": {"Main.hs": "2"}}, {}, "Main.hs has changed"),
        ({"toolchains": {"GHC": "y"}}, {}, "toolchain GHC was 'x' and is now 'y'"),
        ({"rounds": 9}, {}, "rounds"),
    ],
)
def test_a_different_run_is_refused_with_what_differs(
    tmp_path, contents, changes, arguments, named
):
    experiment = experiment_of(a=constant(1))
    experiment = dataclasses.replace(experiment, inputs={"Main.hs": "1"}, toolchains={"GHC": "x"})
    measure(tmp_path, experiment)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=named):
        measure(tmp_path, dataclasses.replace(experiment, **changes), **arguments)
    assert contents(tmp_path) == before


def test_another_machine_is_a_different_run(tmp_path, monkeypatch):
    measure(tmp_path, experiment_of(a=constant(1)))
    other = dataclasses.replace(identity.this_machine(), usable_cores=999)
    monkeypatch.setattr(identity, "this_machine", lambda: other)
    with pytest.raises(InputError, match=r"usable_cores was \d+ and is now 999"):
        measure(tmp_path, experiment_of(a=constant(1)))


@pytest.mark.parametrize("name", ["results.csv", "report.html", "manifest.json"])
def test_someone_elses_files_are_never_overwritten(tmp_path, contents, name):
    (tmp_path / name).write_text('{"mine": true}')
    with pytest.raises(InputError, match=name):
        measure(tmp_path, experiment_of(a=constant(1)))
    assert contents(tmp_path) == {tmp_path / name: b'{"mine": true}'}


def test_a_folder_has_one_writer(tmp_path, monkeypatch):
    monkeypatch.setattr(run_folder, "_LOCK_WAIT_S", 0)
    with run_folder.locked(tmp_path), pytest.raises(InputError, match="Another labkit"):
        measure(tmp_path, experiment_of(a=constant(1)))


def test_a_newer_format_and_a_damaged_line_are_named(tmp_path):
    measure(tmp_path, experiment_of(a=constant(1)))
    log = tmp_path / "trials.jsonl"
    log.write_text(log.read_text().replace('"round":2', '"rou'))
    with pytest.raises(InputError, match="Line 2 "):
        Run(tmp_path)
    (tmp_path / "manifest.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="has format 2"):
        Run(tmp_path)


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    names = ["-N2 -qg", "=1+1", "@SUM(A1)", "-2+cmd|x", "-A1+1"]
    run = measure(tmp_path, experiment_of(1, **dict.fromkeys(names, constant(1))))
    written = pd.read_csv(tmp_path / "results.csv")["variant"].tolist()
    assert written == ["-N2 -qg", "'=1+1", "'@SUM(A1)", "'-2+cmd|x", "'-A1+1"]
    assert run.results["variant"].tolist() == names


def test_an_exported_table_keeps_its_headings_and_flags_as_text():
    table = pd.DataFrame({"=run.log": ["-N2 -qg", "-12.5", "-3%"]})
    assert csv_text(table).split("\n") == ["'=run.log", "'-N2 -qg", "-12.5", "-3%", ""]


def search_of(*names, stops=False):
    def choose(batches):
        for name in names:
            batches.measure_batches(Benchmark(name, [Variant("a", constant(1))]))
        if stops:
            raise KeyboardInterrupt

    return Search(choose, {"time": Metric("s")}, rounds=2)


@pytest.mark.parametrize("later", [("other",), ("first", "second", "third")])
def test_a_finished_search_stands_when_a_later_labkit_would_choose_otherwise(tmp_path, later):
    measure(tmp_path, search_of("first", "second"))
    log = (tmp_path / "trials.jsonl").read_text()
    assert list(measure(tmp_path, search_of(*later)).plans) == ["first", "second"]
    assert (tmp_path / "trials.jsonl").read_text() == log


def test_an_unfinished_search_goes_on_only_the_way_that_it_began(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        measure(tmp_path, search_of("first", stops=True))
    with pytest.raises(InputError, match="went another way"):
        measure(tmp_path, search_of("other"))
    assert list(measure(tmp_path, search_of("first", "second")).plans) == ["first", "second"]
