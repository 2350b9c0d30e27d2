"""How close `labkit profile` comes on programs whose split of work is known.

In each program under splits/, the callers that are marked `-- N parts` do the same work N times,
in turns. Each program's argument is roughly the tenths of a second that it runs for.
"""

import argparse
import re
import tempfile
from pathlib import Path

import labkit
from labkit.charts.text import aligned
from labkit.commands.profile.time.facts import IN_HASKELL, SAMPLES, WITH_STACK

PROGRAMS = sorted(Path(__file__).with_name("splits").glob("*.hs"))

_MARK = re.compile(r"^(\w+) .*-- (\d+) parts?$", re.M)


def flags_of(program: Path) -> list[str]:
    return ["-threaded"] if "Control.Concurrent" in program.read_text("utf-8") else []


def examine(program: Path, version: str, tenths: int) -> list[str]:
    parts = {f"Main.{name}": int(count) for name, count in _MARK.findall(program.read_text())}
    with tempfile.TemporaryDirectory() as scratch:
        table = labkit.profile(
            program,
            arguments=[str(tenths)],
            only="time",
            ghc=version,
            ghc_options=" ".join(flags_of(program)),
            report=False,
            out=Path(scratch, "run"),
        )
        (trial,) = labkit.Run(table.attrs["folder"]).trials("time")
    found = table.set_index("name")["total_share"].reindex(list(parts), fill_value=0)
    worst = max(
        abs(found[name] / found.sum() - parts[name] / sum(parts.values())) for name in parts
    )
    return [
        program.stem,
        f"{trial.values[SAMPLES]:,}",
        f"{trial.values[WITH_STACK] / trial.values[IN_HASKELL]:.1%}",
        " ".join(f"{count / sum(parts.values()):.1%}" for count in parts.values()),
        " ".join(f"{share / found.sum():.1%}" for share in found),
        f"{100 * worst:.1f}",
        f"{found.sum():.0%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ghc", default="9.12.1", metavar="VERSION")
    parser.add_argument("--tenths", type=int, default=60)
    given = parser.parse_args()
    columns = ["program", "samples", "with a stack", "true", "found", "worst, in points"]
    rows = [examine(program, given.ghc, given.tenths) for program in PROGRAMS]
    print(aligned([[*columns, "under the callers"], *rows]))


if __name__ == "__main__":
    main()
