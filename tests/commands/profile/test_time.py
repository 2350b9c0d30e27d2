import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

import labkit
from labkit import InputError
from labkit.commands.profile import charts
from labkit.commands.profile.result import conclude
from labkit.commands.profile.series import series_of
from labkit.commands.profile.time.facts import time_of
from labkit.files import bundled
from labkit.haskell.sampler.chance import share_interval
from labkit.measure.run import Run
from labkit.toolchains.ghc import find_ghc

TESTS = Path(__file__).parents[2]
SHOP = bundled("data") / "examples/shop"
CALLERS = """module Main (main) where

import Control.Concurrent (threadDelay)
import Control.Monad (forM_)
import qualified Data.List as List
import System.Environment (getArgs)

(<&) :: Int -> Int -> Int
seed <& size = 1 + largest
  where
    largest = List.maximum (List.sort [k * 7919 `mod` 1009 | k <- [seed .. seed + 200]]) + rest
    rest = if size > 1 then (seed + 1) <& (size - 1) else 0
{-# NOINLINE (<&) #-}

large, small :: Int -> Int
large seed = 1 + seed <& 30
small seed = 2 + seed <& 10
{-# NOINLINE large #-}
{-# NOINLINE small #-}

main :: IO ()
main = do
  [turns, pause] <- map read <$> getArgs
  forM_ [1 .. turns] $ \\seed -> print (large seed + small seed)
  threadDelay pause
"""
ENOUGH = ["1000", "0"]
# GHC knows the call of `sort` by the first line of its function, and what follows it by `rest`'s.
SORTING_LINE = 9


def write_source(folder, text=CALLERS):
    (folder / "my code").mkdir(exist_ok=True)
    (folder / "my code/Main.hs").write_text(text)
    return folder / "my code/Main.hs"


def profile(target, **given):
    usual = {"only": "time", "report": False, "arguments": ENOUGH}
    return labkit.profile(target, **usual | given)


def said(table):
    return " ".join(conclude(Run(table.attrs["folder"])).text().split())


def built(source, *flags, ghc="9.12.1"):
    argv = [find_ghc(ghc).executable, "-O", source.name, *flags, "-o", "program"]
    subprocess.run(argv, cwd=source.parent, check=True, capture_output=True)
    return source.with_name("program")


def large_callers_part(table):
    totals = table.groupby("name")["total_share"].sum()
    return totals["Main.large"] / (totals["Main.large"] + totals["Main.small"])


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_source(tmp_path_factory.mktemp("callers"))


@pytest.fixture(scope="module")
def first(source, tmp_path_factory):
    return profile(source, ghc="9.12.1", out=tmp_path_factory.mktemp("first") / "run")


def test_time_and_allocation_go_to_the_users_names_and_lines(first):
    rows = first.set_index("name")
    assert first["share"].is_monotonic_decreasing
    assert first["share"].sum() == pytest.approx(1)
    assert large_callers_part(first) == pytest.approx(0.75, abs=0.15)
    assert rows.loc["Main.<&", "source"] == f"Main.hs:{SORTING_LINE}"
    assert rows.loc["Main.<&", "share_with_libraries"] > 0.5 > rows.loc["Main.<&", "share"]
    assert rows.loc["Main.<&", "allocation_share"] > 0.9
    library = first[first["role"] == "library"].iloc[0]
    assert library["called_from"] == f"Main.hs:{SORTING_LINE}"
    assert not first["name"].str.contains(r"\$w|_info|zi").any()
    assert "Main.large → Main.<&, with" in said(first)


def test_the_report_has_the_stacks_and_the_source(first):
    run = Run(first.attrs["folder"])
    (folded,), (exported,) = (run.folder.glob(f"raw/*/time.{e}*") for e in ("folded", "speed"))
    assert "Main.large;Main.<&" in folded.read_text()
    total_ms = json.loads(exported.read_text())["profiles"][0]["endValue"]
    assert total_ms == pytest.approx(1000 * time_of(run).work, rel=1e-3)
    lines = series_of(run, "time", "lines")
    assert lines.loc[lines["amount"].idxmax(), "line"] == SORTING_LINE
    flame, *_, annotated = charts.time(run)
    assert "Main.large" in set(flame.data["name"])
    assert {"time", "allocation", "code"} <= set(annotated.frame)


def test_a_change_shows_against_an_earlier_profile(first, tmp_path):
    slower = write_source(tmp_path, "\n" + CALLERS.replace("seed <& 10", "seed <& 60"))
    table = profile(slower, ghc="9.12.1", against=str(first.attrs["folder"]))
    flame, *listings = charts.changes(Run(table.attrs["folder"]))
    small = flame.data[flame.data["name"] == "Main.small"].sum(numeric_only=True)
    assert small["after"] > 2 * small["before"] > 0
    assert any("Main.small in Main.hs" in set(each.frame.get("place", ())) for each in listings)
    assert listings[-1].frame.iloc[0].tolist()[::3] == ["grew", "Main.<& in Main.hs"]


