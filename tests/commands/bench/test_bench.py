import json
import uuid
from pathlib import Path

import pytest

import labkit
from labkit.commands.bench.markdown import as_text
from labkit.commands.bench.programs import with_their_names

QUICK = ["--rounds=3", "--no-report"]

# Times itself for real, and prints that as criterion does or writes it as tasty-bench does.
SUITE = """import GHC.Clock (getMonotonicTime)
import GHC.Conc (getAllocationCounter)
import Control.Exception (evaluate)
import System.Environment (getArgs, getEnv)
import Text.Printf (printf)

main :: IO ()
main = do
  rows <- mapM timed [("steady", 20000), ("NA | grows", SIZE)]
  arguments <- getArgs
  csv <- getEnv "TASTY_CSV"
  if null arguments then mapM_ criterion rows else
    writeFile csv ("Name,Mean (ps),2*Stdev (ps),Allocated,Copied\\n" ++ concatMap tasty rows)
  where
    timed (name, size) = do
      (start, before) <- (,) <$> getMonotonicTime <*> getAllocationCounter
      _ <- evaluate (sum (map (length . show) [1 .. size :: Int]))
      (end, after) <- (,) <$> getMonotonicTime <*> getAllocationCounter
      pure (name :: String, (end - start) * 1e3, before - after)
    tasty (name, ms, bytes) = printf "%s,%.0f,0,%d,0\\n" name (ms * 1e9) bytes :: String
    criterion (name, ms, _) = printf
      "benchmarking %s\\nmean %.3f ms (0 ms .. 0 ms)\\nstd dev 0 ms (0 ms .. 0 ms)\\n" name ms
"""


def bench(folder, command, **options):
    table = labkit.bench(folder, command, rounds=3, report=False, **options)
    return table.set_index(["metric", "variant"]).sort_index()


def test_a_commit_and_the_working_tree_with_the_checkout_untouched(
    cli, repository, counting_to, contents, tmp_path
):
    unique = {"note": uuid.uuid4().hex}  # so that no earlier test run has cached it
    old = repository.commit("old", counting_to(20000) | unique)
    repository.write(counting_to(21000) | {"run it.sh": "#!/bin/sh\nmain >out\n./Main >>out\n"})
    (repository.folder / "run it.sh").chmod(0o755)
    before = contents(repository.folder)
    argv = ["bench", ".", "--rev=HEAD", "--rev=.", "--json", *QUICK, f"--out={tmp_path}/run"]
    argv += ["--fail-over=allocated=2", "--fail-over=instructions=50", "--", "./run it.sh"]
    done = cli(*argv, cwd=repository.folder)
    assert done.returncode == 3, done.stderr
    assert contents(repository.folder) == before
    first, second = json.loads(done.stdout)["variants"]
    assert (first["commit"], second["commit"]) == (old, None)
    assert " ".join(first["metrics"]) == "time cpu rss allocated residency instructions build"
    assert list(first["metrics"]["time"]) == ["value"]
    for count in ("allocated", "instructions"):
        found = second["metrics"][count]
        assert 1.02 < found["low"] <= found["ratio"] <= found["high"] < 1.07
        assert found["verdict"] == "worse"
    assert second["metrics"]["residency"]["verdict"] == "unchanged"
    assert second["cached"]  # it started from the first one's build

    again = cli(*argv, cwd=repository.folder)
    assert (again.returncode, again.stdout) == (3, done.stdout)
    assert "Nothing left to measure" in again.stderr

    cached = bench(repository.folder, ["main"], rev=["HEAD", old])
    assert "build" not in cached.index
    assert cached.loc[("allocated", old[:7]), "ratio"] == 1
    assert cached.loc[("allocated", old[:7]), "verdict"] == "unchanged"
    assert 2 * cached.loc[("allocated", "HEAD"), "value"] == pytest.approx(
        first["metrics"]["allocated"]["value"], rel=0.001
    )

    repository.write(counting_to(22000))
    assert "the working tree has changed" in cli(*argv, cwd=repository.folder).stderr


def test_a_range_is_bisected_past_a_commit_that_does_not_build(
    cli, repository, counting_to, tmp_path
):
    sizes = [20000] * 12 + ["(oops"] + [20000] * 5 + [20400] * 7
    commits = [
        repository.commit(f"<b>@change</b> | {number}", counting_to(size))
        for number, size in enumerate(sizes)
    ]
    argv = [
        "bench",
        repository.folder,
        f"--rev={commits[0]}..",
        "--rounds=3",
        f"--out={tmp_path}/r",
    ]
    done = cli(*argv, "--json", "--", "Main")
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    (step,) = [each for each in found["steps"] if each["metric"] == "allocated"]
    assert step["commit"] == commits[18]
    assert step["ratio"] == pytest.approx(1.02, abs=0.005)
    failed = {each["commit"]: each["failure"] for each in found["variants"] if "failure" in each}
    assert failed == {commits[12]: "it does not build"}
    assert len(found["variants"]) < 15
    page = (tmp_path / "r/report.html").read_text()
    assert "&lt;b&gt;@change&lt;/b&gt; | 18" in page

    markdown = cli(*argv, "--markdown", "--no-report", "--", "Main").stdout
    assert f"| allocated | {commits[18][:7]} |" in markdown
    assert "<b>" not in markdown
    assert "Run:" not in markdown


