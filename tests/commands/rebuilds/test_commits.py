"""`labkit rebuilds --commits` and `--kind body`, and the history under them."""

import json
import subprocess

import pytest

import labkit
from labkit import InputError, Run
from labkit.commands.rebuilds.replay import CommitTrials
from labkit.commands.rebuilds.result import conclude
from labkit.commands.rebuilds.spread import _named_module
from labkit.formats.pass_timings import PHASES

HELPER = "module Helper where\nsize :: Int\nsize = 1\nspare :: Int -> Int\nspare n = n + {}\n"


def git(folder, *arguments):
    argv = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@invalid"]
    return subprocess.run([*argv, *arguments], check=True, capture_output=True, text=True).stdout


def commit(folder, subject, files):
    for name, text in files.items():
        if text is None:
            (folder / name).unlink()
        else:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
    git(folder, "add", "-A", ".")
    git(folder, "commit", "-q", "--allow-empty", "-m", subject)
    return git(folder, "rev-parse", "HEAD").strip()


def test_each_commit_is_replayed_with_and_without_the_plugin(cli, project, contents):
    git(project.parent, "init", "-q")
    commit(project, "Start", {"lib/Helper.hs": HELPER.format(1), "app/Main.hs": None})
    hashes = [
        commit(project, "Change a body", {"lib/Helper.hs": HELPER.format(2)}),
        commit(project, "Break it", {"lib/New.hs": "module New where\nnew = nothing\n"}),
        commit(project, "Mend it", {"lib/New.hs": "module New where\n", "lib/Apart.hs": None}),
        commit(project, "Add <notes>", {"README": "Notes\n"}),
    ]
    (project / "lib/Gen.hs").write_text("not committed")
    before = contents(project), contents(project.parent / ".git")
    options = ["--commits", "HEAD~4..", "--ghc", "9.12.1", "--rounds", 1, "--json"]
    result = cli("rebuilds", project, *options, "--try", "plugin")
    assert result.returncode == 0, result.stderr
    assert (contents(project), contents(project.parent / ".git")) == before
    found = json.loads(result.stdout)
    assert [each["edit"] for each in found] == hashes
    rebuilt = [sorted(module["module"] for module in each["rebuilt"]) for each in found]
    assert rebuilt == [["Apart", "Helper", "Spliced"], [], ["New"], []]
    assert [bool(each["failure"]) for each in found] == [False, True, False, False]
    assert "lib/New.hs:2:7" in found[1]["failure"]

    run = Run(result.stderr.split("Report: ")[1].strip().removesuffix("report.html"))
    counts = [
        run.median("remedies", name, "GHC rebuilds") for name in run.plans["remedies"].variants
    ]
    assert counts == [4, 2]
    text, page = conclude(run).text(), (run.folder / "report.html").read_text()
    assert "GHC visits 2 modules in place of 4" in text
    assert "-fplugin-library" not in page


def test_an_interrupted_replay_keeps_its_finished_commits(repository, tmp_path, monkeypatch):
    hashes = [repository.commit(str(n), {"Helper.hs": HELPER.format(n)}) for n in range(4)]
    measured, measure = [], CommitTrials.measure

    def interrupted_once(trials, number, harness):
        measured.append(number)
        if measured == [0, 1, 2]:
            raise KeyboardInterrupt
        return measure(trials, number, harness)

    monkeypatch.setattr(CommitTrials, "measure", interrupted_once)
    options = {"ghc": "9.12.1", "advice": False, "rounds": 1, "report": False}
    options |= {"commits": "HEAD~3..", "out": tmp_path / "run"}
    with pytest.raises(KeyboardInterrupt):
        labkit.rebuilds(repository.folder, **options)
    assert [each.edit for each in conclude(Run(tmp_path / "run")).edits] == hashes[1:3]
    table = labkit.rebuilds(repository.folder, **options)
    assert measured == [0, 1, 2, 2]
    assert table[["edit", "module"]].to_numpy().tolist() == [[h, "Helper"] for h in hashes[1:]]


def test_a_body_edit_keeps_the_interface_and_each_phase_is_timed(project):
    (project / "lib/Helper.hs").write_text(HELPER.format(1))
    options = {"ghc": "9.12.1", "kind": "body", "advice": False, "rounds": 1, "report": False}
    table = labkit.rebuilds(project, edits=["lib/Helper.hs"], **options)
    assert sorted(table["module"]) == ["Apart", "Helper", "Spliced"]
    survey = conclude(Run(table.attrs["folder"])).survey
    assert set(survey.phases.index[survey.phases["splices"] > 0]) == {"Apart", "Spliced"}
    assert (survey.phases.loc["Apart", [*PHASES, "allocated_bytes", "core_terms"]] > 0).all()
    (project / "lib/Helper.hs").write_text("module Helper where\ndata T = T\n")
    with pytest.raises(InputError, match="no body to edit"):
        labkit.rebuilds(project, edits=["lib/Helper.hs"], **options)


@pytest.mark.parametrize("reason", ["Splice input A.Helper", "Splice input A.Helper changed"])
def test_the_plugins_reason_is_a_splices(tmp_path, reason):
    assert _named_module(reason, {"A": "A", "A.Helper": "A.Helper"}) == "A.Helper"
    line = f"[2 of 2] Compiling B ( B.hs, B.o ) [{reason}]\n"
    (tmp_path / "log").write_text(line)
    (found,) = labkit.read(tmp_path / "log").to_dict("records")
    assert found["rebuilt"][0]["reason"] == reason
    assert [finding["id"] for finding in found["findings"]] == ["splice-rebuilds"]
