"""A tasty-bench suite in which two benchmarks share a name refuses to write its CSV."""

import json

SUITE = """import System.Environment (lookupEnv)
import System.Exit (die)

main :: IO ()
main = lookupEnv "TASTY_CSV" >>= maybe report refuse
  where
    refuse _ = die "CSV report cannot proceed, because name 'All.a' corresponds to two or more."
    report = putStr "All\\n  a: OK\\n    3.00 ms         \\n  a: OK\\n    48.0 ns         \\n"
"""


def test_each_is_a_row_from_what_the_suite_prints(cli, repository):
    repository.commit("suite", {"Suite.hs": SUITE})
    done = cli("bench", repository.folder, "--json", "--rounds=3", "--no-report", "--", "suite")
    assert done.returncode == 0, done.stderr
    rows = json.loads(done.stdout)["variants"][0]["benchmarks"]
    times_ns = {row["name"]: round(row["metrics"]["time"]["value"] * 1e9) for row in rows}
    assert times_ns == {"All.a (#1)": 3_000_000, "All.a (#2)": 48}
