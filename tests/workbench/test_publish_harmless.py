"""Publishing changes only what it wrote, and reveals only what it was asked to."""

import json
import shutil
from pathlib import Path

import nbformat
import pytest

import labkit
from labkit import InputError, Run
from labkit.cli import main
from labkit.workbench.authorship import is_labkits, mark
from labkit.workbench.catalog import find_notebook
from labkit.workbench.site.ledger import Ledger
from labkit.workbench.withholding import (
    series_without_output,
    withheld,
    withhold_from,
    without_output,
)

SECRET = "hunter2-s3cr3t"


@pytest.fixture(scope="module")
def leaky(tmp_path_factory):
    """A run with two commands that differ only in a home folder, and one that fails."""
    folder = tmp_path_factory.mktemp("leaky")
    (folder / "fail.sh").write_text(f"echo 'token <{SECRET}>' >&2; exit 1")
    commands = ["echo /home/alice/x", "echo /home/bob/x", "echo https://example.org/home/page"]
    labkit.compare([*commands, f"sh {folder}/fail.sh"], rounds=3, out=folder / "run", report=False)
    return folder / "run"


def files_with(text, found):
    return [path for path, content in found.items() if text.encode() in content]


def test_a_site_keeps_the_users_files_and_secrets(leaky, tmp_path, contents, capsys):
    site, run = tmp_path / "site", shutil.copytree(leaky, tmp_path / "run")
    (site / "compare").mkdir(parents=True)
    mine = {"compare/mine.json": b'"/home/alice"', "compare/latin.csv": b"caf\xe9"}
    for name, content in mine.items():
        (site / name).write_bytes(content)
    (tmp_path / "outside").write_text("outside-text")
    (run / "series").mkdir()
    (run / "series/link.csv").symlink_to(tmp_path / "outside")
    damaged = shutil.copytree(leaky, tmp_path / "damaged")
    (damaged / "manifest.json").write_text("{")

    assert main(["publish", str(damaged), str(run), "--out", str(site), "--with-stderr"]) == 2
    assert f"Not published: {damaged}." in capsys.readouterr().err
    assert SECRET in (site / "compare/report.html").read_text()

    labkit.publish(run, out=site)
    published = {path: data for path, data in contents(site).items() if data not in mine.values()}
    for private in (SECRET, "/alice", "/home/bob", "outside-text"):
        assert not files_with(private, published)
    assert {name: (site / name).read_bytes() for name in mine} == mine
    results = Run(site / "compare").results
    assert results["value"].tolist() == Run(run).results["value"].tolist()
    names = ["echo ~user1/x", "echo ~user2/x", "echo https://example.org/home/page"]
    assert results["variant"].unique().tolist() == names


def test_a_site_keeps_no_second_copy_of_its_files(tmp_path):
    staged, site = tmp_path / "staged/run", tmp_path / "site"
    staged.mkdir(parents=True)
    for name in ("downloads.js", "results.csv"):
        (staged / name).write_text("as an earlier release wrote it")
    Ledger(site).write_folder(staged)
    Ledger(site).write_front_page("")
    assert [path.name for path in site.glob("run/*")] == ["results.csv"]


def test_publishing_runs_no_code_of_an_edited_notebook(leaky, tmp_path, monkeypatch):
    run, trace = shutil.copytree(leaky, tmp_path / "run"), tmp_path / "it ran"
    code = f"open({str(trace)!r}, 'w')"
    (tmp_path / "my_study.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    document = find_notebook("compare").document
    mark(document)
    assert is_labkits(document, "a notebook that has changed since")
    document.cells[0] = nbformat.v4.new_code_cell(code)
    document.metadata.labkit.study = "my_study:STUDY"
    nbformat.write(document, run / "notebook.ipynb")
    labkit.publish(run, out=tmp_path / "site")
    assert not trace.exists()
    assert "it ran" in (tmp_path / "site/compare/notebook.ipynb").read_text()


@pytest.mark.parametrize("obstacle", ["file", "edit", "linked file", "dead link", "linked folder"])
def test_nothing_in_the_way_is_overwritten(obstacle, tmp_path, contents):
    staged, site, outside = tmp_path / "staged/run", tmp_path / "site", tmp_path / "outside"
    for folder in (staged / "tables", outside):
        folder.mkdir(parents=True)
    (staged / "a.csv").write_text("new")
    (staged / "tables/t.csv").write_text("ours")
    (outside / "t.csv").write_text("ours")
    target = site / "run/tables/t.csv"
    if obstacle == "file":
        target.parent.mkdir(parents=True)
    else:
        Ledger(site).write_folder(staged)
        target.unlink()
    if obstacle == "linked folder":
        target.parent.rmdir()
        target.parent.symlink_to(outside)
    elif "link" in obstacle:
        target.symlink_to(outside / ("t.csv" if obstacle == "linked file" else "absent"))
    else:
        target.write_text("mine")
    (staged / "a.csv").write_text("newer")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="Move it away"):
        Ledger(site).write_folder(staged)
    assert contents(tmp_path) == before


def test_a_run_whose_data_is_a_link_is_refused(leaky, tmp_path):
    run = shutil.copytree(leaky, tmp_path / "run")
    (run / "trials.jsonl").unlink()
    (run / "trials.jsonl").symlink_to(leaky / "trials.jsonl")
    with pytest.raises(InputError, match=r"trials\.jsonl is a link"):
        labkit.publish(run, out=tmp_path / "site")


def test_an_own_notebook_loses_only_the_outputs_that_show_stderr(leaky):
    run = Run(leaky)
    shown = [labkit.show.failures(run), run.failures, run.results]
    outputs = [
        nbformat.v4.new_output(
            "display_data", {"text/html": x._repr_html_(), "text/plain": repr(x)}
        )
        for x in shown
    ]
    outputs.append(nbformat.v4.new_output("stream", text=run.failures["stderr"][0]))
    document = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=outputs)])
    withhold_from(document, run)
    table, _, results, _ = document.cells[0].outputs
    assert SECRET not in json.dumps(document)
    assert "exit status 1" in table.data["text/html"]
    assert results.data["text/plain"] == repr(run.results)


def test_what_a_failed_build_printed_is_withheld_from_a_series(leaky, tmp_path):
    text = f'commit,failure\na,\nb,"Main.hs: error:\n{SECRET}"\n'
    assert series_without_output(text) == "commit,failure\na,\nb,[withheld]\n"
    folder = shutil.copytree(leaky, tmp_path / "run")
    (folder / "series").mkdir()
    (folder / "series/commits.csv").write_text(text)
    table = withheld(Run(folder)).series_table("series/commits.csv", ["failure"])
    assert table["failure"].tolist() == ["", "[withheld]"]


def test_output_that_a_reason_quotes_is_withheld(leaky, tmp_path):
    path = Path(shutil.copytree(leaky, tmp_path / "run")) / "trials.jsonl"
    trials = [json.loads(line) for line in path.read_text().splitlines()]
    for trial in trials:
        trial["answer"] = SECRET if "bob" in trial["variant"] else "fine"
        if "reason" in trial:
            trial["reason"] = f"the worker died: {SECRET}"
    path.write_text("".join(f"{json.dumps(trial)}\n" for trial in trials))
    kept = without_output(Run(path.parent))
    assert SECRET not in repr(kept)
    assert {trial.reason for trial in kept} == {"", "the worker died"}
    assert len({trial.answer for trial in kept}) == 2
