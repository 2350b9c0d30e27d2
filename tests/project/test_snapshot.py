"""Which files belong to a project, in its working tree and at a commit. No compiler is needed."""

import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit import InputError
from labkit.project.history import resolve_range
from labkit.project.mirror import Mirror, Original
from labkit.project.project import Project
from labkit.scratch import Scratch


def snapshot(folder, commit=None):
    return Project.open(folder, commit).snapshot


def test_what_git_does_not_ignore_belongs_with_or_without_a_repository(repository, tmp_path):
    files = {".config/size": "1", "Main.hs": "", ".gitignore": ".env\nbig/\n", "dist/page": ""}
    junk = {".env": "secret", "big/input": "", "Main.o": "", "dist-newstyle/x": ""}
    repository.write(files | junk | {"runs/1/manifest.json": "", "runs/1/trials.jsonl": ""})
    assert set(snapshot(repository.folder).files) == set(files)
    (repository.folder / ".git").rename(tmp_path / "away")
    assert set(snapshot(repository.folder).files) == set(files)
    assert not snapshot(repository.folder).lent


def test_a_clean_working_tree_equals_its_commit(repository, other_repository, contents):
    other_repository.commit("inner", {"Size.hs": "module Size where\n"})
    repository.git("submodule", "add", "-q", str(other_repository.folder), "lib")
    repository.git("config", "filter.rot.clean", "tr a-z n-za-m")
    repository.git("config", "filter.rot.smudge", "tr a-z n-za-m")
    (repository.folder / "link").symlink_to(".hidden/input.rot")
    attributes = "*.rot filter=rot\n*.bat eol=crlf\n*.txt export-ignore\n"
    files = {
        ".gitattributes": attributes,
        ".hidden/input.rot": "abc",
        "a.bat": "x\r\n",
        "é.txt": "",
    }
    commit = repository.commit("all", files)
    before = contents(repository.folder)
    now, then = snapshot(repository.folder), snapshot(repository.folder, commit)
    assert now.digest == then.digest
    assert (then.read("link"), then.read("lib/Size.hs")) == (b"abc", b"module Size where\n")
    assert contents(repository.folder) == before
    repository.write({"lib/Size.hs": "module Size () where\n"})
    assert snapshot(repository.folder).digest != then.digest
    assert now.read("lib/Size.hs") == b"module Size where\n"


def test_a_file_in_lfs_is_its_content_and_not_its_pointer(repository, git_lfs, contents):
    repository.git("lfs", "install", "--local")
    repository.git("lfs", "track", "*.dat")
    old = repository.commit("old", {"input.dat": "old\n" * 1000})
    repository.commit("new", {"input.dat": "new\n"})
    assert "git-lfs" in repository.git("show", f"{old}:input.dat")
    before = contents(repository.folder)
    assert snapshot(repository.folder, old).read("input.dat") == b"old\n" * 1000
    assert contents(repository.folder) == before


def test_packages_and_links_outside_the_folder_come_along(repository, tmp_path):
    (tmp_path / "vendor").mkdir()
    (tmp_path / "vendor/v.cabal").write_text("name: v\n")
    described = "packages: . ../lib/*.cabal ../../vendor\n-- ../unused\n"
    package = "description:\n  import L (Shape (..))\nlibrary\n  hs-source-dirs: ../src\n"
    repository.write({"app/cabal.project": described, "unused/x": "", "terms": "t"})
    (repository.folder / "app/LICENSE").symlink_to(repository.folder / "terms")
    (repository.folder / "app/loop").symlink_to("..")
    commit = repository.commit("all", {"lib/l.cabal": package, "src/L.hs": ""})
    for each in (None, commit):
        found = snapshot(repository.folder / "app", each)
        outside = {name for name in found.files if name.startswith("../")}
        assert outside == {"../lib/l.cabal", "../src/L.hs", "../terms", "../../vendor/v.cabal"}
        (found.copy_to(tmp_path / f"copy of {each}") / "LICENSE").write_text("changed")
    assert (repository.folder / "terms").read_text() == "t"


