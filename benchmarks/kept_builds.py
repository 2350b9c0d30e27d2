"""What kept builds save on a real project, beside builds from nothing in the same run.

    python benchmarks/kept_builds.py DIR A..B [--exe NAME] [--ghc-options=FLAGS] -- ARG...

The working tree is profiled twice with the arguments. The cache of builds is an empty one.
"""

import argparse
import time
from pathlib import Path
from unittest.mock import patch

from labkit.measure.experiment import Harness
from labkit.measure.process import Launcher
from labkit.project.history import resolve_range
from labkit.project.programs import Build, OneProgram
from labkit.project.project import Project, split_options
from labkit.project.working_folder import WorkingFolder
from labkit.running.sampling import sampled_build
from labkit.scratch import Scratch


def open_project(given: argparse.Namespace) -> Project:
    return Project.open(given.project, flags=split_options(given.ghc_options))


def timed_build(
    project: Project, commit: str, exe: str | None, harness: Harness, *, use_cache: bool
) -> tuple[float, Build]:
    started = time.perf_counter()
    with Scratch() as destination:
        made = project.at(commit).build(OneProgram(exe), destination, harness, use_cache=use_cache)
    return time.perf_counter() - started, made


def replay(project: Project, commits: str, exe: str | None, harness: Harness) -> None:
    """A build from nothing is the mean of the first commit's and, at the end, the last one's."""
    history, times_s = resolve_range(project.folder, commits), []
    for commit in history:
        elapsed_s, made = timed_build(project, commit.hash, exe, harness, use_cache=True)
        print(f"{commit.hash[:7]} {'reused' if made.is_reused else 'built'} in {elapsed_s:.1f} s")
        times_s.append(elapsed_s)
    last_s, _ = timed_build(project, history[-1].hash, exe, harness, use_cache=False)
    clean_s = (times_s[0] + last_s) / 2
    print(f"{len(history)} commits cost {sum(times_s) / clean_s:.2f} builds of {clean_s:.1f} s.")


def time_to_start(given: argparse.Namespace, harness: Harness) -> float:
    """All that `profile` does before it starts the program, but for Python's own start."""
    started = time.perf_counter()
    project = open_project(given)
    with Scratch() as destination:
        made = sampled_build(project, OneProgram(given.exe), destination, harness)
        (program,) = made.programs.values()
        WorkingFolder(program, given.arguments, project.snapshot).reset()
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=str(__doc__).splitlines()[0])
    parser.add_argument("project", type=Path)
    parser.add_argument("commits")
    parser.add_argument("--exe")
    parser.add_argument("--ghc-options")
    parser.add_argument("arguments", nargs="*")
    given = parser.parse_intermixed_args()
    with (
        Scratch() as scratch,
        Launcher() as launcher,
        patch("labkit.project.kept_builds.cache_folder", lambda: scratch),
    ):
        harness = Harness(launcher, scratch, 0, None)
        replay(open_project(given), given.commits, given.exe, harness)
        first_s, second_s = (time_to_start(given, harness) for _ in range(2))
    print(f"A profile starts its program after {first_s:.1f} s, a second after {second_s:.1f} s.")


if __name__ == "__main__":
    main()
