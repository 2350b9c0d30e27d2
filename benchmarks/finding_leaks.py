"""How often the first holder of `labkit profile` names what the real fix of a leak changes.

Each folder of leaks/shaping and leaks/unseen has a program after a public bug report, and its fix.
No fixed program may be said to leak, nor one of leaks/sound or leaks/unseen-sound.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from labkit.charts.text import aligned
from labkit.commands.profile.source import file_and_line

PROGRAMS = Path(__file__).with_name("leaks")
GROUPS = ("shaping", "unseen", "sound", "unseen-sound")

Json = dict[str, Any]


def holders_of(main: Path, ghc: str) -> list[Json]:
    profile = ["profile", str(main), "--ghc", ghc, "--only", "heap", "--json", "--no-report"]
    with tempfile.TemporaryDirectory() as scratch:
        argv = [sys.executable, "-m", "labkit", *profile, "--out", "run"]
        done = subprocess.run(argv, cwd=scratch, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    found: list[Json] = json.loads(done.stdout)["holders"]
    return found


def names_the_fix(step: Json, case: Json) -> bool:
    file, line = file_and_line(step["source"]) or ("", 0)
    return f"{file}:{line}" in case["lines"] or bool({*step["name"].split(".")} & {*case["names"]})


def worst_verdict(holders: list[Json]) -> str:
    verdicts = {each["verdict"] for each in holders}
    return next((each for each in ("leak", "grows") if each in verdicts), "in use")


def fixed_verdict(folder: Path, ghc: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "fixed"))
        subprocess.run(["git", "apply", "fix.patch"], cwd=copy, check=True)
        return worst_verdict(holders_of(copy / "Main.hs", ghc))


def judge_leaks(group: Path, ghc: str) -> None:
    rows = [["program", "kind", "found", "verdict", "first holder", "names the fix", "once fixed"]]
    for name, case in tomllib.loads((group / "cases.toml").read_text("utf-8")).items():
        first = holders_of(group / name / "Main.hs", ghc)[0]
        right = "NO"
        if names_the_fix(first, case):
            right = "by its name"
        elif any(names_the_fix(step, case) for step in first["made_at"][:1]):
            right = "by where it is made"
        holder, fixed = f"{first['name']} {first['source']}", fixed_verdict(group / name, ghc)
        rows.append([name, case["kind"], first["kind"], first["verdict"], holder, right, fixed])
    print(aligned(rows))
    named, leaking = sum(row[5] != "NO" for row in rows[1:]), sum(row[6] == "leak" for row in rows)
    print(f"{group.name}: right in {named} of {len(rows) - 1}; {leaking} leak once fixed\n")


def judge_sound(group: Path, ghc: str) -> None:
    rows = [
        [each.stem, worst_verdict(holders_of(each, ghc))] for each in sorted(group.glob("*.hs"))
    ]
    print(aligned([["program", "verdict"], *rows]))
    print(f"{group.name}: {sum(row[1] == 'leak' for row in rows)} of {len(rows)} said to leak\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"some of {', '.join(GROUPS)}")
    parser.add_argument("--ghc", default="9.12.1", metavar="VERSION")
    given = parser.parse_args()
    for name in given.groups or GROUPS:
        judge = judge_sound if name.endswith("sound") else judge_leaks
        judge(PROGRAMS / name, given.ghc)


if __name__ == "__main__":
    main()
