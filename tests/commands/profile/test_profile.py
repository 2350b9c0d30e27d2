import json
import shutil
import subprocess

import pytest

import labkit
from labkit import InputError
from labkit.commands.profile.source import file_and_line
from labkit.commands.profile.target import EXAMPLE
from labkit.haskell.info_tables import info_table_flags
from labkit.toolchains.ghc import find_ghc

LEAKING = EXAMPLE.read_text()
MENDED = LEAKING.replace("Mean Int Int", "Mean !Int !Int")
GUILTY_LINE = 9
BY_LINE = info_table_flags()
SERVER = """import Control.Concurrent
import Data.IORef

data Server = Server {port :: Int, sessions :: IORef [Int]}

serve :: Server -> IO ()
serve server = threadDelay 60000000 >> readIORef (sessions server) >>= print . (port server :)
{-# OPAQUE serve #-}

main :: IO ()
main = do
  server <- Server 80 <$> newIORef []
  mapM_ (\\n -> modifyIORef' (sessions server) (n :)) [1 .. 20000]
  serve server
"""
MOODY = """import Control.Monad
import System.Environment
import System.Exit

main :: IO ()
main = do
  [mood] <- getArgs
  let work size = print (length (show (product [1 .. size :: Integer])))
  case mood of
    "fails" -> work 40000 >> exitFailure
    "endless" -> forM_ [5000 ..] work
    "reads" -> putStrLn =<< getLine
    _ -> pure ()
"""


def profile(target, **given):
    return labkit.profile(target, **{"only": "heap", "report": False} | given)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "my code").mkdir()
    (tmp_path / "my code/Main.hs").write_text(LEAKING)
    return tmp_path / "my code/Main.hs"


def built(source, *flags, ghc="9.12.1"):
    program = source.with_name("program")
    argv = [find_ghc(ghc).executable, "-O", source.name, *flags, "-o", program]
    subprocess.run(argv, cwd=source.parent, check=True, capture_output=True)
    return program


def test_one_run_says_who_holds_the_leak_and_a_fix_shows(cli, source, contents):
    before = contents(source.parent)
    out = source.parent.with_name("before")
    printed = cli("profile", source.name, "--ghc=9.12.1", "--out", out, "--json", cwd=source.parent)
    assert contents(source.parent) == before
    assert printed.stderr.count("Building with") == 1
    found = json.loads(printed.stdout)
    first = found["holders"][0]
    assert (first["kind"], first["verdict"], first["growing"]) == ("thunks", "leak", True)
    assert file_and_line(first["made_at"][0]["source"]) == ("Main.hs", GUILTY_LINE)
    assert first["path"][0]["name"] == "thread"
    assert "reading * reading" in found["heap"][0]["text"]
    assert found["time"]
    page = (out / "report.html").read_text()
    assert all(title in page for title in ("Who holds what", "The path to", "Main.hs, by bytes"))

    source.write_text(MENDED.replace("1000000", "20000000"))
    options = ["--only=heap", "--ghc=9.12.1", "--no-report", "--against", out]
    printed = cli("profile", source, *options).stdout
    assert printed.startswith("The leak is gone")
    assert "shrank" in printed


def test_a_build_without_optimisation_is_said_to_be_one(cli, source):
    options = ["--only=heap", "--ghc=9.12.1", "--no-report", "--ghc-options=-O0"]
    assert "built without optimisation" in " ".join(cli("profile", source, *options).stdout.split())


def test_a_dynamic_program_falls_back_to_a_census(cli, source):
    options = ["--only=heap", "--ghc=9.12.1", "--no-report", "--ghc-options=-dynamic", "--json"]
    found = json.loads(cli("profile", source, *options).stdout)
    assert not found["holders"]
    assert found["heap"][0]["peak_bytes"] > 10_000_000
    assert "link without -dynamic" in found["methods"][0]


