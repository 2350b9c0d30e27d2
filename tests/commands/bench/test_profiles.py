import json

import labkit
from labkit.commands.bench import charts
from labkit.measure.run import Run

QUICK = ["--rounds=3", "--no-report", "--ghc=9.12.1", "--profile"]
PROGRAM = """module Main (main) where

digits :: Int -> Int
digits size = sum (map (length . show) [1 .. size])
{-# NOINLINE digits #-}

steady, (<|>) :: Int -> Int
steady size = 1 + digits (2 * size)
(<|>) size = 2 + min 1 (digits (size + 1))
{-# NOINLINE steady #-}
{-# NOINLINE (<|>) #-}

main :: IO ()
main = print (steady 1000000 + (<|>) 1000000)
"""
# `main` is edited too, every line moves, and the function that does the work is as it was.
SLOWER = "\n" + PROGRAM.replace("(size + 1)", "(size * 6)").replace("print (", "print $ (")


def test_the_edited_function_behind_a_step_is_named(cli, repository, tmp_path):
    start = repository.commit("start", {"Main.hs": PROGRAM})
    repository.commit("harmless", {"README": "notes"})
    guilty = repository.commit("slower", {"Main.hs": SLOWER})
    argv = ["bench", repository.folder, f"--rev={start}..HEAD", *QUICK, f"--out={tmp_path}/run"]
    moves = json.loads(cli(*argv, "--json", "--", "sh", "-c", "Main; Main").stdout)["moves"]
    first = next(move for move in moves if move["metric"] == "allocated")
    assert (first["variant"], first["name"], first["source"]) == (
        guilty[:7],
        "Main.<|>",
        "Main.hs:10",
    )
    assert first["edited"]
    assert 4 < first["after"] / first["before"] < 9
    assert "Main.steady" not in [move["name"] for move in moves if move["metric"] == "allocated"]

    again = cli(*argv, "--markdown", "--", "sh", "-c", "Main; Main")
    assert "Building" not in again.stderr
    assert r"allocation grew most in Main.&lt;\|&gt;" in again.stdout
    assert r"| Main.&lt;\|&gt;, edited |" in again.stdout
    assert "Main.<|>, edited" in set(charts.moves(Run(tmp_path / "run")).frame["in"])


def test_nothing_is_profiled_where_nothing_was_compared(repository, counting_to):
    repository.commit("only", counting_to(20000))
    options = {"ghc": ["9.12.1"], "rounds": 3, "report": False}
    table = labkit.bench(repository.folder, ["Main"], profile=True, **options)
    assert table.attrs["moves"] == []
    assert not any(
        "profiles" in each.name for each in Run(table.attrs["folder"]).manifest.benchmarks
    )
