"""Every byte that labkit writes or prints, searched for secrets. All of them are made up."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest

import labkit
from labkit import InputError, Run
from labkit.cli import main
from labkit.measure.experiment import Benchmark, Observation, Variant
from labkit.measure.metrics import Metric
from labkit.measure.plans import Search
from labkit.measure.process import TrialError
from labkit.measure.results import Result
from labkit.measure.settings import Settings
from labkit.measure.study import Study
from labkit.workbench import jobs

ONE, TWO, PLAIN = "madeup1tokenAA", "madeup2tokenBB", "swordfish"
COMPLAINT = "the-program-complained"
# It works only if it gets the real value, which is not spelt out here.
CHECK = "sh -c 'test ${#TOKEN} = 14'"
COMMANDS = [
    f"env TOKEN={ONE} {CHECK}",
    f"env TOKEN={TWO} {CHECK}",
    f"sh -c 'echo $0 | rev >&2; echo $2 >&2; exit 1' {COMPLAINT[::-1]} --password {PLAIN}",
]
MASKED = [
    command.replace(ONE, "[secret-1]").replace(TWO, "[secret-2]").replace(PLAIN, "[secret-3]")
    for command in COMMANDS
]


def leaks(folder, *printed):
    """The places that hold a secret, in a name or a content."""
    found = {f"output {number}": text.encode() for number, text in enumerate(printed)}
    for path in folder.rglob("*"):
        found[path] = bytes(path.relative_to(folder)) + (
            path.read_bytes() if path.is_file() else b""
        )
    secrets = [each.lower().encode() for each in (ONE, TWO, PLAIN)]
    return [place for place, data in found.items() if any(each in data.lower() for each in secrets)]


def compare(out, commands=COMMANDS, *flags):
    return main(["compare", *commands, "--rounds", "3", "--no-report", "--out", str(out), *flags])


def test_a_notebooks_run_and_its_site_hold_no_secret_and_no_stderr(cli, tmp_path):
    own = {"IPYTHONDIR": str(tmp_path / "ipython"), "LABKIT_CACHE": str(tmp_path / "cache")}
    given = ["-p", "commands", json.dumps(COMMANDS), "-p", "rounds", 3, "--out", tmp_path / "run"]
    done = cli("run", "compare", *given, env=os.environ | own)
    assert done.returncode == 1
    assert f"{COMPLAINT}\n    [secret-3]" in done.stderr
    run = Run(tmp_path / "run")
    assert run.results["variant"].unique().tolist() == MASKED[:2]
    assert COMPLAINT in run.failures["stderr"][0]
    page = (run.folder / "report.html").read_text()
    assert "exit status 1" in page
    assert COMPLAINT not in page
    labkit.publish(run.folder, out=tmp_path / "site")
    assert leaks(tmp_path, done.stdout, done.stderr) == []
    assert "Recorded on" in (tmp_path / "site/compare/report.html").read_text()


def test_a_run_with_secrets_resumes_unless_one_has_changed(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("LABKIT_CACHE", str(tmp_path / "cache"))
    commands, run = COMMANDS[:2], tmp_path / "run"
    assert compare(run, commands, "--json", "--fail-over", "time=100000") == 0
    first = capsys.readouterr()
    assert [each["command"] for each in json.loads(first.out)] == MASKED[:2]
    trials = (run / "trials.jsonl").read_text().splitlines(keepends=True)
    (run / "trials.jsonl").write_text("".join(trials[:2]))
    assert compare(run, commands[::-1], "--fail-over", "time=100000") == 2
    assert "a secret in its commands has changed" in capsys.readouterr().err
    shutil.rmtree(tmp_path / "cache")
    assert compare(run, commands, "--fail-over", "time=100000") == 0
    second = capsys.readouterr()
    assert "Resuming" in second.err
    assert Run(run).missing_trials == 0
    assert leaks(tmp_path, *first, *second) == []


@pytest.mark.parametrize(
    "words",
    [
        ["compare", f"TOKEN={ONE} true", "true"],
        ["compare", f"true --password {PLAIN} | wc", "true"],
        ["compare", f"true --token {ONE} 'open", "true"],
        ["compare", f"true {'x' * 55} --token {ONE}"],
        ["tune", f"--token={ONE}", "true"],
        ["bench", f"https://ann:{ONE}@example.org/a.git", "--", "Main"],
        ["run", "compare", "-p", f"token={ONE}", "x"],
    ],
    ids=range(7),
)
def test_a_refusal_quotes_no_secret(words, tmp_path, capsys):
    assert main(words) == 2
    printed = capsys.readouterr()
    assert leaks(tmp_path, *printed) == []
    assert ONE[:7] not in printed.err


def test_a_mask_is_never_given_to_a_program(tmp_path):
    with pytest.raises(InputError, match=r"\[secret-1\] only stands for a secret"):
        labkit.compare(MASKED[:2])
    with pytest.raises(InputError, match="secrets were not stored"):
        jobs.launch(Path("compare.ipynb"), {"commands": MASKED}, tmp_path, tmp_path)


def test_a_panels_record_of_a_job_holds_no_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("LABKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "executable", shutil.which("true"))
    jobs.launch(Path("compare.ipynb"), {"commands": COMMANDS}, tmp_path / "run", tmp_path)
    assert jobs.job_of(tmp_path / "run").values == {"commands": COMMANDS}
    assert leaks(tmp_path) == []


def test_raw_files_series_and_tolerated_failures_are_masked(tmp_path, capsys):

    class Given(Settings):
        words: list[str]

    def works(bench):
        (bench.raw / "rts.txt").write_text(f"'prog' '--password' '{PLAIN}' +RTS -s")
        return Observation({"n": 1}, answer=ONE, series={"said": pd.DataFrame({"text": [ONE]})})

    def fails(bench):
        raise TrialError(f"no {ONE}", f"{COMPLAINT} {PLAIN}")

    def choose(batches):
        variants = [Variant(f"-DTOKEN={ONE}", works), Variant("guess", fails)]
        batches.measure_batches(Benchmark(f"with {ONE}", variants, may_fail=True))

    plan = Search(choose, {"n": Metric("count")}, rounds=1)
    study = Study("toy", Given, lambda _: plan, lambda _: Result(answer=[]))
    run = study.run(Given(words=["--password", PLAIN, f"-DTOKEN={ONE}"], out=str(tmp_path)))
    printed = capsys.readouterr()
    assert f"{COMPLAINT} [secret-1]" in printed.err
    assert run.series("said")["text"].tolist() == ["[secret-2]"]
    assert len(list(tmp_path.glob("raw/*/rts.txt"))) == 1
    assert leaks(tmp_path, *printed, repr(run.settings(Given))) == []


def test_the_commands_in_logs_are_masked(tmp_path, tmp_path_factory, capsys):
    results = [{"command": each, "times": [0.1, 0.2, 0.3], "mean": 0.2} for each in COMMANDS]
    logs = tmp_path_factory.mktemp("logs")
    (logs / "times.json").write_text(json.dumps({"results": results}))
    (logs / "out").write_text(f"cmd: prog --token {ONE}\nevents: Ir\nfl=a\nfn=b\n1 5\nsummary: 5\n")
    files = list(map(str, logs.iterdir()))
    assert main(["read", *files, "--json", "--no-report", "--out", str(tmp_path)]) == 0
    assert main(["read", *files]) == 0
    printed = capsys.readouterr()
    assert all(f"TOKEN=[secret-{number}]" in printed.out for number in (1, 2))
    assert leaks(tmp_path, *printed) == []


def test_an_own_notebook_loses_its_secrets_and_its_page_loses_stderr(
    tmp_path, tmp_path_factory, capfd
):
    cells = [
        "api_key = ''\nout = None",
        f"import labkit\nvariants = {dict(zip('abc', COMMANDS, strict=True))!r}\nrounds = 3",
        "run = labkit.start(labkit.study('mine', variants), globals())\nprint(variants, api_key)",
        "run.failures",
    ]
    document = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    document.cells[0].metadata.tags = ["parameters"]
    nbformat.write(document, notebook := tmp_path_factory.mktemp("own") / "mine.ipynb")
    run = labkit.run(notebook, {"api_key": TWO.upper()}, out=tmp_path)
    assert run.results["variant"].unique().tolist() == ["a", "b"]
    assert COMPLAINT in (tmp_path / "notebook.ipynb").read_text()
    assert COMPLAINT not in (tmp_path / "report.html").read_text()
    assert leaks(tmp_path, *capfd.readouterr()) == []


@pytest.fixture
def old_run(tmp_path_factory):
    """As release 73f89d1 wrote it, with the secrets in clear."""
    folder = tmp_path_factory.mktemp("old")
    compare(folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    del manifest["fingerprint"]
    (folder / "manifest.json").write_text(json.dumps(manifest))
    for path in folder.glob("*.*"):
        text = path.read_text()
        for number, secret in enumerate((ONE, TWO, PLAIN), start=1):
            text = text.replace(f"[secret-{number}]", secret)
        path.write_text(text)
    (folder / f"raw/commands-env-TOKEN-{ONE}-round-1").mkdir(parents=True)
    trials = list(map(json.loads, (folder / "trials.jsonl").read_text().splitlines()))
    next(each for each in trials if each["status"] == "ok")["series"] = {"s": f"series/{ONE}.s.csv"}
    (folder / "trials.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in trials))
    (folder / "series").mkdir()
    (folder / f"series/{ONE}.s.csv").write_text(f"text\n{ONE}\n")
    return folder


def test_an_old_run_is_opened_copied_and_published_masked(old_run, tmp_path, contents):
    before = contents(old_run)
    assert Run(old_run).results["variant"].unique().tolist() == MASKED[:2]
    Run(old_run).copy_to(tmp_path / "copy")
    labkit.publish(old_run, out=tmp_path / "site", with_stderr=True)
    assert COMPLAINT in (tmp_path / "site/compare/report.html").read_text()
    for folder in (tmp_path / "copy", tmp_path / "site/compare"):
        assert Run(folder).results.equals(Run(old_run).results)
        assert Run(folder).series("s")["text"].tolist() == ["[secret-1]"]
    assert leaks(tmp_path) == []
    assert contents(old_run) == before


def test_an_old_run_resumes_and_is_masked_on_the_way(old_run, capsys, contents):
    before = contents(old_run)
    assert compare(old_run, [COMMANDS[1], COMMANDS[0], COMMANDS[2]]) == 2
    assert contents(old_run) == before
    assert compare(old_run) == 1
    printed = capsys.readouterr()
    assert "Nothing left to measure" in printed.err
    assert leaks(old_run, *printed) == []


def test_tune_gives_its_program_the_secret_and_pastes_a_mask(probe, tmp_path, capsys):
    script = f'test ${{#TOKEN}} = 14 && exec {shlex.quote(probe("-rtsopts"))} "$@"'
    words = ["env", f"TOKEN={ONE}", "sh", "-c", script, "sh", "keep", "1000"]
    assert main(["tune", "--runs", "6", "--no-report", "--out", str(tmp_path), "--", *words]) == 0
    assert not Run(tmp_path).results.empty
    assert leaks(tmp_path, *capsys.readouterr()) == []
