"""The command, and what the manual says to paste."""

import os
import re
import subprocess

import pytest
from splice_edits.mutants import Mutant

import labkit
from labkit.project.cabal import cabal_call
from labkit.project.stack import WITH_GHC_ON_PATH, stack_call
from labkit.toolchains.ghc import find_ghc, ghc_environment

HELPER = """module Helper where
import Language.Haskell.TH
answer :: Q Exp
answer = stringE "one"
unrelated :: Int
unrelated = 1
"""
MAIN = "{-# LANGUAGE TemplateHaskell #-}\nimport Helper\nmain :: IO ()\nmain = putStrLn $answer\n"
CABAL_FILE = """cabal-version: 2.4
name: sample
version: 1
common shared
  default-language: Haskell2010
  build-depends: base, template-haskell
library
  import: shared
  hs-source-dirs: src
  exposed-modules: Helper
executable sample
  import: shared
  main-is: Main.hs
  build-depends: sample
  ghc-options: -dynamic
"""


@pytest.fixture(scope="module")
def ghc():
    return find_ghc("9.12.1")


@pytest.fixture(scope="module")
def flag(cli):
    (line,) = cli("splice-plugin", "--ghc", "9.12.1").stdout.splitlines()
    return line


@pytest.fixture
def project(tmp_path):
    (tmp_path / "sample/src").mkdir(parents=True)
    for name, text in (("src/Helper.hs", HELPER), ("Main.hs", MAIN), ("sample.cabal", CABAL_FILE)):
        (tmp_path / "sample" / name).write_text(text)
    return tmp_path / "sample"


def check_edits(ghc, project, command):
    """The splice is in an executable, and its helper in the library."""
    environment = ghc_environment() | {
        "PATH": f"{ghc.executable.parent}:{os.environ['PATH']}",
        "CABAL_DIR": str(project.parent / "cabal"),
        "STACK_ROOT": str(project.parent / "stack"),
    }

    def build(old="", new=""):
        helper = project / "src/Helper.hs"
        helper.write_text(helper.read_text().replace(old, new))
        done = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        program = next(project.rglob("build/sample/sample"))
        compiled = set(re.findall(r"Compiling (\w+)", done.stdout + done.stderr))
        return compiled, subprocess.check_output([program], text=True)

    assert build()[1] == "one\n"
    assert build("= 1", "= 2") == ({"Helper"}, "one\n")
    assert build('"one"', '"two"') == ({"Helper", "Main"}, "two\n")


def test_cabal(ghc, flag, project):
    (project / "cabal.project").write_text("packages: .\n")
    (project / "cabal.project.local").write_text(f'program-options\n  ghc-options: "{flag}"\n')
    check_edits(ghc, project, [*cabal_call(), "build", "all", "-O0"])


def test_stack(ghc, flag, project):
    (project / "stack.yaml").write_text("resolver: ghc-9.12.1\n")
    build = ["build", "--fast", "--ghc-options", flag]
    check_edits(ghc, project, [*stack_call(), *WITH_GHC_ON_PATH, *build])


def test_the_vendored_package_builds_without_warnings_and_works(ghc, project):
    (flag,) = labkit.splice_plugin(vendor=project / "splice-inputs")["flag"]
    uses = f"template-haskell, splice-inputs\n  ghc-options: {flag}"
    (project / "sample.cabal").write_text(CABAL_FILE.replace("template-haskell", uses))
    (project / "cabal.project").write_text(
        "packages: . splice-inputs\npackage splice-inputs\n  ghc-options: -Werror\n"
    )
    check_edits(ghc, project, [*cabal_call(), "build", "all", "-O0"])


def test_a_module_is_still_inferred_safe(ghc, flag, tmp_path):
    (tmp_path / "Plain.hs").write_text("{-# LANGUAGE Haskell2010 #-}\nmodule Plain where\n")
    (tmp_path / "Safe.hs").write_text("{-# LANGUAGE Safe #-}\nmodule Safe where\nimport Plain\n")
    subprocess.run([ghc.executable, "Safe.hs", flag], cwd=tmp_path, check=True)


def test_the_compiler_is_by_default_the_projects(cli, project):
    (project / "cabal.project").write_text("packages: .\nwith-compiler: ghc-9.2.8\n")
    assert "not 9.2.8" in cli("splice-plugin", cwd=project / "src").stderr


def test_a_build_by_an_earlier_plugin_is_not_trusted(ghc, flag, project):
    earlier = Mutant("its version", "", "SpliceInputs/Table", "splice-inputs-3", "splice-inputs-2")
    (old,) = earlier.build(ghc, project / "plugin")
    for each in (old, flag):
        argv = [ghc.executable, "-isrc", "Main.hs", "-dynamic", "-no-link", each]
        assert subprocess.check_output(argv, cwd=project, text=True).count("Compiling") == 2


def test_vendoring_changes_no_file_that_is_there(cli, project, contents):
    folder = project.parent / "plugin"
    assert cli("splice-plugin", "--vendor", folder).returncode == 0
    assert cli("splice-plugin", "--vendor", folder).returncode == 0
    (folder / "src/SpliceInputs.hs").write_text("-- mine\n")
    before = contents(project.parent)
    assert "is already there" in cli("splice-plugin", "--vendor", folder).stderr
    assert "is another package" in cli("splice-plugin", "--vendor", project).stderr
    assert contents(project.parent) == before


@pytest.mark.parametrize(
    ("choice", "message"),
    [("9.2.8", "for GHC 9.6 to 9.12, not 9.2.8"), ("9.4", "neither the path of a ghc")],
)
def test_any_other_compiler_gets_one_line_before_any_install(cli, tmp_path, choice, message):
    environment = os.environ | {"LABKIT_CACHE": str(tmp_path / "empty")}
    result = cli("splice-plugin", "--ghc", choice, env=environment)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert message in result.stderr
    assert not (tmp_path / "empty").exists()
