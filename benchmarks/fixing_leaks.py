"""How many leaks `labkit profile --fix` cures, and in how many builds.

A folder's cases.toml says which of its programs have a mechanical cure. In a folder without one,
each .hs file and each folder with a Main.hs is taken to have one. A leak counts as cured if
`git apply` takes the patch, and that at least halves the peak of the live heap.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import NamedTuple

from labkit.charts.text import aligned
from labkit.commands.profile.fixing.facts import fixing_of
from labkit.measure.run import Run
from labkit.units import MISSING, format_number

PROGRAMS = Path(__file__).with_name("leaks")
CURED_RATIO = 0.5


class Case(NamedTuple):
    name: str
    main: Path
    is_mechanical: bool


def cases_in(folder: Path) -> list[Case]:
    if (listed := folder / "cases.toml").exists():
        cases = tomllib.loads(listed.read_text("utf-8"))
        return [
            Case(name, folder / name / "Main.hs", bool(case.get("is_mechanical")))
            for name, case in cases.items()
        ]
    files = [Case(path.stem, path, True) for path in folder.glob("*.hs")]
    folders = [Case(path.parent.name, path, True) for path in folder.glob("*/Main.hs")]
    return sorted([*files, *folders])


def examine(case: Case, version: str) -> tuple[bool, list[str]]:
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--fix", "--ghc", version, "--only", "heap", "--json", "--no-report"]
        argv = [sys.executable, "-m", "labkit", "profile", case.main.name, *options]
        done = subprocess.run(
            [*argv, "--out", scratch], cwd=case.main.parent, capture_output=True, text=True
        )
        fixing = None if done.returncode else fixing_of(Run(scratch))
    if not fixing:
        print(done.stderr, file=sys.stderr)
        return False, ["failed", MISSING, MISSING, MISSING]
    for fix in json.loads(done.stdout)["fixes"]:
        check = ["git", "apply", "--check", "-"]
        applied = subprocess.run(check, input=fix["patch"].encode(), cwd=case.main.parent)
        is_cured = applied.returncode == 0 and fix["residency_ratio"] <= CURED_RATIO
        ratio = format_number(fix["residency_ratio"])
        return is_cured, ["yes" if is_cured else "no", ratio, str(fixing.builds), fix["edits"]]
    return False, ["no", MISSING, str(fixing.builds), fixing.obstacle or MISSING]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", metavar="FOLDER", help="under leaks/, or a path")
    parser.add_argument("--only", action="append", metavar="NAME", help="just this program")
    parser.add_argument("--ghc", default="9.12.1", metavar="VERSION")
    given = parser.parse_args()
    rows = [["program", "mechanical", "cured", "residency ratio", "builds", "edits"]]
    totals = []
    for name in given.folders:
        folder = PROGRAMS / name if (PROGRAMS / name).is_dir() else Path(name).absolute()
        if not (cases := [c for c in cases_in(folder) if not given.only or c.name in given.only]):
            sys.exit(f"{name} has no such programs. Name a folder such as shaping.")
        cured = []
        for case in cases:
            is_cured, cells = examine(case, given.ghc)
            cured += [case] if is_cured else []
            rows.append(
                [f"{folder.name}/{case.name}", "yes" if case.is_mechanical else "no", *cells]
            )
            print("  ".join(rows[-1]), file=sys.stderr)
        for label, wanted in (("with", True), ("without", False)):
            if count := sum(each.is_mechanical == wanted for each in cases):
                hits = sum(each.is_mechanical == wanted for each in cured)
                totals.append(f"{folder.name}: cured {hits} of {count} {label} a mechanical cure")
    print(aligned(rows), *totals, sep="\n")


if __name__ == "__main__":
    main()
