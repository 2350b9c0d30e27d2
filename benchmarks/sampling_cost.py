"""What sampling costs. Run it on an idle machine.

`run` times the programs under splits/ with and without the sampler, in turns. `answer` times
`labkit profile`, for both profiles and from nothing, against a plain build and run. It takes those
programs, or a Cabal project and its arguments.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from sampling_accuracy import PROGRAMS, flags_of

from labkit.charts.text import aligned
from labkit.haskell.info_tables import info_table_flags
from labkit.haskell.sampler.linking import sampler_environment, sampler_flags, sampler_link_flags
from labkit.measure.stats import paired_ratio
from labkit.toolchains.ghc import Ghc, find_ghc, ghc_environment

Words = Sequence[str | Path]


def timed(argv: Words, folder: Path, variables: Mapping[str, str] | None = None) -> float:
    environment = ghc_environment() | dict(variables or {})
    started = time.perf_counter()
    done = subprocess.run(argv, cwd=folder, env=environment, capture_output=True)
    if done.returncode:
        sys.exit(os.fsdecode(done.stderr))
    return time.perf_counter() - started


def build(ghc: Ghc, program: Path, name: str, *flags: str) -> Words:
    outputs = ["-outputdir", f"{name}-objects", "-o", name]
    return [ghc.executable, "-O", program, *flags_of(program), *flags, *outputs]


def cost_of_a_run(ghc: Ghc, program: Path, rounds: int, folder: Path) -> list[str]:
    flags = [*info_table_flags(), *sampler_flags(ghc), *sampler_link_flags(ghc)]
    timed(build(ghc, program, "plain"), folder)
    timed(build(ghc, program, "sampled", *flags), folder)
    times: dict[str, list[float]] = {"sampled": [], "plain": []}
    for turn in range(rounds):
        for name in sorted(times, reverse=bool(turn % 2)):
            times[name].append(timed([f"./{name}", "8"], folder, sampler_environment(folder)))
    return [program.stem, str(paired_ratio(times["sampled"], times["plain"]))]


def cost_of_an_answer(target: Path, own_s: float, options: Words, folder: Path) -> list[str]:
    """The copy has a new path, so no build is kept for it."""
    copy = folder / "profiled" / target.name
    copy.parent.mkdir()
    (shutil.copytree if target.is_dir() else shutil.copy)(target, copy)
    answer_s = timed(
        [sys.executable, "-m", "labkit", "profile", copy, "--no-report", *options], folder
    )
    return [target.stem, f"{own_s:.1f} s", f"{answer_s:.1f} s", f"{answer_s / own_s:.2f}"]


def plain_cabal_build(project: Path, folder: Path) -> tuple[Path, float]:
    """Its one executable, and the time that took."""
    copy = shutil.copytree(project, folder / "plain")
    build_s = timed(["cabal", "build", "exes"], copy)
    listed = subprocess.check_output(["cabal", "list-bin", "exes"], cwd=copy, text=True)
    return Path(listed.strip()), build_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["run", "answer"])
    parser.add_argument("project", nargs="*", metavar="PROJECT ARG", help="with absolute paths")
    parser.add_argument("--ghc", default="9.12.1", metavar="VERSION")
    parser.add_argument("--rounds", type=int, default=10)
    given = parser.parse_args()
    rows = [["program", "own build and run", "labkit profile", "ratio"]]
    if given.what == "run":
        rows = [["program", "sampled over plain"]]
    for target in [Path(given.project[0])] if given.project else PROGRAMS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            if given.project:
                program, own_s = plain_cabal_build(target, folder)
                own_s += timed([program, *given.project[1:]], folder)
                rows.append(cost_of_an_answer(target, own_s, ["--", *given.project[1:]], folder))
            elif given.what == "run":
                rows.append(cost_of_a_run(find_ghc(given.ghc), target, given.rounds, folder))
            else:
                own_s = timed(build(find_ghc(given.ghc), target, "plain"), folder)
                own_s += timed(["./plain", "50"], folder)
                flags = f"--ghc-options={' '.join(flags_of(target))}"
                options = ["--ghc", given.ghc, flags, "--", "50"]
                rows.append(cost_of_an_answer(target, own_s, options, folder))
    print(aligned(rows))


if __name__ == "__main__":
    main()
