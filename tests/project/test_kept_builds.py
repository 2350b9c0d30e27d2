"""A build that starts from a kept one has to equal a clean one."""

import os
import shutil
import subprocess
import uuid

import pytest

from labkit import InputError
from labkit.measure.experiment import Harness
from labkit.measure.process import Launcher
from labkit.project.mirror import Mirror
from labkit.project.programs import EveryProgram, OneProgram
from labkit.project.project import Project

PACKAGE = """cabal-version: 2.4
name: p
version: 0
executable p
  main-is: Main.hs
  other-modules: Size
  build-depends: base, template-haskell
  default-language: Haskell2010
"""
MAIN = "import Size\nmain :: IO ()\nmain = putStrLn size\n"
IF_INLINED = """module Size where
size :: String
size = via True
via :: Bool -> String
via flag = reverse (reverse (fast flag))
fast :: Bool -> String
fast _ = "plain"
{-# OPAQUE fast #-}
{-# RULES "fast" fast True = "optimised" #-}
"""
SPLICING = """{{-# LANGUAGE TemplateHaskell #-}}
module Size where
import Language.Haskell.TH.Syntax
size :: String
size = $({} >>= lift . filter (/= '\\n'))
"""


def size(text):
    return {"Size.hs": f'module Size where\nsize :: String\nsize = "{text}"\n'}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("labkit.project.kept_builds.cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def build(tmp_path, cache):
    """How a build came about, and what its program prints."""

    def make(folder, commit=None, wanted=None, **options):
        project = Project.open(folder, commit, **{"ghc": "9.12.1"} | options)
        destination = tmp_path / uuid.uuid4().hex
        with Launcher() as launcher:
            made = project.build(
                wanted or OneProgram(), destination, Harness(launcher, tmp_path, 0, None)
            )
        (program,) = made.programs.values()
        project.snapshot.copy_to(destination / "root")
        environment = os.environ | made.environment(Mirror(destination / "root"))
        how = "reused" if made.is_reused else "from nothing" if made.elapsed_s else "incremental"
        return how, subprocess.check_output([program], env=environment, text=True).strip()

    return make


def test_a_commit_is_built_on_a_kept_build_and_prose_costs_nothing(repository, build):
    first = repository.commit("one", {"Main.hs": MAIN} | size("one"))
    assert build(repository.folder) == ("from nothing", "one")
    repository.commit("two", size("two"))
    assert build(repository.folder) == ("incremental", "two")
    prose = repository.commit("prose", {"README.md": "Hello", "docs/NOTES": "More"})
    assert build(repository.folder, prose) == ("reused", "two")
    assert build(repository.folder, first) == ("reused", "one")


def test_a_damaged_entry_is_built_again_and_the_cache_has_a_limit(
    repository, build, cache, monkeypatch
):
    repository.write({"Main.hs": MAIN} | size("one"))
    build(repository.folder)
    (program,) = cache.rglob("Main")
    program.write_bytes(b"damaged")
    (left,) = (shelf / "work" for shelf in cache.glob("builds/*/"))
    left.mkdir()
    assert build(repository.folder) == ("from nothing", "one")
    (record,) = cache.rglob("record.json")
    assert not left.exists()
    one_build_gib = sum(path.stat().st_size for path in record.parent.rglob("*")) / 2**30
    monkeypatch.setenv("LABKIT_BUILDS_GIB", str(1.5 * one_build_gib))
    repository.write(size("two"))
    assert build(repository.folder) == ("incremental", "two")
    assert not record.exists()
    assert build(repository.folder) == ("reused", "two")


@pytest.mark.parametrize("tool", ["cabal", "stack"])
def test_what_ghc_says_it_read_is_never_stale(tool, repository, build, build_tools, tmp_path):
    """Neither tool watches a header, nor a file outside the project."""
    source = f'{{-# LANGUAGE CPP #-}}\nmodule Size where\n#include "{tmp_path}/size.h"\n'
    repository.write({"Main.hs": MAIN, "Size.hs": source, "p.cabal": PACKAGE})
    if tool == "stack":
        repository.write({"stack.yaml": "resolver: ghc-9.12.1\n"})
    for text, how in (("one", "from nothing"), ("one", "reused"), ("two", "incremental")):
        (tmp_path / "size.h").write_text(f'size = "{text}"\n')
        assert build(repository.folder) == (how, text)


def test_a_splice_that_does_io_runs_again(repository, build, monkeypatch, tmp_path):
    reading = SPLICING.format(f'runIO (readFile "{tmp_path}/size")')
    repository.write({"Main.hs": MAIN, "Size.hs": reading})
    for text, how in (("one", "from nothing"), ("two", "incremental")):
        (tmp_path / "size").write_text(text)
        assert build(repository.folder) == (how, text)


def test_a_change_to_a_preprocessor_builds_everything_again(repository, build):
    repository.write({"Main.hs": "{-# OPTIONS_GHC -F -pgmF ./fill #-}\nmain = putStrLn SIZE\n"})
    for text in ("one", "two"):
        repository.write({"fill": f'#!/bin/sh\nsed \'s/SIZE/"{text}"/\' "$2" >"$3"\n'})
        (repository.folder / "fill").chmod(0o755)
        assert build(repository.folder) == ("from nothing", text)


def test_an_ignored_file_is_lent_to_a_splice_and_never_kept(repository, build, cache, contents):
    secret = uuid.uuid4().hex
    reading = SPLICING.format('runIO (readFile ".env")')
    repository.commit("only", {"Main.hs": MAIN, "Size.hs": reading, ".gitignore": ".env\n"})
    repository.write({".env": secret})
    assert build(repository.folder, "HEAD") == ("from nothing", secret)
    assert not any(secret.encode() in content for content in contents(cache).values())


def test_flags_override_the_projects_and_its_own_reach_a_kept_build(repository, build, build_tools):
    """GHC's own check does not notice that the inliner's limit has changed."""
    described = "packages: .\npackage p\n  ghc-options: -O2\n"
    repository.write({"Main.hs": MAIN, "Size.hs": IF_INLINED, "p.cabal": PACKAGE})
    repository.write({"cabal.project": "import: more.config\n", "more.config": described})
    assert build(repository.folder, flags=["-O0"]) == ("from nothing", "plain")
    assert build(repository.folder) == ("from nothing", "optimised")
    repository.write(
        {"more.config": described.replace("-O2", "-O2 -funfolding-use-threshold=-999")}
    )
    assert build(repository.folder) == ("incremental", "plain")


def test_the_compiler_is_the_one_that_cabal_would_take(repository, build_tools):
    repository.write({"p.cabal": PACKAGE, "cabal.project": "packages: .\nimport: ghc.project\n"})
    for asked, found in (("", shutil.which("ghc")), ("with-compiler: ghc-9.8", "9.8.4")):
        repository.write({"ghc.project": asked})
        assert Project.open(repository.folder).compiler_choice == found
    repository.write({"ghc.project": "with-compiler: ghc-7.10.3"})
    with pytest.raises(InputError, match=r"asks for ghc-7\.10\.3, which is not there"):
        _ = Project.open(repository.folder).ghc


def test_a_dynamic_program_with_a_package_beside_it_outlives_its_build(
    repository, build, build_tools
):
    library = "cabal-version: 2.4\nname: l\nversion: 0\nlibrary\n  exposed-modules: Size\n"
    program = PACKAGE.replace("  other-modules: Size\n", "").replace("template-haskell", "l")
    repository.write({"lib/l.cabal": f"{library}  build-depends: base\n", "app/p.cabal": program})
    repository.write({"app/cabal.project": "packages: . ../lib\nexecutable-dynamic: True\n"})
    repository.write({"app/Main.hs": MAIN, "lib/Size.hs": size("one")["Size.hs"]})
    assert build(repository.folder / "app") == ("from nothing", "one")


def test_the_programs_of_a_build_command_are_those_that_ghc_links(repository, build):
    repository.write({"Main.hs": MAIN} | size("one"))
    command = f"cd '{repository.folder}' && mkdir bin && ghc Main.hs -o bin/tool"
    for how in ("from nothing", "reused"):
        assert build(repository.folder, wanted=EveryProgram(), command=command) == (how, "one")
    assert not (repository.folder / "bin").exists()
    repository.write({"Makefile": "any command may read this"})
    assert build(repository.folder, wanted=EveryProgram(), command=command)[0] == "from nothing"
    with pytest.raises(InputError, match="linked no program"):
        build(repository.folder, command="true")