def test_a_server_that_is_stopped_is_seen_as_it_was_then(tmp_path):
    (tmp_path / "Main.hs").write_text(SERVER)
    table = profile(tmp_path / "Main.hs", ghc="9.12.1", stop_after_s=5)
    assert "stopped after 5 s" in table.attrs["partial"][0]
    assert table.attrs["holders"]["name"][0] == "sessions"


def test_an_old_compiler_falls_back_to_kinds_of_closure(cli, source, contents):
    before = contents(source.parent)
    options = ["--ghc=8.10.7", "--only=heap", "--no-report"]
    printed = " ".join(cli("profile", source, *options, cwd=source.parent).stdout.split())
    assert "Holders need GHC 9.2" in printed
    assert "thunks" in printed
    assert contents(source.parent) == before


@pytest.mark.parametrize("tool", ["cabal", "stack"])
def test_a_project_is_built_in_a_copy(source, contents, tool, monkeypatch):
    project = source.parent
    monkeypatch.setenv("STACK_ROOT", str(project.with_name("stack")))
    monkeypatch.setenv("CABAL_DIR", str(project.with_name("cabal")))
    (project / "app").mkdir()
    shutil.move(source, project / "app")
    described = "executable one\n  main-is: Main.hs\n  hs-source-dirs: app\n  build-depends: base\n"
    if tool == "stack":
        (project / "stack.yaml").write_text("resolver: ghc-9.12.1\n")
        (project / "package.yaml").write_text(
            "name: p\nexecutables:\n  one:\n    main: Main.hs\n    source-dirs: app\n"
            "dependencies: [base]\n"
        )
    else:
        opening = "cabal-version: 2.4\nname: p\nversion: 1\n"
        (project / "p.cabal").write_text(opening + described + described.replace("one", "two"))
        with pytest.raises(InputError, match="executables: one, two"):
            profile(project, ghc="9.12.1")
    before = contents(project)
    first = profile(project, ghc="9.12.1", exe="one").iloc[0]
    assert file_and_line(first["source"]) == ("app/Main.hs", GUILTY_LINE)
    assert contents(project) == before


def test_a_built_program_gets_what_its_build_allows(cli, source):
    def printed(*flags):
        result = cli("profile", built(source, *flags), "--only=heap", "--no-report")
        return " ".join((result.stdout + result.stderr).split())

    assert "Link it with -rtsopts" in printed()
    assert "build program with -finfo-table-map" in printed("-rtsopts")
    assert f"Main.hs:{GUILTY_LINE}:" in printed("-rtsopts", *BY_LINE, "-fforce-recomp")


@pytest.fixture(scope="module")
def moody(tmp_path_factory):
    source = tmp_path_factory.mktemp("moody") / "Main.hs"
    source.write_text(MOODY)
    return built(source, "-rtsopts", *BY_LINE)


@pytest.mark.parametrize(
    ("mood", "message"),
    [
        ("fails", "The program exited with status 1."),
        ("endless", "partial: it was stopped after 2 s"),
        ("reads", "it reads standard input, and got none"),
        ("brief", "The program ended "),
    ],
)
def test_a_program_that_does_not_end_well_is_marked(cli, moody, mood, message):
    limit = "2" if mood == "endless" else "100"
    result = cli("profile", moody, "--only=heap", "--no-report", "--stop-after", limit, "--", mood)
    assert message in " ".join((result.stdout + result.stderr).split())
    assert ("partial" in result.stdout) <= (mood in ("endless", "reads"))


@pytest.mark.parametrize(
    ("target", "status", "message"),
    [("absent.hs", 2, "is missing: it was looked for in"), ("ls", 1, "not a program built by GHC")],
)
def test_what_cannot_be_profiled_says_why(cli, target, status, message):
    result = cli("profile", target, "--only=heap", "--no-report")
    assert result.returncode == status
    assert message in result.stderr


def test_splices_run_though_the_walker_is_linked_in(sample_project, build_tools):
    table = profile(sample_project("two-components"), ghc="9.12.1")
    assert len(table.attrs["holders"])
