"""Commands that end with a status other than 0, or never."""

import json

import pytest

import labkit
from labkit import MeasurementError, Run
from labkit.commands.bench import plan, time_limit
from labkit.commands.bench.result import conclude
from labkit.measure.records import Trial


@pytest.fixture
def commit(repository, counting_to):
    """Commits of one program, which differ in the script that runs it."""
    return lambda script: repository.commit(script, counting_to(100) | {"run.sh": script})


@pytest.fixture
def short_limit(monkeypatch):
    """For the script that sleeps. The others get the real limit, so that load fails no test."""
    hold, given = time_limit.Limit.hold, []

    def impatiently(limit, measure, harness):
        script = measure.args[0].candidate.subject
        given.append((script, limit))
        return hold(
            time_limit.Limit(0.05, limit.origin) if "sleep" in script else limit, measure, harness
        )

    monkeypatch.setattr(time_limit.Limit, "hold", impatiently)
    return given


def bench(repository, rev, **options):
    table = labkit.bench(repository.folder, "sh run.sh", rev=rev, rounds=3, report=False, **options)
    return Run(table.attrs["folder"])


def test_a_linter_is_counted_and_another_status_is_another_job(repository, commit):
    revs = [commit("Main; exit 3"), commit("Main; exit 0")]
    with pytest.raises(MeasurementError, match="give --exit-status 3"):
        bench(repository, revs[0])
    run = bench(repository, revs, exit_status=3)
    assert run.failures.empty
    assert any(name.startswith("residency") for name in run.results["benchmark"])
    result = conclude(run)
    assert {each.verdict for each in result.outcomes[1].figures.values()} == {"different output"}
    assert "has another exit status" in result.answer[0]


def test_a_commit_that_never_ends_fails_its_gate(repository, commit, short_limit):
    revs = [commit("true"), commit("sleep 600")]
    message = (
        r"timed out after .* s \(the default limit, scaled from .*; raise it with --time-limit"
    )
    with pytest.raises(MeasurementError, match=message):
        bench(repository, revs, fail_over="time=5")
    assert short_limit[0] == ("true", time_limit.UNSCALED)
    (limit,) = {limit for _, limit in short_limit[1:]}
    assert time_limit.LEAST_S <= limit.seconds < time_limit.UNSCALED_S


def test_a_range_that_starts_broken_takes_its_limit_from_the_next_commit(
    repository, commit, short_limit, tmp_path
):
    first = repository.commit("broken", {"Main.hs": "main = ("})
    for number in range(8):
        commit(f"true {number}")
    commit("sleep 600")
    options = {"most_builds": 4, "out": tmp_path / "run"}
    bench(repository, f"{first}..HEAD", **options)
    assert {script for script, limit in short_limit if limit == time_limit.UNSCALED} == {"true 0"}

    before, trials = short_limit[-1][1], tmp_path / "run/trials.jsonl"
    trials.write_text("".join(trials.read_text().splitlines(keepends=True)[:-1]))
    short_limit.clear()
    bench(repository, f"{first}..HEAD", **options)
    assert {limit for _, limit in short_limit} == {before}


def test_a_given_limit_is_the_commands_and_not_the_builds(repository, commit):
    with pytest.raises(MeasurementError, match=r": timed out after 0.01 s \(raise it with --time-"):
        bench(repository, commit("sleep 600"), time_limit_s=0.01, cache=False)


def test_an_unfinished_run_from_before_the_default_limit_resumes(
    repository, commit, monkeypatch, tmp_path
):
    revs, out = [commit("true"), commit(":")], tmp_path / "run"
    with monkeypatch.context() as earlier:
        earlier.setattr(plan._Procedure, "_needs_a_first_run", lambda _: False)
        bench(repository, revs, out=out)
    manifest = json.loads((out / "manifest.json").read_text())
    del manifest["facts"]["times_first_variant"], manifest["parameters"]["exit_status"]
    (out / "manifest.json").write_text(json.dumps(manifest | {"searching": True}))
    (out / "trials.jsonl").write_text("")
    assert bench(repository, revs, out=out).missing_trials == 0


@pytest.mark.parametrize(
    ("values", "ordinary_s", "counting_s"),
    [({"time": 0.01, "cpu": 0.01}, 30, 120), ({"time": 2, "cpu": 4}, 200, 2000), ({}, 450, 4500)],
)
def test_the_limit_has_a_floor_and_allows_for_threads_and_suites(values, ordinary_s, counting_s):
    trial = Trial(benchmark="", variant="", round=1, status="ok", ended="", took_s=9, values=values)
    assert time_limit.scaled_from("first", [trial]).seconds == ordinary_s
    assert time_limit.for_counting([trial]).seconds == counting_s