def test_a_file_is_itself_and_what_it_names(tmp_path):
    (tmp_path / "App/Core").mkdir(parents=True)
    texts = {
        "Main.hs": "import qualified App.Core.Totals as T\nimport Data.List\n",
        "App/Core/Totals.hs": '{-# LANGUAGE CPP #-}\n#include "size.h"\n',
        "size.h": "",
        "Other.hs": "",
        "film.mp4": "",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    assert set(snapshot(tmp_path / "Main.hs").files) == {"Main.hs", "App/Core/Totals.hs", "size.h"}


def test_only_a_large_file_that_belongs_is_refused(repository):
    commit = repository.commit("only", {".gitignore": "*.dump\n", "Main.hs": ""})
    with (repository.folder / "core.dump").open("wb") as file:
        file.truncate(3 * 2**30)
    assert snapshot(repository.folder).digest == snapshot(repository.folder, commit).digest
    (repository.folder / "core.dump").rename(repository.folder / "core")
    with pytest.raises(InputError, match=r"holds more than 2\.00 GiB"):
        snapshot(repository.folder)


def test_a_range_is_a_line_of_parents_and_children(repository, tmp_path):
    with pytest.raises(InputError, match="Name a folder of a git repository"):
        resolve_range(tmp_path, "HEAD~1..HEAD")
    repository.git("checkout", "-qb", "trunk")
    repository.commit("Start", {"a": "1"})
    repository.git("tag", "-am", "A tag", "v1")
    repository.git("checkout", "-qb", "side")
    repository.commit("Aside", {"b": "1"})
    repository.git("checkout", "-q", "trunk")
    repository.commit("Faster", {"a": "2"})

    def subjects(text):
        return [each.subject for each in resolve_range(repository.folder, text)]

    assert subjects("trunk..side") == ["Start", "Aside"]
    repository.git("merge", "-q", "--no-ff", "-m", "Merge", "side")
    assert subjects("v1..trunk") == ["Start", "Faster", "Merge"]
    assert subjects("side..trunk") == ["Start", "Faster", "Merge"]
    for text, cause in (
        ("HEAD", "not a range"),
        ("v1...HEAD", "not a range"),
        ("HEAD..v1", "holds no commit"),
        ("absent..HEAD", "'absent' is not a commit"),
        ("--all..HEAD", "is not a commit"),
    ):
        with pytest.raises(InputError, match=cause):
            subjects(text)


PATHS = st.lists(st.sampled_from("ab"), min_size=1, max_size=3).map("/".join)
TREES = st.dictionaries(PATHS, st.sampled_from(["one", "two"]), max_size=4).map(
    lambda tree: {
        n: text for n, text in tree.items() if not any(o.startswith(f"{n}/") for o in tree)
    }
)


@given(st.lists(TREES, min_size=2, max_size=4))
def test_a_mirror_holds_just_what_it_was_last_given(trees):
    with Scratch() as scratch:
        for text in ("one", "two"):
            (scratch / text).write_text(text)
        mirror, own = Mirror(scratch / "mirror"), scratch / "own"
        for tree in trees:
            mirror.reset(
                {own / name: Original(scratch / text, text) for name, text in tree.items()}
            )
            copy = mirror.path(own)
            files = [path for path in copy.rglob("*") if path.is_file()]
            assert {str(path.relative_to(copy)): path.read_text() for path in files} == tree
            for path in files[:1]:
                path.write_text("what a run did")
        assert not own.exists()


def test_what_a_killed_run_left_is_cleared_by_the_next(tmp_path):
    def start(then):
        code = f"import os; from labkit.scratch import Scratch; kept = Scratch(); {then}"
        subprocess.run([sys.executable, "-c", code], env=os.environ | {"TMPDIR": str(tmp_path)})

    start("os.kill(os.getpid(), 9)")
    assert len(list(tmp_path.iterdir())) == 1
    start("Scratch(); assert kept.path.exists()")
    assert not list(tmp_path.iterdir())
