"""How often `labkit profile` puts the guilty line first, and what its answer costs.

In each program under leaks/leaking and leaks/unseen, `-- guilty` marks the lines that count as
right. Those under leaks/unseen did not shape the method, and are counted apart.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from labkit.charts.text import aligned
from labkit.commands.profile.source import file_and_line
from labkit.toolchains.ghc import find_ghc, ghc_environment

PROGRAMS = Path(__file__).with_name("leaks")


def timed(*commands: list[str]) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as scratch:
        started = time.perf_counter()
        for argv in commands:
            done = subprocess.run(
                argv, cwd=scratch, env=ghc_environment(), capture_output=True, text=True
            )
            if done.returncode:
                sys.exit(done.stderr)
        return time.perf_counter() - started, done.stdout


def examine(program: Path, version: str) -> tuple[bool, list[str]]:
    build = [str(find_ghc(version).executable), "-O", str(program), "-outputdir=.", "-o", "program"]
    own_s, _ = timed(build, ["./program"])
    profile = ["profile", str(program), "--ghc", version, "--only", "heap", "--json", "--no-report"]
    answer_s, printed = timed([sys.executable, "-m", "labkit", *profile])
    heap = json.loads(printed)["heap"] or [{"source": "", "name": "", "growing": False}]
    lines = enumerate(program.read_text("utf-8").splitlines(), start=1)
    guilty = [(program.name, number) for number, line in lines if line.endswith("-- guilty")]
    grows = any(site["growing"] for site in heap)
    is_right = file_and_line(heap[0]["source"]) in guilty if guilty else not grows
    first = heap[0]["source"] or heap[0]["name"]
    cells = [
        first,
        "yes" if grows else "no",
        "yes" if is_right else "NO",
        f"{answer_s / own_s:.1f}",
    ]
    return is_right, [f"{program.parent.name}/{program.stem}", *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="programs, or their folders")
    parser.add_argument("--ghc", default="9.12.1", metavar="VERSION")
    given = parser.parse_args()
    rows = [["program", "first", "grows", "right", "time over its own build and run"]]
    right, tried = Counter[str](), Counter[str]()
    for program in sorted(PROGRAMS.glob("*/*.hs")):
        if not given.names or {program.stem, program.parent.name} & set(given.names):
            is_right, row = examine(program, given.ghc)
            right[program.parent.name] += is_right
            tried[program.parent.name] += 1
            rows.append(row)
    print(aligned(rows))
    for group, count in tried.items():
        print(f"{group}: right in {right[group]} of {count}")


if __name__ == "__main__":
    main()
