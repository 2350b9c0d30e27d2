"""What `labkit bench` catches under a rising load, beside hyperfine, which must be on the PATH.

python benchmarks/catching_regressions.py [--tries N] [--commits N]
"""

import argparse
import contextlib
import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from beside_hyperfine import hyperfine, hyperfine_verdicts, rising_load

from labkit.commands.bench import STUDY
from labkit.commands.bench.figures import Figure
from labkit.commands.bench.result import BenchResult
from labkit.commands.bench.settings import BenchSettings
from labkit.haskell.build import build_program
from labkit.measure.machine import this_machine
from labkit.running.gate import Gated, judge
from labkit.toolchains.ghc import NEWEST_GHC, find_ghc

# Every number has seven digits, so allocation is in proportion to the count.
PROGRAM = """main :: IO ()
main = print (sum (map (length . show) (take {} [1000000 :: Int ..])))
"""
SIZE, RISEN = 200_000, 202_000
ROUNDS = 10
# The targets are for the first two, which are the limits of the manual's CI job.
LIMITS = (("allocated", 0.5), ("time", 5.0), ("time", 0.5))
MOST_BUILDS = 10


def git(folder: Path, *arguments: str) -> str:
    who = ["-c", "user.name=labkit", "-c", "user.email=labkit@example.invalid"]
    return subprocess.check_output(["git", "-C", str(folder), *who, *arguments], text=True).strip()


def history(folder: Path, sizes: list[int]) -> list[str]:
    """Each commit also changes a comment, so that no two share a build."""
    folder.mkdir()
    git(folder, "init", "-q")
    for number, size in enumerate(sizes):
        (folder / "Main.hs").write_text(f"{PROGRAM.format(size)}-- {number}\n", "utf-8")
        git(folder, "add", "Main.hs")
        git(folder, "commit", "-q", "-m", f"Change {number}")
    return git(folder, "rev-list", "--reverse", "HEAD").split()


def bench(folder: Path, revisions: list[str], seed: int = 1) -> BenchResult:
    with tempfile.TemporaryDirectory() as out, contextlib.redirect_stderr(io.StringIO()):
        given = {"project": folder, "command": ["Main"], "rev": revisions, "ghc": [NEWEST_GHC]}
        settings = BenchSettings.parse({**given, "rounds": ROUNDS, "seed": seed, "out": out})
        return STUDY.perform(settings)[0]


def one_step(scratch: Path, count: int) -> bool:
    step = count * 2 // 3
    commits = history(scratch / "long", [SIZE if n < step else RISEN for n in range(count + 1)])
    with rising_load(0, 60):
        result = bench(scratch / "long", [f"{commits[0]}..{commits[-1]}"])
    found = [(each.newer.commit, str(each.figure)) for each in result.steps]
    is_found = (commits[step], "allocated") in found
    false_steps = sum(commit != commits[step] for commit, _ in found)
    print(
        f"One step among {count} commits: {'found' if is_found else 'missed'} in "
        f"{len(result.outcomes)} builds, with {false_steps} false steps"
    )
    return is_found and len(result.outcomes) <= MOST_BUILDS


def our_alarms(result: BenchResult) -> dict[str, bool]:
    alarms = {}
    for metric, percent in LIMITS:
        change = result.outcomes[1].figures[Figure(metric)].change
        gate = judge({metric: percent}, [Gated("", metric, change)])
        alarms[f"labkit, --fail-over {metric}={percent:g}"] = bool(gate.over)
    return alarms


def under_load(scratch: Path, tries: int) -> bool:
    folder = scratch / "short"
    commits = history(folder, [SIZE, SIZE, RISEN])
    programs = []
    for commit in commits:
        git(folder, "checkout", "-q", commit)
        programs.append(str(build_program(find_ghc(NEWEST_GHC), folder, "Main.hs", ["-O"])))
    risen = bench(folder, commits).outcomes[2].figures[Figure("allocated")]
    print(f"The rise in allocation: {risen.change}")
    # Given a choice of cores, the scheduler keeps a short command clear of the load.
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    idle_s = hyperfine(programs[:1], ROUNDS)[0]["median"]
    started = time.monotonic()
    bench(folder, commits[:2])
    trials_s = 2 * (ROUNDS + 1) * idle_s
    setup_s = max(time.monotonic() - started - 1.5 * trials_s, 0)
    alarms: dict[str, Counter[str]] = {"1% more": Counter(), "unchanged": Counter()}
    times_s: dict[str, list[float]] = {"labkit": [], "hyperfine": []}
    for seed in range(tries):
        for case, place in (("unchanged", 1), ("1% more", 2)):
            with rising_load(setup_s, 2 * trials_s):  # under load, a run takes about twice as long
                result = bench(folder, [commits[0], commits[place]], seed)
            with rising_load(0, 2 * trials_s):
                old, new = hyperfine([programs[0], programs[place]], ROUNDS)
            said = our_alarms(result)
            for reading, differs in hyperfine_verdicts(old, new).items():
                said[reading] = differs and new["mean"] > old["mean"]
            alarms[case].update({reading: int(alarm) for reading, alarm in said.items()})
            times_s["labkit"].append(result.outcomes[0].figures[Figure("time")].value)
            times_s["hyperfine"].append(statistics.median(old["times"] + new["times"]))
    caught, false = alarms.values()
    for reading in caught:
        print(f"{reading}: caught {caught[reading]} of {tries}, false alarms {false[reading]}")
    for tool, seen in times_s.items():
        print(f"{tool}: the load slowed the program {statistics.median(seen) / idle_s:.2f}-fold")
    on_allocation, on_time, *_ = caught
    return caught[on_allocation] == tries and max(false[on_allocation], false[on_time]) <= 1


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--tries", type=int, default=50)
    parser.add_argument("--commits", type=int, default=64)
    arguments = parser.parse_args()
    print(this_machine(), subprocess.check_output(["hyperfine", "--version"], text=True), sep="\n")
    with tempfile.TemporaryDirectory() as scratch:
        is_met = one_step(Path(scratch), arguments.commits)
        is_met &= under_load(Path(scratch), arguments.tries)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
