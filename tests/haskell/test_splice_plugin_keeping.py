"""A module that is compiled again keeps its code only if the optimiser's input is the same."""

import os
import shutil
import subprocess
from dataclasses import replace

import pytest
from splice_edits.cases import CASES
from splice_edits.sessions import SESSIONS
from splice_edits.walks import check_every_edit, check_every_woken_edit, first_way, new_project

from labkit.haskell.splice_plugin.library import library_identity, plugin_flags
from labkit.toolchains.ghc import find_ghc, ghc_environment

PLAIN = "{pragma}\nmodule Plain where\nimport Wake ()\nanswer :: Int\nanswer = 1\n"
BAD_ASSEMBLER_FLAG = "-opta-Wa,--no-such-option"
# It runs GHC's passes one by one, as a language server does, and never its pipeline.
SERVER = """import Control.Monad.IO.Class (liftIO)
import GHC
import GHC.Driver.Env (hscSetFlags, hsc_dflags, hsc_plugins)
import GHC.Driver.Main (hscSimplify)
import GHC.Driver.Plugins (pluginsWithArgs)
import GHC.Plugins (bindersOfBinds, getOccString, mg_binds)
import GHC.Runtime.Loader (initializePlugins)
import System.Environment (getArgs)

main :: IO ()
main = do
  libdir : flags <- getArgs
  runGhc (Just libdir) $ do
    logger <- getLogger
    before <- getSessionDynFlags
    (after, _, _) <- parseDynamicFlags logger before (map noLoc flags)
    _ <- setSessionDynFlags after
    setTargets . pure =<< guessTarget "Wake.hs" Nothing Nothing
    [summary] <- mgModSummaries <$> depanal [] False
    env <- liftIO . initializePlugins . hscSetFlags (ms_hspp_opts summary) =<< getSession
    setSession env
    parsed <- parseModule summary {ms_hspp_opts = hsc_dflags env}
    desugared <- desugarModule =<< typecheckModule parsed
    guts <- liftIO (hscSimplify env [] (coreModule desugared))
    liftIO (print (length (pluginsWithArgs (hsc_plugins env))))
    liftIO (print (map getOccString (bindersOfBinds (mg_binds guts))))
"""


@pytest.fixture(scope="module")
def ghc():
    return find_ghc("9.12.1")


@pytest.fixture
def rebuild(ghc, tmp_path):
    """Gives what GHC says at -v2, after an import of Plain has gained an export."""
    exports = []

    def build(*flags, pragma=""):
        exports.append(f"export{len(exports)} = ()\n")
        (tmp_path / "Wake.hs").write_text("module Wake where\n" + "".join(exports))
        (tmp_path / "Plain.hs").write_text(PLAIN.format(pragma=pragma))
        argv = [ghc.executable, "Plain.hs", "-v2", "-O", "-dynamic-too", *plugin_flags(ghc), *flags]
        return subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True).stderr

    return build


@pytest.mark.parametrize(
    ("version", "name"),
    [("9.6.7", "random-names"), ("9.12.1", "rule-for-a-type"), ("9.12.1", "optimiser-warning")],
)
def test_kept_object_files_give_what_a_clean_build_does(version, name):
    with new_project(find_ghc(version)) as project:
        plugin = plugin_flags(project.ghc)
        counts = check_every_woken_edit(project, plugin, CASES[name])
    assert counts["object files kept"]


@pytest.mark.parametrize(
    ("session", "check"),
    [
        ("ghci", check_every_edit),
        ("ghci", check_every_woken_edit),
        ("ghc -fno-code", check_every_edit),
    ],
)
def test_work_is_spared_where_nothing_is_linked(ghc, session, check):
    with new_project(ghc, SESSIONS[session]) as project:
        check(project, plugin_flags(ghc), CASES["reify-roles"])
        assert not list(project.folder.glob("*.splices"))


def test_ghci_keeps_ghcs_rule_where_it_mixes_object_code_and_bytecode(ghc):
    case, plugin = CASES["value"], plugin_flags(ghc)
    with new_project(ghc, SESSIONS["ghci"]) as project:
        project.write(case.files(case.first_state))
        objects = [ghc.executable, "-dynamic", "Low.hs", *plugin]
        subprocess.run(objects, cwd=project.folder, check=True)
        project.build(first_way(case), plugin)
    assert "User keeps GHC's own rule: a splice runs both object code and" in project.notes


def test_the_object_files_stay_byte_for_byte_and_are_then_up_to_date(ghc, rebuild, tmp_path):
    rebuild()
    objects = [tmp_path / "Plain.o", tmp_path / "Plain.dyn_o"]
    before = [path.read_bytes() for path in objects]
    assert "SpliceInputs: Plain keeps its object file\n" in rebuild("-j2")
    assert [path.read_bytes() for path in objects] == before
    again = [ghc.executable, "Plain.hs", "-O", "-dynamic-too", *plugin_flags(ghc)]
    assert b"Compiling" not in subprocess.check_output(again, cwd=tmp_path)


@pytest.mark.parametrize("name", ["Plain.o", "Plain.dyn_o", "Plain.o.receipt"])
def test_a_file_that_a_killed_build_cut_short_is_not_trusted(rebuild, tmp_path, name):
    rebuild()
    os.truncate(tmp_path / name, (tmp_path / name).stat().st_size - 20)
    assert "Plain gets a new object file: another build has changed its files" in rebuild()


def test_a_flag_that_ghc_does_not_track_takes_effect(rebuild):
    rebuild()
    assert "unrecognized option" in rebuild(pragma=f"{{-# OPTIONS_GHC {BAD_ASSEMBLER_FLAG} #-}}")
    rebuild()
    assert "Plain gets a new object file: its flags changed" in rebuild("-opta-Wa,--noexecstack")


@pytest.mark.parametrize(
    ("flag", "reason"),
    [("-g", "it is built for profiling"), ("-ddump-simpl", "a flag asks to see")],
)
def test_what_the_later_passes_must_do_is_never_skipped(rebuild, flag, reason):
    rebuild(flag)
    assert f"Plain gets a new object file: {reason}" in rebuild(flag)


def test_a_program_that_uses_ghcs_api_gets_the_same_and_no_files(ghc, tmp_path):
    (tmp_path / "Server.hs").write_text(SERVER)
    compile_server = [ghc.executable, "Server.hs", "-dynamic", "-package=ghc"]
    subprocess.run(compile_server, cwd=tmp_path, env=ghc_environment(), check=True)
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "Wake.hs").write_text("module Wake where\nanswer :: Int\nanswer = 1\n")
    stock, ours = (
        subprocess.check_output([tmp_path / "Server", ghc.libdir, *flags], cwd=folder).splitlines()
        for flags in ([], plugin_flags(ghc))
    )
    assert (stock[0], ours[0]) == (b"0", b"1")
    assert b"answer" in stock[1]
    assert ours[1] == stock[1]
    assert [path.name for path in folder.iterdir()] == ["Wake.hs"]


def test_the_flag_stays_the_same_when_another_library_is_installed(ghc, tmp_path):
    packages = shutil.copytree(ghc.libdir / "package.conf.d", tmp_path / "package.conf.d")
    own = replace(ghc, is_pinned=False, libdir=tmp_path)
    first = library_identity(replace(own, build="before"))
    (packages / "other-1.conf").write_text("name: other\n")
    assert library_identity(replace(own, build="after")) == first
    (description,) = packages.glob(f"ghc-{ghc.version}*.conf")
    description.write_text(description.read_text().replace("abi:", "abi: 0"))
    assert library_identity(own) != first