def test_both_profiles_come_from_one_run_and_by_line_splits_a_function(cli, tmp_path, contents):
    runs = tmp_path / "runs.txt"
    counting = CALLERS.replace(
        "  threadDelay pause", f'  threadDelay pause\n  appendFile "{runs}" "x"'
    )
    source = write_source(tmp_path, counting.replace("seed <& 30", "seed <& 15\n  + seed <& 14"))
    before = contents(source.parent)
    options = ["--ghc=9.12.1", "--by-line", "--json", "--no-report", f"--out={tmp_path}/run"]
    found = json.loads(cli("profile", source, *options, "--", *ENOUGH).stdout)
    assert runs.read_text() == "x"
    assert contents(source.parent) == before
    assert len({row["source"] for row in found["time"] if row["name"] == "Main.large"}) > 1
    assert all(row["total_share"] >= row["share"] - 1e-9 for row in found["time"])


def test_a_short_program_is_said_to_be_too_short(source, first):
    assert said(profile(source, ghc="9.12.1", arguments=["1", "0"])).startswith("The run was too")


def test_waiting_is_told_apart(source, first):
    table = profile(source, ghc="9.12.1", arguments=["20", "1500000"])
    assert table.iloc[0]["name"] == "waiting"
    assert "the program is waiting" in said(table).partition(". ")[0]


def test_a_program_that_is_stopped_keeps_its_samples(source, first):
    table = profile(source, ghc="9.12.1", arguments=["1000000000", "0"], stop_after_s=3)
    assert "partial: it was stopped after 3 s" in said(table)
    assert "Main.<&" in set(table["name"])


def test_the_collectors_time_goes_to_the_line_that_made_what_it_copies():
    table = profile(SHOP / "Main.hs", ghc="9.12.1", arguments=[])
    assert table.iloc[0][["name", "source"]].tolist() == ["the garbage collector", ""]
    assert {"Main.hs:11", "Totals.hs:9"} & set(table.attrs["collector"]["source"][:2])


@pytest.mark.parametrize(("ghc", "options"), [("8.10.7", ""), ("9.2.8", "-dynamic")])
def test_an_old_compiler_and_a_shared_runtime_get_stacks_too(source, ghc, options):
    table = profile(source, ghc=ghc, ghc_options=options)
    assert large_callers_part(table) == pytest.approx(0.75, abs=0.15)


def test_a_built_program_gets_lines_if_it_has_them(tmp_path, monkeypatch):
    source = write_source(tmp_path)
    monkeypatch.chdir(source.parent)
    table = profile(built(source))
    assert large_callers_part(table) == pytest.approx(0.75, abs=0.15)
    assert "build with -g" in said(table)
    rows = profile(built(source, "-g", "-fforce-recomp")).set_index("name")
    assert rows.loc["Main.<&", "source"] == f"Main.hs:{SORTING_LINE}"


def test_cost_centres_count_calls(source):
    table = profile(source, ghc="9.2.8", cost_centres=True, arguments=["300", "0"])
    rows = table.set_index("name")
    assert rows.loc[["Main.large", "Main.<&"], "calls"].tolist() == [300, 300 * 40]
    assert "cost-centre stack" in charts.time(Run(table.attrs["folder"]))[0].title.text


def test_a_program_that_was_built_with_profiling_gets_its_cost_centres(tmp_path):
    program = built(write_source(tmp_path), "-prof", "-fprof-auto", "-rtsopts", ghc="9.2.8")
    assert (
        profile(program, arguments=["50", "0"]).set_index("name").loc["Main.small", "calls"] == 50
    )


def test_cost_centres_that_cannot_be_had_are_refused_with_the_reason(source):
    with pytest.raises(InputError, match="has no profiling libraries"):
        profile(source, ghc="9.12.1", cost_centres=True)
    with pytest.raises(InputError, match="was not built with -prof"):
        profile(shutil.which("ls"), cost_centres=True)


def test_a_package_with_splices_is_sampled_where_its_profiling_build_fails(
    cli, tmp_path, build_tools
):
    """Cabal builds the objects that splices need only if the package lists the extension."""
    shop = shutil.copytree(SHOP, tmp_path / "project/shop")
    (shop.parent / "cabal.project").write_text("packages: shop\n")
    (shop / "shop.cabal").write_text(
        "cabal-version: 2.4\nname: shop\nversion: 1\nexecutable shop\n  main-is: Main.hs\n"
        "  other-modules: Catalog Prices Shipping Tables Totals\n"
        "  build-depends: base, containers, template-haskell\n"
    )
    options = ["--only=time", "--ghc=9.2.8", "--no-report", "--cost-centres"]
    refused = cli("profile", shop.parent, *options, cwd=tmp_path)
    assert refused.returncode == 1
    assert "the profiling build failed" in refused.stderr
    sources = profile(shop.parent, ghc="9.2.8", arguments=[])["source"]
    assert sources.str.match(r"shop/\w+\.hs:").any()


def test_a_released_profile_keeps_its_rows_and_its_source(tmp_path):
    with tarfile.open(TESTS / "releases/73f89d1/runs.tar.xz") as archive:
        archive.extractall(tmp_path)
    run = Run(tmp_path / "profile")
    stored = series_of(run, "time", "costs")
    assert [row["name"] for row in conclude(run).as_json()["time"]] == stored["name"].tolist()
    _, listed, *annotated = charts.time(run)
    assert listed.frame["in"][0] == stored["name"][0]
    assert annotated


def test_the_interval_of_a_share_is_wilsons():
    stats = pytest.importorskip("scipy.stats")
    for hits, samples in ((0, 10), (7, 50), (900, 1000), (20, 20)):
        expected = stats.binomtest(hits, samples).proportion_ci(method="wilson")
        assert share_interval(hits / samples, samples) == pytest.approx(tuple(expected), abs=1e-9)
