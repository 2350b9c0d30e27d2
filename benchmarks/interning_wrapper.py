"""What the interning wrapper costs while it shares nothing: in instructions, and in time."""

import argparse
import random
import re
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd

from labkit.charts.text import plain_table
from labkit.measure.stats import paired_ratio
from labkit.studies.interning.programs import Program
from labkit.studies.interning.settings import InterningSettings
from labkit.studies.interning.workload import Workload, build_workloads, values_workload
from labkit.studies.interning.wrapper import CONTROL, RUNTIME_RANGE, STOCK, Build, Sharing
from labkit.toolchains.ghc import NEWEST_GHC, find_ghcs, ghc_environment
from labkit.toolchains.native import counting_instructions


def execute(workload: Workload, variant: str, scratch: Path, *tool: str | Path) -> None:
    sharing = Sharing(variant, *RUNTIME_RANGE)
    assert isinstance(workload.program, Program)
    executable = workload.program.executable(Build("serial", sharing.wrapper))
    # With no timer, a run that is fifty times slower still does the same work.
    argv = [*tool, executable, *workload.arguments, "+RTS", "-V0"]
    environment = ghc_environment() | sharing.environment | {"LABKIT_POINTS": "points"}
    subprocess.run(argv, env=environment, cwd=scratch, capture_output=True, check=True)


def instructions(workload: Workload, variant: str, scratch: Path) -> int:
    execute(workload, variant, scratch, *counting_instructions(scratch / "counts"))
    (total,) = re.findall(r"^summary: (\d+)", (scratch / "counts").read_text("utf-8"), re.M)
    return int(total)


def elapsed_s(workload: Workload, variant: str, scratch: Path) -> float:
    started = time.perf_counter()
    execute(workload, variant, scratch)
    return time.perf_counter() - started


def row(workload: Workload, rounds: int, scratch: Path) -> list[str]:
    stock, control = (instructions(workload, each, scratch) for each in (STOCK, CONTROL))
    times_s: dict[str, list[float]] = {STOCK: [], CONTROL: []}
    order = random.Random(1)
    for _ in range(rounds):
        for variant in order.sample(list(times_s), 2):
            times_s[variant].append(elapsed_s(workload, variant, scratch))
    timed = paired_ratio(times_s[CONTROL], times_s[STOCK])
    return [workload.name, f"{control / stock:.3f}", str(timed)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ghc", default=NEWEST_GHC)
    parser.add_argument("--rounds", type=int, default=150)
    given = parser.parse_args()
    settings = InterningSettings(scale="quick", workloads=["programs"])
    (program,), workloads = build_workloads(find_ghcs([given.ghc]), settings)
    workloads.append(values_workload(program, "Word", settings, share=0))
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row(workload, given.rounds, Path(scratch)) for workload in workloads]
    columns = ["workload", "instructions, control over stock", "time (95% interval)"]
    print(plain_table(pd.DataFrame(rows, columns=columns)))


if __name__ == "__main__":
    main()
