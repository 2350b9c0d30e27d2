"""Read a real eventlog of about 40 MB beside `ghc-events show`, then one ten times as large.

Needs Debian's libghc-ghc-events-dev.
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import labkit
from labkit.commands.compare.charts import summary_table
from labkit.haskell.build import build_program
from labkit.measure.run import Run
from labkit.studies.parallel_gc.experiment import BUILD_FLAGS, SOURCES
from labkit.toolchains.ghc import find_ghc
from labkit.units import format_bytes

# With a small nursery, the workload collects often enough to write 40 MB in a few seconds.
SIZE = 152_000
FLAGS = ["-N1", "-A32k", "-l"]


def record(size: int, log: Path) -> None:
    program = build_program(find_ghc("9.12.1"), SOURCES, "Main.hs", BUILD_FLAGS)
    argv = [str(program), "allocator", str(size), "1", "+RTS", *FLAGS, f"-ol{log}"]
    subprocess.run(argv, check=True, stdout=subprocess.DEVNULL)
    print(
        f"{log.name}: {log.stat().st_size / 1e6:.0f} MB, {labkit.read(log)['events'][0]:,} events"
    )


def compare(commands: list[str], rounds: int, out: Path) -> None:
    labkit.compare(commands, rounds=rounds, out=out, report=False)
    print(summary_table(Run(out, just_measured=True)))


def main() -> None:
    read = shlex.join([str(Path(sys.executable).with_name("labkit")), "read", "--json"])
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small.eventlog"), Path(scratch, "large.eventlog")
        record(SIZE, small)
        compare([f"ghc-events show {small}", f"{read} {small}"], 6, Path(scratch, "peer"))
        record(10 * SIZE, large)
        compare([f"{read} {small}", f"{read} {large}"], 3, Path(scratch, "growth"))
        labkit.read(large, out=Path(scratch, "report"))
        print("Its report:", format_bytes(Path(scratch, "report/report.html").stat().st_size))


if __name__ == "__main__":
    main()
