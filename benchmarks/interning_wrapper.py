"""Count the instructions that the interning wrapper adds, under Cachegrind."""

import re
import subprocess
import tempfile
from pathlib import Path

import pandas as pd

from labkit.charts.text import plain_table
from labkit.studies.interning.points import read_points
from labkit.studies.interning.settings import InterningSettings
from labkit.studies.interning.workload import Workload, build_workloads, values_workload
from labkit.studies.interning.wrapper import CENSUS, CONTROL, RUNTIME_RANGE, STOCK, Build, Sharing
from labkit.toolchains.ghc import find_ghcs, ghc_environment
from labkit.toolchains.native import counting_instructions


def execute(workload: Workload, variant: str, scratch: Path, *tool: str | Path) -> None:
    sharing = Sharing(variant, *RUNTIME_RANGE)
    executable = workload.program.executable(Build("serial", sharing.wrapper))
    # With no timer, a run that is fifty times slower still does the same work.
    argv = [*tool, executable, *workload.arguments, "+RTS", "-V0"]
    environment = ghc_environment() | sharing.environment | {"LABKIT_POINTS": "points"}
    subprocess.run(argv, env=environment, cwd=scratch, capture_output=True, check=True)


def instructions(workload: Workload, variant: str, scratch: Path) -> int:
    execute(workload, variant, scratch, *counting_instructions(scratch / "counts"))
    (total,) = re.findall(r"^summary: (\d+)", (scratch / "counts").read_text("utf-8"), re.M)
    return int(total)


def row(workload: Workload, scratch: Path) -> list[str]:
    execute(workload, CENSUS, scratch)
    work = read_points((scratch / "points").read_text("utf-8"))[-1]
    stock, control = (instructions(workload, each, scratch) for each in (STOCK, CONTROL))
    added = control - stock
    figures = (f"{added / work.visits:.1f}", f"{added / work.copies:.1f}", f"{control / stock:.3f}")
    return [workload.program.ghc.label, workload.name, *figures]


def main() -> None:
    settings = InterningSettings(scale="quick", workloads=["programs"])
    programs, workloads = build_workloads(find_ghcs(settings.compilers), settings)
    workloads += [values_workload(program, "Word", settings, share=0) for program in programs]
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row(workload, Path(scratch)) for workload in workloads]
    columns = ["compiler", "workload", "added per call", "per closure copied", "control over stock"]
    print(plain_table(pd.DataFrame(rows, columns=columns)))


if __name__ == "__main__":
    main()
