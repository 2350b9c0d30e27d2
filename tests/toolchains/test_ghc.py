import os
import subprocess

import pytest

from labkit.errors import InputError, MeasurementError
from labkit.haskell.build import build_program
from labkit.toolchains.ghc import find_ghc, find_ghcs
from labkit.toolchains.pins import pinned_versions

# The others take 6 GB more: LABKIT_TEST_EVERY_GHC=1 adds them.
VERSIONS = (
    pinned_versions("ghc") if os.environ.get("LABKIT_TEST_EVERY_GHC") else ["8.10.7", "9.12.1"]
)

SPLICE_HELPER = """module Digits (digits) where
import Language.Haskell.TH
import System.Posix.Process (getProcessID)
-- Needs gmp, libm and the unix package at compile time.
digits :: Q Exp
digits = do
  pid <- runIO getProcessID
  let big = 2 ^ (200 :: Int) + round (sin (fromIntegral pid :: Double)) :: Integer
  litE (integerL (toInteger (length (show big))))
"""
SPLICE_USER = """{-# LANGUAGE TemplateHaskell #-}
import Digits (digits)
main :: IO ()
main = print ($digits :: Int)
"""


@pytest.mark.parametrize("version", VERSIONS)
def test_template_haskell_works_with_no_system_compiler(version, tmp_path):
    ghc = find_ghc(version)
    (tmp_path / "Digits.hs").write_text(SPLICE_HELPER)
    (tmp_path / "Main.hs").write_text(SPLICE_USER)
    tools = tmp_path / "tools"
    tools.mkdir()
    for name in ("sh", "bash", "dirname", "readlink"):  # what GHC's wrapper scripts call
        (tools / name).symlink_to(f"/bin/{name}")
    command = [ghc.executable, "-v0", "-Wall", "-Werror", "-threaded", "Main.hs"]
    subprocess.run(command, cwd=tmp_path, env={"PATH": str(tools)}, check=True)
    assert subprocess.check_output([tmp_path / "Main"], text=True) == "61\n"
    assert (
        subprocess.check_output([ghc.executable, "--numeric-version"], text=True) == f"{version}\n"
    )


def test_a_path_gives_the_users_own_ghc(tmp_path):
    pinned = find_ghc("9.12.1")
    wrapper = tmp_path / "my ghc"
    wrapper.write_text(f'#!/bin/sh\nexec {pinned.executable} "$@"\n')
    wrapper.chmod(0o755)
    own = find_ghc(str(wrapper))
    assert (own.version, own.executable, own.libdir) == ("9.12.1", wrapper, pinned.libdir)
    assert own.label != pinned.label
    assert "/" not in own.build


@pytest.mark.parametrize(
    ("choice", "message"),
    [("9.4.8", r"pinned version \(8.10.7, 9.2.8, .*9.12.1\)"), ("/bin/true", "as GHC does")],
)
def test_a_bad_choice_is_refused_before_any_install(tmp_path, monkeypatch, choice, message):
    monkeypatch.setenv("LABKIT_CACHE", str(tmp_path))
    with pytest.raises(InputError, match=message):
        find_ghcs(["8.10.7", choice])
    assert not list(tmp_path.iterdir())


def test_a_program_is_built_again_only_when_its_source_changes(tmp_path, monkeypatch):
    ghc = find_ghc("9.12.1")
    monkeypatch.setenv("LABKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("GHCRTS", "--no-such-flag")
    main = tmp_path / "source" / "Main.hs"
    main.parent.mkdir()
    main.write_text("main :: IO ()\nmain = print True\n")
    first = build_program(ghc, main.parent, "Main.hs", [])
    built_at = first.stat().st_mtime_ns
    assert build_program(ghc, main.parent, "Main.hs", []).stat().st_mtime_ns == built_at
    assert list(main.parent.iterdir()) == [main]
    main.write_text("main :: IO ()\nmain = missing\n")
    with pytest.raises(MeasurementError, match="not in scope: missing"):
        build_program(ghc, main.parent, "Main.hs", [])
