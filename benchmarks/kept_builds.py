"""What kept builds save on a real project, beside builds from nothing in the same run.

    python benchmarks/kept_builds.py DIR A..B [--exe NAME] -- ARG...

The working tree is profiled twice with the arguments. The cache of builds is an empty one.
"""

import argparse
import time
from pathlib import Path
from unittest.mock import patch

from labkit.commands.profile.heap import BY_LINE
from labkit.measure.experiment import Harness
from labkit.measure.process import Launcher
from labkit.project.history import resolve_range
from labkit.project.programs import Build, OneProgram
from labkit.project.project import Project
from labkit.project.working_folder import WorkingFolder
from labkit.scratch import Scratch


def build(project: Project, exe: str | None, harness: Harness, *, use_cache: bool) -> Build:
    with Scratch() as destination:
        return project.build(OneProgram(exe), destination, harness, use_cache=use_cache)


def replay(project: Project, commits: str, exe: str | None, harness: Harness) -> None:
    """Each commit is built both ways, one after the other, so that drift cancels."""
    totals_s = {True: 0.0, False: 0.0}
    history = resolve_range(project.folder, commits)
    for commit in history:
        times_s = {}
        for use_cache in (True, False):
            started = time.perf_counter()
            made = build(project.at(commit.hash), exe, harness, use_cache=use_cache)
            times_s[use_cache] = time.perf_counter() - started
            totals_s[use_cache] += times_s[use_cache]
            if use_cache:
                how = "reused" if made.is_reused else "built"
        print(f"{commit.hash[:7]} {how} in {times_s[True]:.1f} s, against {times_s[False]:.1f} s")
    ratio = len(history) * totals_s[True] / totals_s[False]
    print(
        f"{len(history)} commits cost {ratio:.2f} builds from nothing (target for 10: at most 3)."
    )


def time_to_start(folder: Path, exe: str | None, arguments: list[str], harness: Harness) -> float:
    """All that `profile` does before it starts the program, but for Python's own start."""
    started = time.perf_counter()
    project = Project.open(folder)
    with Scratch() as destination:
        made = project.build(OneProgram(exe), destination, harness, flags=BY_LINE)
        (program,) = made.programs.values()
        WorkingFolder(program, arguments, project.snapshot).reset()
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=str(__doc__).splitlines()[0])
    parser.add_argument("project", type=Path)
    parser.add_argument("commits")
    parser.add_argument("--exe")
    parser.add_argument("arguments", nargs="*")
    given = parser.parse_args()
    with (
        Scratch() as scratch,
        Launcher() as launcher,
        patch("labkit.project.kept_builds.cache_folder", lambda: scratch),
    ):
        harness = Harness(launcher, scratch, 0, None)
        replay(Project.open(given.project), given.commits, given.exe, harness)
        first_s, second_s = (
            time_to_start(given.project, given.exe, given.arguments, harness) for _ in range(2)
        )
    print(f"A profile starts its program after {first_s:.1f} s, a second after {second_s:.1f} s.")


if __name__ == "__main__":
    main()
