"""Time two edits to a Cabal project, with and without the splice plugin.

    python benchmarks/splice_edit_times.py DIR FILE [--ghc GHC] -- CABAL_BUILD_ARGUMENT...

FILE is a module with no export list. A function is added to it, and it is put back at the end. The
builds are Cabal's, links included, and are kept in DIR/dist-splice-times for the next run.
"""

import argparse
import hashlib
import resource
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from labkit.haskell.splice_plugin.library import plugin_flags
from labkit.project.cabal import cabal_call
from labkit.toolchains.ghc import NEWEST_GHC, find_ghc, ghc_environment

EXPORT, BODY, CLEAN = "new export", "body", "clean build"
ADDED = """
added{name} :: () -> [()]
added{name} unit = [unit{more}]
{{-# OPAQUE added{name} #-}}
"""


@dataclass(frozen=True)
class Build:
    compiled: int
    kept: int
    cpu_s: float
    elapsed_s: float


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def build(argv: list[str], folder: Path) -> Build:
    environment = ghc_environment() | {"SPLICE_INPUTS_EXPLAIN": "1"}
    started, used = time.perf_counter(), children_cpu_s()
    done = subprocess.run(argv, cwd=folder, env=environment, capture_output=True, text=True)
    elapsed_s, log = time.perf_counter() - started, done.stdout + done.stderr
    if done.returncode:
        sys.exit(log)
    kept = log.count("keeps its object file")
    return Build(log.count("] Compiling "), kept, children_cpu_s() - used, elapsed_s)


def report(edit: str, builds: dict[str, list[Build]]) -> None:
    for variant, found in builds.items():
        cpu_s, elapsed_s = median(b.cpu_s for b in found), median(b.elapsed_s for b in found)
        modules = ", ".join(f"{b.compiled} compiled and {b.kept} kept" for b in found)
        print(f"{edit}, {variant}: {cpu_s:.1f} s of CPU, {elapsed_s:.1f} s elapsed; {modules}")
    pairs = list(zip(builds["plugin"], builds["stock"], strict=True))
    cpu = median(ours.cpu_s / stock.cpu_s for ours, stock in pairs)
    elapsed = median(ours.elapsed_s / stock.elapsed_s for ours, stock in pairs)
    print(f"{edit}, ratio: {cpu:.2f} of the CPU, {elapsed:.2f} of the time", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=str(__doc__).splitlines()[0])
    parser.add_argument("--ghc", default=NEWEST_GHC)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--only", action="append", choices=[EXPORT, BODY, CLEAN])
    parser.add_argument("project", type=Path)
    parser.add_argument("file", type=Path)
    parser.add_argument("arguments", nargs="+")
    given = parser.parse_args()
    ghc, file = find_ghc(given.ghc), given.project / given.file
    cabal = [*cabal_call(), "build", f"--with-compiler={ghc.executable}", *given.arguments]
    home = Path("dist-splice-times", hashlib.sha256(repr(cabal).encode()).hexdigest()[:8])
    plugin = [f"--ghc-option={flag}" for flag in plugin_flags(ghc)]
    commands = {
        "stock": [*cabal, f"--builddir={home / 'stock'}"],
        "plugin": [*cabal, f"--builddir={home / 'plugin'}", *plugin],
    }
    original, exports, body = file.read_text("utf-8"), 1, 1

    def write() -> None:
        added = [ADDED.format(name=name, more=", unit" * body) for name in range(exports)]
        file.write_text(original + "".join(added), "utf-8")

    try:
        write()
        edits = given.only or [EXPORT, BODY]
        if edits != [CLEAN]:
            for argv in commands.values():
                build(argv, given.project)
        for edit in edits:
            builds: dict[str, list[Build]] = {variant: [] for variant in commands}
            for number in range(given.rounds):
                exports += edit == EXPORT
                body += edit == BODY
                write()
                if edit == CLEAN:
                    shutil.rmtree(given.project / home, ignore_errors=True)
                for variant in sorted(commands, reverse=bool(number % 2)):
                    builds[variant].append(build(commands[variant], given.project))
            report(edit, builds)
    finally:
        file.write_text(original, "utf-8")


if __name__ == "__main__":
    main()
