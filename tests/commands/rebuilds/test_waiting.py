"""The parts of the wait, what is tried, and the block to paste."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import labkit
from labkit import InputError, Run
from labkit.commands.rebuilds import procedure, remedies
from labkit.commands.rebuilds.advice import helps
from labkit.commands.rebuilds.result import conclude
from labkit.commands.rebuilds.waiting import PARTS, parts_of
from labkit.project.build_folder import GhcCall
from labkit.toolchains.native import mold_folder

CABAL_FILE = """cabal-version: 2.4
name: site
version: 1
extra-source-files: pages/home.txt
library
  exposed-modules: Page
  other-modules: Paths_site
  autogen-modules: Paths_site
  build-depends: base {bound}, template-haskell
  default-language: Haskell2010
executable site
  hs-source-dirs: app
  main-is: Main.hs
  other-modules: Paths_site
  build-depends: base, site
  default-language: Haskell2010
"""
PAGE = """{-# LANGUAGE TemplateHaskell #-}
module Page where
import Language.Haskell.TH
import Language.Haskell.TH.Syntax
page :: String
page = $(addDependentFile "pages/home.txt" >> runIO (readFile "pages/home.txt") >>= stringE)
"""


@pytest.fixture
def site(repository, build_tools):
    files = {"Page.hs": PAGE, "pages/home.txt": "home\n", "site.cabal": CABAL_FILE.format(bound="")}
    repository.write(files | {"app/Main.hs": "import Page\nmain :: IO ()\nmain = putStr page\n"})
    return repository.folder


def rebuilds(project, **options):
    table = labkit.rebuilds(project, **{"ghc": "9.12.1", "rounds": 1, "report": False} | options)
    return Run(table.attrs["folder"])


def test_a_templates_edit_is_accounted_for_and_the_pasted_block_builds(site, monkeypatch):
    monkeypatch.setattr(procedure, "helps", lambda *_: True)  # no timing decides in a test
    tries = ["plugin", "linker", "one-way", "rts"]
    run = rebuilds(site, edits=["pages/home.txt"], tries=tries, report=True)
    assert run.failures.empty
    result = conclude(run)
    (edit,) = result.edits
    assert edit.rebuilt["cause"]["Page"] == "for its splices"
    assert set(edit.parts["part"]) == set(PARTS)
    assert edit.parts["seconds"].sum() == pytest.approx(edit.elapsed_s)
    assert {"libsite.so", "site"} <= set(edit.parts["name"][edit.parts["part"] == "linking"])
    assert "runIO" in repr(result.fallbacks)
    page = (run.folder / "report.html").read_text()
    assert "Where the wait goes" in page
    assert '"hs)"' not in page
    assert "-fplugin-library" not in page

    block = run.plans["confirmation"].factors["block"]
    folders = [mold_folder(), Path(sys.executable).parent, os.environ["PATH"]]
    environment = os.environ | {"PATH": os.pathsep.join(map(str, folders))}
    subprocess.run(["bash", "-ec", block], cwd=site, env=environment, check=True)
    (program,) = site.glob("dist-newstyle/**/build/site/site")
    assert b"mold" in program.read_bytes()
    assert not list(site.glob("dist-newstyle/**/libHSsite*.a"))


def test_a_compiler_that_the_bounds_exclude_is_not_tried(site, capfd):
    (site / "site.cabal").write_text(CABAL_FILE.format(bound="< 4.19"))
    run = rebuilds(site, ghc="9.6.7", edits=["app/Main.hs"], tries=["ghc"])
    assert "remedies" not in run.plans
    assert "GHC 9.12.1 is not tried" in capfd.readouterr().err
    with pytest.raises(InputError, match="--try does not know lld"):
        rebuilds(site, tries=["lld"])


def test_what_cannot_be_installed_does_not_stop_the_rest(site, monkeypatch, capfd):
    def offline(*_):
        raise labkit.MeasurementError("Could not install it.")

    monkeypatch.setattr(remedies, "mold_folder", offline)
    monkeypatch.setattr(remedies, "find_ghc", offline)
    monkeypatch.setattr(remedies, "_MOLD", "ld.absent")
    monkeypatch.setattr(procedure, "helps", lambda *_: False)
    run = rebuilds(site, ghc="9.6.7", edits=["app/Main.hs"], tries=["ghc", "linker", "rts"])
    assert list(run.plans["remedies"].variants) == ["as it is", "a larger heap for GHC"]
    assert capfd.readouterr().err.count("is not tried. Could not install it.") == 2


def test_each_moment_of_a_call_belongs_to_one_part():
    lines = [
        (11, "[1 of 3] Skipping  A ( A.hs, A.o )"),
        (12, "[2 of 3] Compiling B ( B.hs, B.o ) [Source file changed]"),
        (13, "Loading "),
        (15, "Loaded"),
        (19, "*** systool:as:"),
        (20, "!!! systool:as: finished in 1.00 milliseconds"),
        (21, "[3 of 3] Linking app"),
        (22, "*** systool:linker:"),
        (28, "!!! systool:linker: finished in 1.00 milliseconds"),
        (28, "Upsweep completely successful."),
    ]
    calls = [
        GhcCall(Path(), ["--make", "-o", "out/app"], lines, True, 10, 29),
        GhcCall(Path(), ["-shared", "-o", "libHSa-b-1.0-x-ghc9.6.so"], [], False, 30, 35),
    ]
    assert {(part, name): seconds for part, name, seconds in parts_of(calls, 40).to_numpy()} == {
        ("GHC's start and check", ""): 3,
        ("compiling modules", "B"): 6,
        ("loading for splices", ""): 2,
        ("the assembler", ""): 1,
        ("linking", "app"): 7,
        ("linking", "liba-b.so"): 5,
        ("the build tool", ""): 16,
    }


@pytest.mark.parametrize(
    ("times", "is_offered"),
    [
        ({1: 9, 2: 9.5, 3: 9.6}, True),
        ({1: 5, 2: 5, 3: 10.1}, False),
        ({1: 9.9, 2: 9.8, 3: 9.9}, False),
        ({1: 5, 2: 5}, False),
    ],
)
def test_only_what_was_faster_in_every_round_helps(times, is_offered):
    class Rounds:
        def values(self, _benchmark, variant, _metric):
            return {1: 10, 2: 10, 3: 10} if variant == "as it is" else times

    assert helps(Rounds(), "remedies", "-j2") == is_offered
