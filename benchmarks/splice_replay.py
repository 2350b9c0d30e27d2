"""Replay commits with and without the splice plugin, and hold each against a clean build.

    python benchmarks/splice_replay.py [--ghc VERSION] [--tests] DIR A..B -- GHC_ARGUMENT...

The arguments name the modules, as for `ghc --make` in DIR. Builds have -O0 unless they say
otherwise. The code that each splice gave must be a clean build's. With -fobject-determinism among
the arguments, so must every object file, byte for byte; that flag also spares stock GHC some
rebuilds. With --tests, the program is linked and run, and must end and print as the clean one does.
"""

import argparse
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from labkit.files import folder_sha256
from labkit.haskell.splice_plugin.library import plugin_flags
from labkit.project.build_folder import BuildFolder
from labkit.project.history import resolve_range
from labkit.project.project import Project
from labkit.toolchains.ghc import find_ghc, ghc_environment

FLAGS = ["--make", "-O0", "-dynamic", "-outputdir=out"]
PROGRAM = "replayed-tests"
DURATION = re.compile(rb" \([\d.]+s\)")  # as tasty prints it
SPLICE_DUMPS = ["-ddump-splices", "-ddump-to-file", "-dsuppress-uniques"]


@dataclass(frozen=True)
class Build:
    has_built: bool
    modules: int
    kept: int
    elapsed_s: float


def build(argv: list[str], folder: Path) -> Build:
    started = time.perf_counter()
    environment = ghc_environment() | {"SPLICE_INPUTS_EXPLAIN": "1"}
    done = subprocess.run(argv, cwd=folder, env=environment, capture_output=True)
    elapsed_s = time.perf_counter() - started
    kept = done.stderr.count(b"keeps its object file")
    return Build(done.returncode == 0, done.stdout.count(b"] Compiling "), kept, elapsed_s)


def run_tests(folder: Path) -> tuple[int, bytes]:
    done = subprocess.run([folder / PROGRAM], cwd=folder, capture_output=True)
    return done.returncode, DURATION.sub(b"", done.stdout)


def differing_files(ours: Path, clean: Path, patterns: list[str]) -> list[str]:
    """An incremental build also keeps those of modules that are gone."""
    names = [path.relative_to(clean) for pattern in patterns for path in clean.rglob(pattern)]
    if not names and not (clean.parent / PROGRAM).exists():
        sys.exit("Nothing to compare. Give --tests, -fobject-determinism or modules with splices.")
    return [
        str(name) for name in names if (ours / name).read_bytes() != (clean / name).read_bytes()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=str(__doc__).splitlines()[0])
    parser.add_argument("--ghc", default="9.12.1")
    parser.add_argument("--tests", action="store_true")
    parser.add_argument("project", type=Path)
    parser.add_argument("commits")
    parser.add_argument("arguments", nargs="+")
    given = parser.parse_args()
    ghc, order = find_ghc(given.ghc), random.Random(1)
    linking = ["-o", PROGRAM] if given.tests else ["-no-link"]
    stock = [str(ghc.executable), *FLAGS, *linking, *SPLICE_DUMPS, *given.arguments]
    compared = ["*.dump-splices", "*.o"] if "-fobject-determinism" in stock else ["*.dump-splices"]
    commands = {"stock": stock, "plugin": [*stock, *plugin_flags(ghc)]}
    replayed: list[dict[str, Build]] = []
    previous: Mapping[str, str] = {}
    checked_sources, stale = "", 0
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for commit in resolve_range(given.project, given.commits):
            snapshot = Project.open(given.project, commit.hash).snapshot
            folders = {}
            for variant in (*commands, "clean"):
                copy = BuildFolder(scratch / variant, snapshot, ghc)
                copy.write(snapshot, previous)
                folders[variant] = copy.folder
            builds = {}
            for variant in order.sample(list(commands), 2):
                builds[variant] = build(commands[variant], folders[variant])
            if (sources := folder_sha256(folders["clean"], "*.hs")) != checked_sources:
                shutil.rmtree(folders["clean"] / "out", ignore_errors=True)
                clean, checked_sources = build(stock, folders["clean"]), sources
            wrong = [] if clean.has_built == builds["plugin"].has_built else ["the exit status"]
            if clean.has_built and not wrong:
                wrong = differing_files(
                    folders["plugin"] / "out", folders["clean"] / "out", compared
                )
                if given.tests and run_tests(folders["plugin"]) != run_tests(folders["clean"]):
                    wrong.append("the tests")
            stale += bool(wrong)
            counts = ", ".join(f"{each} {builds[each].modules}" for each in commands)
            state = f"DIFFERS: {', '.join(wrong)}" if wrong else "as a clean build"
            print(commit.hash[:7], counts, state, "" if clean.has_built else "(fails)", flush=True)
            if previous and clean.has_built:
                replayed.append(builds)
            previous = snapshot.versions
    compiling = sum(bool(each["stock"].modules) for each in replayed)
    print(f"{len(replayed)} commits built, of which {compiling} compile something.")
    print(f"{stale} differ from a clean build.")
    for variant in commands:
        modules = sum(each[variant].modules for each in replayed)
        elapsed_s = sum(each[variant].elapsed_s for each in replayed)
        kept = sum(each[variant].kept for each in replayed)
        print(f"{variant}: {modules} modules, of which {kept} kept, in {elapsed_s:.1f} s")
    sys.exit(bool(stale) or not replayed)


if __name__ == "__main__":
    main()