@pytest.mark.parametrize("tool", ["cabal", "stack"])
def test_cabal_and_stack_projects(tool, build_tools, repository, counting_to):
    described = "cabal-version: 2.4\nname: p\nversion: 0\n"
    for section in ("executable count-it", "benchmark speed\n  type: exitcode-stdio-1.0"):
        described += f"{section}\n  main-is: Main.hs\n  build-depends: base\n"
    repository.write(counting_to("SIZE") | {"p.cabal": described})
    if tool == "stack":
        repository.write({"stack.yaml": "resolver: ghc-9.12.1\n"})
    command = ["sh", "-c", 'test "$(count-it) $(speed)" = "88894 88894"']
    table = bench(repository.folder, command, ghc_options=["-XCPP -DSIZE=20000"])
    assert table.loc[("allocated", "working tree"), "value"] > 2 * 88894 * 24  # a list cell a digit
    with pytest.raises(labkit.MeasurementError, match="not in scope: oops") as failed:
        bench(repository.folder, command, ghc_options=["-XCPP -DSIZE=oops"])
    assert str(failed.value).rstrip().endswith("^^^^")


def test_compilers_and_repeated_builds(repository, counting_to, monkeypatch):
    monkeypatch.setattr("labkit.commands.bench.plan._MOST_REPEATED_BUILDS", 3)
    repository.write(counting_to(20000))
    table = bench(repository.folder, "Main +RTS -A1m", ghc=["8.10.7", "9.12.1"], time_builds=True)
    build = table.loc[("build", "GHC 9.12.1")]
    assert 0 < build["low"] < build["ratio"] < build["high"]
    assert table.loc[("allocated", "GHC 9.12.1"), "ratio"] != 1


def test_each_benchmark_of_a_suite_is_a_row(cli, repository):
    repository.commit("old", {"Suite.hs": SUITE.replace("SIZE", "20000")})
    repository.commit("new", {"Suite.hs": SUITE.replace("SIZE", "30000")})
    argv = [
        "bench",
        repository.folder,
        "--rev=HEAD~..",
        "--json",
        "--fail-over=allocated=5",
        *QUICK,
    ]
    tasty = cli(*argv, "--", "suite", "tasty")
    assert tasty.returncode == 3, tasty.stderr
    found = json.loads(tasty.stdout)
    steps = [each["benchmark"] for each in found["steps"] if each["metric"] == "allocated"]
    assert steps == ["NA | grows"]
    criterion = cli(*argv, "--", "suite")
    rows = json.loads(criterion.stdout)["variants"][1]["benchmarks"]
    assert {row["name"]: list(row["metrics"]) for row in rows} == {
        "steady": ["time"],
        "NA | grows": ["time"],
    }
    assert criterion.returncode == 1  # it states no allocation to put a limit on


def test_a_submodule_is_built_as_each_commit_records_it(repository, other_repository):
    other_repository.commit("small", {"Size.hs": "module Size where\nsize = 20000 :: Int\n"})
    repository.git("submodule", "add", "-q", str(other_repository.folder), "lib")
    program = "import Size\nmain = print (sum (map (length . show) [1 .. size]))\n"
    repository.commit("add", {"app/Main.hs": program})
    repository.write({"lib/Size.hs": "module Size where\nsize = 40000 :: Int\n"})
    table = bench(repository.folder, ["my project", "--", "+RTS"], rev=["HEAD", "."])
    assert table.loc[("allocated", "working tree"), "ratio"] == pytest.approx(2, abs=0.2)


def test_paths_and_the_environment_do_not_tell_equal_variants_apart(repository):
    program = """import System.Environment
main = getExecutablePath >>= print >> getEnvironment >>= print
"""
    repository.commit("only", {"Main.hs": program})
    found = bench(repository.folder, ["Main"], rev=["HEAD", "."]).loc[("allocated", "working tree")]
    assert found["low"] < found["ratio"] == 1 < found["high"]


def test_a_broken_program_matters_only_if_the_command_names_it(repository, counting_to):
    repository.write(counting_to(20000) | {"test/Spec.hs": "import Absent\nmain = check\n"})
    assert "allocated" in bench(repository.folder, ["Main"]).index
    with pytest.raises(labkit.MeasurementError, match="Absent"):
        bench(repository.folder, ["sh", "-c", "spec"])


@pytest.mark.parametrize(
    ("options", "error", "said"),
    [
        ({"rev": ["nowhere"]}, labkit.InputError, "not a commit"),
        ({"fail_over": ["time=5"]}, labkit.InputError, "needs two variants"),
        ({"fail_over": ["speed=5"]}, labkit.InputError, "not measured here"),
        ({"ghc_options": ["'-O"]}, labkit.InputError, "Cannot split"),
        ({"command": ["absent"]}, labkit.InputError, "its executables: Main"),
        ({"command": ["false"]}, labkit.MeasurementError, "exit status 1"),
        ({"ghc_options": ["-fno-such"]}, labkit.MeasurementError, "unrecognised flag"),
        (
            {"command": ["true"], "rev": ["HEAD", "."], "fail_over": ["allocated=1"]},
            labkit.MeasurementError,
            "Cannot hold working tree",
        ),
    ],
)
def test_what_goes_wrong_is_named(options, error, said, repository, counting_to):
    repository.commit("only", counting_to(20000))
    with pytest.raises(error, match=said):
        bench(repository.folder, **{"command": ["Main"], **options})


def test_programs_are_named_as_expected_and_leave_the_systems_alone():
    programs = {"app/Main.hs": Path("0/Main"), "tools/gen/Main.hs": Path("1/Main")}
    programs["Sort.hs"] = Path("2/Sort")
    names = {k: v.parent.name for k, v in with_their_names(programs, "shop", "sh").items()}
    assert names == {"Main": "0", "main": "0", "app": "0", "shop": "0", "gen": "1", "Sort": "2"}
    assert "sort" in with_their_names(programs, "shop", "sort")


def test_markdown_keeps_text_as_text():
    assert as_text("a|b\n*c* <i> [x](y)") == r"a\|b \*c\* &lt;i&gt; \[x\](y)"
    assert as_text("@team #12") == "@&#8203;team #&#8203;12"
