import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import yaml

import labkit
from labkit import InputError, Run
from labkit.cli import main
from labkit.commands.ide import STUDY, charts, facts, projects
from labkit.commands.ide.scripts import edit_script, ending_of
from labkit.commands.ide.settings import without_folders
from labkit.lsp import stage
from labkit.lsp.metrics import PUBLISHED_METRICS
from labkit.project.cradle import provide_cradle
from labkit.project.project import Project
from labkit.studies.recompilation.serialized_core.experiment import COLD_START, SET_2, TOP_FIRST
from labkit.toolchains.ghc import find_ghc
from labkit.units import MISSING

SET_1 = "set 1: getDefinition after edit, 1 files x 2"
ONE_SHORT_SCRIPT = {"scripts": ["set1"], "edits": ["src/B.hs"], "repetitions": 2, "rounds": 1}


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my project é"
    (folder / "src").mkdir(parents=True)
    (folder / "src/A.hs").write_text("module A where\none :: Int\none = 1\n")
    (folder / "src/B.hs").write_text("module B where\nimport A\ntwo :: Int\ntwo = one + one\n")
    return folder


@pytest.fixture
def scripted(tmp_path):
    """Gives the command for a fault. Afterwards, no server and no child of one may be left."""
    pids = tmp_path / "pids"
    pids.mkdir()
    script = Path(__file__).with_name("scripted_server.py")
    yield lambda fault: shlex.join([sys.executable, "-S", str(script), fault, str(pids)])
    started = [int(path.name) for path in pids.iterdir()]
    assert started
    assert not [pid for pid in started if psutil.pid_exists(pid)]


def measured(project, servers, **given):
    given = {"project": project, "servers": servers, "quiet_s": 0.1, **ONE_SHORT_SCRIPT, **given}
    return STUDY.run(STUDY.settings.parse(given))


def test_the_command_measures_resumes_and_leaves_no_trace(
    project, scripted, tmp_path, capsys, contents
):
    before, out = contents(project), tmp_path / "run"
    command = ["ide", str(project), "--out", str(out), "--json", "--no-report", "--rounds", "1"]
    command += ["--script", "starts", "--idle-after", "0.1"]
    command += ["--server", scripted("counts"), "--label", "old", "--commit", "abc123"]
    command += ["--server", scripted("none"), "--label", "new", "--commit", "def456"]
    assert main(command) == 0
    printed = json.loads(capsys.readouterr().out)
    rebuilds = {
        (each["server"], each["start"]): each["value"]
        for each in printed["results"]
        if each["metric"] == "GHC rebuilds"
    }
    assert rebuilds == {("old", "cold"): 7, ("old", "warm"): 0}
    assert [each["commit"] for each in printed["servers"]] == ["abc123", "def456"]
    assert ["rebuilds at a warm start", "0", MISSING] in STUDY.result(Run(out)).overview
    assert "scripted_server.py counts pids" in (out / "manifest.json").read_text()
    assert contents(project) == before
    assert main(command) == 0
    assert "Nothing left to measure" in capsys.readouterr().err


def test_a_resumed_run_repeats_no_cold_start(project, scripted, tmp_path, monkeypatch):
    monkeypatch.setenv("LABKIT_CACHE", str(tmp_path / "cache"))
    purposes, carry_out = [], stage._carry_out

    def stopped_at_the_second_trial(plan, *rest):
        purposes.append(plan.purpose)
        if purposes == ["refer", "warm", "time", "time"]:
            raise KeyboardInterrupt
        return carry_out(plan, *rest)

    monkeypatch.setattr(stage, "_carry_out", stopped_at_the_second_trial)
    given = {"out": tmp_path / "run", "scripts": ["warm", "set1"], "labels": ["hls"]}
    with pytest.raises(KeyboardInterrupt):
        measured(project, [scripted("counts")], **given)
    assert list(tmp_path.glob("cache/projects/ide-*/warm"))
    run = measured(project, [scripted("counts")], **given)
    assert purposes[4:] == ["time"]
    assert run.median(facts.WARM_START, "hls", "GHC rebuilds") == 0
    assert run.median(SET_1, "hls", "GHC rebuilds") == 1
    assert not list(tmp_path.glob("cache/projects/ide-*"))


@pytest.mark.parametrize("kind", ["literal", "comment", "body", "export"])
def test_each_kind_of_edit_compiles_and_all_scripts_end_alike(project, tmp_path, kind):
    copy = projects.own_project(Project.open(project), tmp_path / "copy")
    script = edit_script(copy, ["A"], "hover", kind, 3)
    texts = [step["src/A.hs"] for step in script.steps]
    assert len({copy.text("A"), *texts}) == 4
    (ending,) = ending_of(script, copy, ["A", "B"], kind).steps
    assert ending["src/A.hs"] == texts[-1]
    for path, text in ending.items():
        (copy.workspace.folder / path).write_bytes(text)
    argv = [find_ghc("9.12.1").executable, "-fno-code", "-XOverloadedStrings", "-isrc", "B"]
    subprocess.run(argv, cwd=copy.workspace.folder, check=True)


