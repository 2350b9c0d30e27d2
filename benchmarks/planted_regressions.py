"""How often `labkit bench --profile` puts the function that was made slower first.

PATCHES has a patch of PROJECT for each regression, named after the function that it makes slower,
as in `Tags.sortThings.patch`. Each is applied to a clone, and compared with the clone's HEAD.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import labkit
from labkit.charts.text import aligned


def examine(clone: Path, patch: Path, command: list[str], rounds: int) -> list[str]:
    subprocess.run(["git", "-C", clone, "checkout", "-q", "."], check=True)
    subprocess.run(["git", "-C", clone, "apply", patch.absolute()], check=True)
    out = clone.with_name(patch.stem)
    table = labkit.bench(
        clone, command, rev=["HEAD", "."], rounds=rounds, profile=True, report=False, out=out
    )
    ratios = table.dropna(subset="ratio").set_index("metric")["ratio"]
    moves = table.attrs["moves"]
    firsts = {move["metric"]: move["name"] for move in reversed(moves)}
    return [
        patch.stem,
        *(f"{ratios[metric] - 1:+.0%}" for metric in ("cpu", "allocated")),
        *(firsts.get(metric, "") for metric in ("time", "allocated")),
        "yes" if moves and moves[0]["name"] == patch.stem else "NO",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, metavar="PROJECT", help="a git repository")
    parser.add_argument("patches", type=Path, metavar="PATCHES")
    parser.add_argument("command", nargs="+", metavar="CMD")
    parser.add_argument("--rounds", type=int, default=10)
    given = parser.parse_args()
    rows = [["planted in", "cpu", "allocated", "first in time", "first in allocation", "right"]]
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "project")
        subprocess.run(["git", "clone", "-q", given.project, clone], check=True)
        for patch in sorted(given.patches.glob("*.patch")):
            rows.append(examine(clone, patch, given.command, given.rounds))
            print(*rows[-1], sep=" | ", flush=True)
    print(aligned(rows))
    print(f"right in {sum(row[-1] == 'yes' for row in rows)} of {len(rows) - 1}")


if __name__ == "__main__":
    main()
