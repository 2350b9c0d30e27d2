"""A project whose dependencies are real libraries, through every command that builds one."""

import os
import shlex
import sys
from pathlib import Path

import pytest

import labkit

SCRIPTED_SERVER = Path(__file__).parents[1] / "commands/ide/scripted_server.py"


@pytest.fixture
def ledger(sample_project, repository, contents, monkeypatch, build_tools):
    """A checkout whose last commit doubles the work. It has to end as it began."""
    for path in sample_project("debian-libraries").iterdir():
        path.rename(repository.folder / path.name)
    repository.commit("Start")
    main = (repository.folder / "app/Main.hs").read_text()
    repository.commit("Twice the entries", {"app/Main.hs": main.replace(".. ", ".. 2 * ")})
    monkeypatch.chdir(repository.folder)
    before = contents(repository.folder)
    yield
    assert contents(repository.folder) == before


@pytest.fixture
def on_the_path(ledger, debian_ghc, monkeypatch):
    """As for a user who has installed it."""
    monkeypatch.setenv("PATH", str(debian_ghc.parent), prepend=os.pathsep)


def test_profile_finds_the_leak(on_the_path):
    table = labkit.profile(".", arguments=["200000"], only="heap", report=False)
    largest = table.iloc[0]
    assert largest["growing"]
    assert largest["peak_bytes"] > 400_000 * 24  # a list cell for each entry


def test_bench_sees_the_commit_that_doubles_the_work(on_the_path):
    table = labkit.bench(".", ["ledger", "10000"], rev=["HEAD^", "HEAD"], rounds=3, report=False)
    _, last = table[table["metric"] == "allocated"].itertuples()
    assert last.verdict == "worse"
    assert last.ratio == pytest.approx(2, rel=0.1)


def test_rebuilds_finds_that_a_comment_costs_one_module(on_the_path):
    table = labkit.rebuilds(".", edits=["src/Entry.hs"], advice=False, rounds=1, report=False)
    assert list(table["module"]) == ["Entry"]


def test_ide_gives_the_server_the_ghc_pkg_of_the_chosen_compiler(
    ledger, debian_ghc, tmp_path, monkeypatch
):
    """Another compiler, which lacks the libraries, is on the PATH with its own ghc-pkg."""
    monkeypatch.setenv("EXPECTED_GHC", str(debian_ghc))
    server = [sys.executable, "-S", str(SCRIPTED_SERVER), "needs-ghc-pkg", str(tmp_path)]
    script = {"scripts": ["set1"], "edits": ["src/Ledger.hs"], "repetitions": 2, "rounds": 1}
    table = labkit.ide(
        ".", servers=[shlex.join(server)], ghc=str(debian_ghc), quiet_s=0.1, report=False, **script
    )
    labkit.Run(table.attrs["folder"]).require_no_failures()
    assert "time per edit" in set(table["metric"])
