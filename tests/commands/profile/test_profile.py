import json
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labkit
from labkit import InputError
from labkit.commands.profile import listings
from labkit.commands.profile.facts import notes_of, profiles_of, series_of
from labkit.commands.profile.memory.growth import grows
from labkit.commands.profile.memory.census import BY_LINE
from labkit.commands.profile.source import file_and_line
from labkit.haskell.symbols import haskell_name
from labkit.commands.profile.target import EXAMPLE
from labkit.commands.profile.time.timing import mostly_has_no_line
from labkit.files import bundled
from labkit.measure.run import Run
from labkit.toolchains.ghc import find_ghc

SHOP = bundled("data") / "examples/shop"
LEAKING = EXAMPLE.read_text()
MENDED = LEAKING.replace("Mean Int Int", "Mean !Int !Int")
GUILTY_LINE = 9
MIB = 2**20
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


def test_the_line_that_leaks_is_first_and_a_fix_shows(cli, source, contents):
    before = contents(source.parent)
    options = ["--ghc", "9.12.1", "--no-report", "--out", source.parent.with_name("before")]
    found = json.loads(cli("profile", source.name, *options, "--json", cwd=source.parent).stdout)
    assert contents(source.parent) == before
    first = found["heap"][0]
    assert file_and_line(first["source"]) == ("Main.hs", GUILTY_LINE)
    assert first["growing"]
    assert first["holds"].startswith("thunks")
    assert "reading * reading" in first["text"]
    run = Run(options[-1])
    margin = series_of(run, "heap", "lines")["amount"]
    assert first["peak_bytes"] <= margin.max() <= profiles_of(run).peak_bytes
    assert f"Main.hs:{GUILTY_LINE}" in [each["source"] for each in found["time"]]
    assert 0.9 < sum(each["share"] for each in found["time"]) <= 1.001
    assert "0.0%" not in [row[0] for row in listings.time(profiles_of(run), 100).rows]

    source.write_text(MENDED.replace("1000000", "20000000"))
    printed = cli("profile", source, "--only=heap", *options[:3], "--against", options[-1]).stdout
    assert "The heap grows" not in printed
    assert "shrank" in printed


def test_cost_centres_are_used_where_there_are_profiling_libraries(source):
    table = profile(source, ghc="9.2.8", only="time", report=True)
    assert "Main.add" in table["name"].tolist()
    assert table.set_index("name").loc["the garbage collector", "source"] == ""
    assert "Time by cost-centre stack" in (table.attrs["folder"] / "report.html").read_text()


def test_a_program_with_splices_gets_cost_centres_too(tmp_path, contents):
    shop = shutil.copytree(SHOP, tmp_path / "shop")
    before = contents(shop)
    table = profile(shop / "Main.hs", ghc="9.2.8", only="time")
    assert table.set_index("name").loc["the garbage collector", "source"] == ""
    assert any(table["source"].str.match(r"\w+\.hs:"))
    assert contents(shop) == before


def test_lines_can_be_had_in_place_of_cost_centres(source):
    table = profile(source, ghc="9.2.8", only="time", by_line=True)
    profiles = profiles_of(Run(table.attrs["folder"]))
    assert profiles.work_unit == "instructions"
    assert any(each.source.startswith(source.name) for each in profiles.time)


def test_instructions_are_counted_where_only_the_profiling_build_fails(tmp_path, monkeypatch):
    """Cabal builds the objects that splices need only if the package lists the extension."""
    monkeypatch.setenv("CABAL_DIR", str(tmp_path / "cabal"))
    shop = shutil.copytree(SHOP, tmp_path / "shop")
    (shop / "shop.cabal").write_text(
        "cabal-version: 2.4\nname: shop\nversion: 1\nexecutable shop\n  main-is: Main.hs\n"
        "  other-modules: Catalog Prices Shipping Tables Totals\n"
        "  build-depends: base, containers, template-haskell\n"
    )
    run = Run(profile(shop, ghc="9.2.8", only="time").attrs["folder"])
    assert profiles_of(run).work_unit == "instructions"
    assert "the profiling build failed" in notes_of(run).methods[0]
    (errors,) = run.folder.glob("raw/*/profiled-build.txt")
    assert "cannot find object file" in errors.read_text()


def test_time_with_no_line_is_weighed_without_the_collectors():
    collector, loop, own = ("the garbage collector", ""), ("Main.$wgo3", ""), ("Main.f", "A.hs:1:1")
    assert mostly_has_no_line({collector: 1, loop: 6, own: 4})
    assert not mostly_has_no_line({collector: 90, loop: 4, own: 6})


def test_an_old_compiler_falls_back_to_kinds_of_closure(cli, source, contents):
    before = contents(source.parent)
    options = ["--ghc=8.10.7", "--only=heap", "--no-report"]
    printed = " ".join(cli("profile", source, *options, cwd=source.parent).stdout.split())
    assert "Source lines need GHC 9.2" in printed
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
    [("absent.hs", 2, "is not a .hs file"), ("ls", 1, "not a program built by GHC")],
)
def test_what_cannot_be_profiled_says_why(cli, target, status, message):
    result = cli("profile", target, "--only=heap", "--no-report")
    assert result.returncode == status
    assert message in result.stderr


@given(st.integers(12, 60), st.integers(2, 8))
def test_only_a_floor_that_keeps_rising_is_growth(censuses, tooth):
    def evenly(sizes):
        return grows(sizes, np.linspace(0, 1, len(sizes) + 1)[1:])

    rising, places = np.arange(1, censuses + 1) * MIB, np.arange(3 * censuses)
    assert evenly(rising)
    assert evenly(np.append(rising, np.zeros(censuses)))
    assert not evenly(rising // 100)
    assert not evenly(np.minimum(rising, rising[censuses // 6]) * 10)
    assert not evenly(places % tooth * 50 * MIB + places)
    assert not grows(rising, np.linspace(0, 0.1, censuses))


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("ghczmprim_GHCziTypes_ZC_con_info", ("GHC.Types", ":")),
        (
            "containerszm0zi7zm1a2b_DataziMapziInternal_balanceL_info",
            ("Data.Map.Internal", "balanceL"),
        ),
        ("Main_zdwgozq_info", ("Main", "$wgo'")),
        ("stg_STACK_info", None),
        ("evacuate", None),
    ],
)
def test_symbols_are_named_as_in_haskell(symbol, name):
    assert haskell_name(symbol) == name