def test_set_2_on_the_generated_project_has_the_studys_names(scripted):
    given = {"scripts": ["set2"], "edits": [], "scale": "smoke", "labels": ["baseline"]}
    run = measured(None, [scripted("counts")], **given)
    assert run.failures.empty
    assert list(run.plans) == list(SET_2)
    assert (facts.COLD_START, facts.WARM_START) == (COLD_START, TOP_FIRST)
    lacking = set(PUBLISHED_METRICS) - set(run.results["metric"])
    assert lacking == {"max residency", "bytes allocated"}  # it is no Haskell program
    assert run.median("hover after edit", "baseline", "rebuilds per edit") == 2
    assert len(charts.every_figure(run)) == 4


def test_work_that_a_server_does_not_announce_is_timed(project, scripted):
    run = measured(project, [scripted("works-on")], labels=["quiet worker"], quiet_s=1)
    assert run.median(SET_1, "quiet worker", "time per edit") > 0.3


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("other-ghc", "does not match the project's GHC (compiled against GHC 9.0.2 but"),
        ("broken", "cannot load the project: src/B.hs, line 1: Could not find module Gone"),
        ("crash", "the server crashed before its answer to textDocument/definition: exit status 1"),
        ("empty", "answered with nothing: it has a definition and a hover for no name in src/B.hs"),
        ("empty-after-edit", "answered with nothing to getDefinition in B, after edit 2"),
        ("stale", "a stale diagnostic: after the edits it has 'B:1:1: left over', where a start"),
    ],
)
def test_a_fault_is_a_failed_trial_with_its_own_message(project, scripted, fault, reason):
    run = measured(project, [scripted(fault)])
    (failure,) = run.failed_trials
    assert reason in failure.reason
    assert ("the roof fell in" in failure.stderr) == (fault == "crash")
    assert run.results.empty
    assert ["edit to idle", "failed"] in STUDY.result(run).overview


def test_a_splice_result_that_depends_on_the_cache_is_a_failure(scripted):
    run = measured(None, [scripted("stale-splice")], edits=[], scale="smoke", modules=12)
    (failure,) = run.failed_trials
    assert re.fullmatch(
        r"a stale splice result: after the edits it has '(M\d+) 3', "
        r"where a start on an empty cache has '\1 7'",
        failure.reason,
    )


def test_a_server_that_hangs_is_given_up(project, scripted):
    (failure,) = measured(project, [scripted("hang")], patience_s=5).failed_trials
    assert "the server hangs: 5 s went by before its answer to initialize" in failure.reason


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"servers": []}, "no server to measure"),
        ({"servers": ["no-such-server"]}, "Cannot run"),
        ({"servers": ["env haskell-language-server-wrapper"]}, "Name the server for your GHC"),
        ({"labels": ["a", "b"]}, "once for each --server"),
        ({"edits": ["../C.hs"]}, "not a .hs file of the project"),
    ],
)
def test_bad_input_is_refused_before_any_run(project, tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        labkit.ide(project, **{"servers": ["true"], **given})
    assert not (tmp_path / "runs").exists()


def test_a_cradle_is_written_only_where_there_is_none(project, tmp_path):
    (project / "Run.hs").write_text("import B\nmain = print two\n")
    bare = projects.own_project(Project.open(project), tmp_path / "bare")
    provide_cradle(bare.workspace.folder, bare.workspace.paths, ["-XGADTs"])
    written = yaml.safe_load((bare.workspace.folder / "hie.yaml").read_text())
    assert " ".join(written["cradle"]["direct"]["arguments"]) == "-XGADTs -i. -isrc ./Run.hs A B"
    assert bare.graph.order == ("A", "B", "Run.hs")

    (project / "mine.cabal").touch()
    copy = projects.own_project(Project.open(project), tmp_path / "cabal").workspace
    assert provide_cradle(copy.folder, copy.paths, ["-O1"]) == "its Cabal or Stack files"
    assert not (copy.folder / "hie.yaml").exists()
    assert 'ghc-options: "-O1"' in (copy.folder / "cabal.project.local").read_text()
    assert not (project / "cabal.project.local").exists()


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("/srv/a/bin/ghcide -j2 +RTS -A1m", "ghcide -j2 +RTS -A1m"),
        ("env X=~/b/c '/srv/my tools/hls' ../d/e", "env X=c hls e"),
        ("hls", "hls"),
    ],
)
def test_the_manifest_does_not_say_where_a_server_was(command, kept):
    assert without_folders(command) == kept == without_folders(kept)


@pytest.mark.skipif("LABKIT_HLS" not in os.environ, reason="LABKIT_HLS names no server")
def test_a_real_haskell_language_server():
    """LABKIT_HLS_GHC names its compiler, unless that is the ghc on the PATH."""
    ghc = os.environ.get("LABKIT_HLS_GHC") or shutil.which("ghc")
    given = {"ghc": ghc, "labels": ["hls"], "scale": "smoke", "edits": [], "quiet_s": None}
    run = measured(None, [os.environ["LABKIT_HLS"]], modules=12, **given)
    run.require_no_failures()
    (benchmark,) = run.plans
    assert run.median(benchmark, "hls", "GHC rebuilds") > 0
    assert run.median(benchmark, "hls", "bytes allocated") > 0
    assert run.median(benchmark, "hls", "splice modules checked") > 0
    assert run.facts(facts.IdeFacts).servers[0].compiler.startswith("GHC ")
