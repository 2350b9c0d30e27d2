"""The projects in tests/projects, through the commands. None may be harmed."""

import json
import uuid

import pytest

import labkit
from labkit import InputError
from labkit.files import cache_folder


@pytest.fixture
def checkout(sample_project, repository, contents, monkeypatch):
    """Commits a sample and stands in it. At the end, it has to be as the test last left it."""
    before = {}

    def open_sample(name, files=None):
        for path in sample_project(name).iterdir():
            path.rename(repository.folder / path.name)
        repository.commit("Start", files)
        monkeypatch.chdir(repository.folder)
        return repository

    def seal():
        before.update(contents(repository.folder))

    open_sample.seal = seal
    yield open_sample
    assert contents(repository.folder) == before


def bench(command, **options):
    table = labkit.bench(".", command, **{"rounds": 3, "report": False} | options)
    return table.set_index(["metric", "variant"]).sort_index()


def leak(target, **options):
    first = labkit.profile(target, only="heap", report=False, **options).iloc[0]
    return first["source"].split(":")[0], first["growing"]


def test_a_program_that_clears_a_folder_clears_a_copy(checkout):
    folder = checkout("clears-dist", {".gitignore": "dist\n"}).folder
    checkout.seal()
    assert (
        "allocated" in bench(["sh", "-c", "test -f dist/CNAME && Main dist/"], rev=["HEAD"]).index
    )
    assert "allocated" in bench(["Main", "dist/", f"{folder}/dist"], rev=["HEAD"]).index
    labkit.profile(".", arguments=[f"{folder}/dist"], only="heap", report=False)


def test_a_file_that_is_moved_is_not_lost(checkout):
    checkout("moves-file")
    checkout.seal()
    labkit.profile("Main.hs", ghc="8.10.7", only="heap", report=False)


def test_input_that_is_used_up_is_there_for_every_run(checkout):
    checkout("consumes-input", {".gitignore": "inbox\n"})
    checkout.seal()
    assert leak("Main.hs") == ("Main.hs", True)
    assert bench(["Main"]).loc[("allocated", "working tree"), "value"] > 10**7


def test_a_program_that_forks_is_profiled(checkout):
    checkout("forks")
    checkout.seal()
    assert leak("Main.hs") == ("Main.hs", True)


def test_a_module_deep_down_is_part_of_the_run(checkout, tmp_path):
    repository = checkout("deep-module")
    assert leak("Main.hs", out=tmp_path / "run") == ("App/Core/Totals.hs", True)
    repository.write({"App/Core/Totals.hs": "module App.Core.Totals where\ntotal = id\n"})
    checkout.seal()
    with pytest.raises(InputError, match="the target has changed"):
        leak("Main.hs", out=tmp_path / "run")


def test_a_commit_has_hidden_files_and_an_ignored_one_only_if_it_is_named(checkout):
    repository, secret = (
        checkout("hidden-folder", {".gitignore": ".env\n*.key\n"}),
        uuid.uuid4().hex,
    )
    repository.write({".env": secret, f"{secret}.key": ""})
    checkout.seal()
    script = "grep -q . .env && ! ls | grep -q key && Main"
    found = bench(["sh", "-c", script], rev=["HEAD", "."]).loc[("allocated", "working tree")]
    assert (found["ratio"], found["verdict"]) == (1, "unchanged")
    assert not list(cache_folder().glob(f"builds/*/*/folder/root{repository.folder}/.env"))


def test_a_version_stamp_is_rebuilt_as_in_a_checkout(checkout, cli):
    checkout("git-stamp").commit("Notes", {"NOTES": "More\n"})
    checkout.seal()
    options = ["--commits=HEAD^..HEAD", "--no-advice", "--rounds=1", "--no-report", "--json"]
    (commit,) = json.loads(cli("rebuilds", ".", *options).stdout)
    assert [each["module"] for each in commit["rebuilt"]] == ["Stamp"]


def test_hsc_c_data_files_and_an_old_stack_yaml_go_through_every_command(checkout, build_tools):
    checkout("hsc-and-data")
    checkout.seal()
    assert leak(".")[1]
    script = 'test "$(cab)" = "((400000,80000200000),9)"'
    assert "allocated" in bench(["sh", "-c", script], rev=["HEAD"]).index
    rebuilt = labkit.rebuilds(".", edits=["src/Lib.hsc"], advice=False, rounds=1, report=False)
    assert rebuilt["module"][0] == "Lib"
