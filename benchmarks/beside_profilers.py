"""The top ten of `labkit profile` on a Cabal project, beside `-fprof-late` and `perf`.

Cost centres charge a library's time to its caller, so they are set beside the user's functions with
their libraries. `perf` runs a plain build and has no stacks, so it is set beside what was running.
"""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from sampling_cost import plain_cabal_build

import labkit
from labkit.charts.text import aligned
from labkit.formats.views import shortened
from labkit.haskell.symbols import haskell_name

TOP = 10

Ranking = Sequence[tuple[str, float]]


def ranked(table: pd.DataFrame, shares: "pd.Series[float]") -> Ranking:
    return sorted(zip(table["name"], shares, strict=True), key=lambda each: -each[1])


def by_perf(project: Path, arguments: Sequence[str], stdin: str, folder: Path) -> Ranking:
    program, _ = plain_cabal_build(project, folder)
    data = str(folder / "perf.data")
    record = ["perf", "record", "-q", "-e", "cpu-clock", "-o", data, str(program), *arguments]
    with open(stdin, "rb") as file:
        subprocess.run(record, stdin=file, stdout=subprocess.DEVNULL, check=True)
    report = ["perf", "report", "-i", data, "--stdio", "--sort=symbol", "--no-demangle"]
    rows = re.findall(r"([\d.]+)% +\[.\] (\S+)", subprocess.check_output(report, text=True))
    return [(".".join(haskell_name(name) or [name]), float(part) / 100) for part, name in rows]


def side_by_side(**rankings: Ranking) -> str:
    columns = [
        [name.replace("_", " "), *(f"{share:5.1%} {shortened(n, 64)}" for n, share in each[:TOP])]
        for name, each in rankings.items()
    ]
    return aligned(zip(*([*column, *[""] * TOP][: TOP + 1] for column in columns), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, metavar="PROJECT")
    parser.add_argument("arguments", nargs="*", metavar="ARG")
    parser.add_argument("--stdin", default=os.devnull, metavar="FILE")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sampled, centres = (
            labkit.profile(
                given.project,
                arguments=given.arguments,
                stdin=None if given.stdin == os.devnull else given.stdin,
                only="time",
                cost_centres=uses_centres,
                report=False,
                out=Path(scratch, f"run-{uses_centres}"),
            )
            for uses_centres in (False, True)
        )
        own = sampled[~sampled["role"].isin(["library", "foreign call", "runtime"])]
        with_libraries = own["share_with_libraries"].astype(float).fillna(own["share"])
        by_centre = ranked(centres, centres["share"])
        print(side_by_side(sampled=ranked(own, with_libraries), cost_centres=by_centre), end="\n\n")
        if shutil.which("perf"):
            perf = by_perf(given.project, given.arguments, given.stdin, Path(scratch))
            print(side_by_side(sampled=ranked(sampled, sampled["share"]), perf=perf))


if __name__ == "__main__":
    main()
