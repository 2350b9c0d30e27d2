"""`profile --fix` on real compilers."""

import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import labkit
from labkit import InputError
from labkit.commands.profile.fixing.candidates import CURES
from labkit.commands.profile.fixing.cures.fields import strict_field
from labkit.commands.profile.fixing.edits import apply_edits
from labkit.commands.profile.fixing.facts import fixing_of
from labkit.commands.profile.fixing.modules import Module
from labkit.commands.profile.fixing.program import Program
from labkit.commands.profile.fixing.trying import Trier, UntestableError
from labkit.commands.profile.settings import ProfileSettings
from labkit.measure.experiment import Harness
from labkit.measure.process import Launcher
from labkit.measure.run import Run
from labkit.project.project import Project
from labkit.toolchains.ghc import find_ghc

GHC = "9.12.1"
FIXABLE = Path(__file__).with_name("fixable")
MAIN = """module Main (main) where

import Scan (scan)

main :: IO ()
main = print (scan 0 (take 400000 (cycle "a <b> c")))
"""
SCAN = """module Scan (scan) where

scan :: Int -> String -> Maybe Int
scan total text = case text of [] -> Just total
\t\t\t       '!' : _ -> Nothing
\t\t\t       _ : rest -> scan (total + 1) rest -- <script>"""
PACKAGE = """cabal-version: 2.0
name: scan
version: 1
build-type: Simple
executable scan
  main-is: Main.hs
  other-modules: Scan
  hs-source-dirs: src
  build-depends: base
  default-language: Haskell2010
  ghc-options: -Wall -Werror -Wno-tabs
"""


def test_a_patch_is_printed_saved_and_applies(cli, repository, contents, tmp_path):
    scan = SCAN.replace("\n", "\r\n")
    repository.commit("leak", {"my code/Main.hs": MAIN, "my code/Scan.hs": scan})
    folder, out = repository.folder / "my code", tmp_path / "out"
    before = contents(folder)
    options = ["Main.hs", "--fix", "--only", "heap", "--ghc", GHC, "--out", out]
    printed = cli("profile", *options, cwd=folder).stdout
    assert contents(folder) == before
    assert "\n+scan !total text = case text of [] -> Just total\n" in printed
    assert "tested on this input only" in " ".join(printed.split())
    assert "peak live heap" in printed
    assert re.search(
        r"% less \(\S+ to \S+\)|times as (fast|slow) \(\S+ to ", " ".join(printed.split())
    )
    assert "rest -- &lt;script&gt;" in (out / "report.html").read_text()

    again = cli("profile", *options, "--json", "--no-report", cwd=folder)
    assert "Nothing left to measure" in again.stderr
    (fix,) = json.loads(again.stdout)["fixes"]
    assert fix["residency_ratio"] < 0.1
    assert fix["builds"] <= 12
    assert fix["patch"].encode() == (out / "fix.patch").read_bytes()
    subprocess.run(["git", "apply", out / "fix.patch"], cwd=folder, check=True)
    cured = scan.replace("scan total text", "scan !total text").replace("\t   ", "\t    ")
    assert (folder / "Scan.hs").read_bytes() == cured.encode()


@pytest.mark.parametrize("tool", ["cabal", "stack"])
def test_a_package_gets_the_pragma_that_it_needs(tool, repository, build_tools):
    files = {"src/Main.hs": MAIN, "src/Scan.hs": SCAN, "scan.cabal": PACKAGE}
    if tool == "stack":
        files["stack.yaml"] = f"resolver: ghc-{GHC}\n"
    repository.commit("leak", files)
    table = labkit.profile(repository.folder, fix=True, only="heap", report=False)
    (patch,) = table.attrs["fixes"]["patch"]
    assert patch.startswith("--- a/src/Scan.hs\n")
    assert "\n+{-# LANGUAGE BangPatterns #-}\n" in patch
    assert not repository.git("status", "--porcelain")


def test_what_a_person_has_to_decide_is_said(cli, tmp_path):
    shutil.copy(FIXABLE / "Threads.hs", tmp_path)
    options = ["--fix", "--only", "heap", "--ghc", GHC, "--no-report", "--out", tmp_path / "out"]
    printed = " ".join(cli("profile", "Threads.hs", *options, cwd=tmp_path).stdout.split())
    assert "No patch" in printed
    assert "you have to decide when the threads" in printed
    assert not fixing_of(Run(tmp_path / "out")).fix
    assert (
        json.loads(cli("profile", "Threads.hs", *options, "--json", cwd=tmp_path).stdout)["fixes"]
        == []
    )


def test_a_built_program_and_time_alone_are_refused():
    with pytest.raises(InputError, match="true is built"):
        labkit.profile("true", fix=True)
    with pytest.raises(InputError, match="Leave out --only time"):
        labkit.profile(FIXABLE / "Threads.hs", fix=True, only="time")


def program_in(file):
    return Program([Module(file.name, file.read_bytes(), has_bangs=True)], (9, 12))


def every_edit(program):
    edits = [edit for each in program.definitions for cure in CURES for edit in cure(each, program)]
    return list(dict.fromkeys([*edits, *filter(None, map(strict_field, program.fields))]))


@pytest.fixture
def trier_of(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Launcher() as launcher:

        def make(file, *arguments):
            project, settings = Project.open(file, ghc=GHC), ProfileSettings(arguments=arguments)
            harness = Harness(launcher, tmp_path, 1, None)
            return Trier(project, program_in(file), settings, harness)

        yield make


def test_an_edit_that_does_harm_is_rejected_and_stopped(trier_of):
    file = FIXABLE / "Traps.hs"
    trier, edits = trier_of(file), {each.what: each for each in every_edit(program_in(file))}
    for field, trouble in {
        "fails": "changes the exit status",
        "prints": "changes the output",
        "writes": "changes the written files",
        "spins": "runs far longer",
        "swells": "takes far more memory",
    }.items():
        assert not trier.attempt([edits[f"make {field} strict"]], 2**30).peak
        assert trier.attempts[-1].trouble == trouble
    harmless, ill_typed = edits["make harmless strict"], edits["use modify' for modify"]
    assert trier.attempt([harmless, ill_typed], 2**30).blamed == [ill_typed]
    assert trier.attempt([harmless], 2**30).peak


def test_a_program_whose_output_varies_is_not_tested(trier_of):
    with pytest.raises(UntestableError, match="two runs of the unchanged program differ"):
        trier_of(FIXABLE / "Traps.hs", "clock")


def test_any_edits_together_compile_and_leave_the_output_alone(tmp_path):
    program = program_in(FIXABLE / "Spellings.hs")
    edits = every_edit(program)

    def output(text):
        (tmp_path / "Main.hs").write_bytes(text)
        argv = [find_ghc(GHC).executable, "-ignore-dot-ghci", "Main.hs", "-e", "main"]
        done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    expected = output(program.originals["Spellings.hs"].written)
    # A copy of a variable is a plain guess, which the search leaves to GHC to refuse.
    edits = [each for each in edits if each.sort != "copying" or each.subject.type != "variable"]
    for seed in range(6):
        chosen = random.Random(seed).sample(edits, len(edits) if seed < 3 else len(edits) // 2)
        assert output(apply_edits(chosen, program.originals).texts["Spellings.hs"]) == expected
