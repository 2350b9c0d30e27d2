"""A copy of the project, built through the shim with one compiler and one set of flags."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pandas as pd

from labkit.analysis.command_lines import start_of
from labkit.analysis.rebuilds import shim
from labkit.analysis.rebuilds.project import Project
from labkit.formats.build_log import Progress, progress_of
from labkit.formats.pass_timings import PHASES, own_costs, pass_of
from labkit.haskell.build_tools import build_environment
from labkit.measure.experiment import Bench
from labkit.measure.process import TrialError
from labkit.toolchains.ghc import Ghc

_COMPILED = ["module", "file", "reason", "seconds", "splices", "unit"]
_PHASE_COLUMNS = ["file", *PHASES, "allocated_bytes", "core_terms"]
_TERMS = re.compile(r"terms: (\d[\d,]*)")
_ERROR = re.compile(r"\berror\b|^cabal: |^ghc[-\d.]*: ", re.I)
_ERROR_LINES, _LONGEST_LINE = 30, 500


@dataclass(frozen=True)
class Make:
    """One call of `ghc --make`."""

    folder: Path
    words: list[str]
    compiled: pd.DataFrame
    phases: pd.DataFrame


@dataclass(frozen=True)
class Build:
    elapsed_s: float
    makes: list[Make]

    @property
    def compiled(self) -> pd.DataFrame:
        """A row per file. One that is compiled in two ways or two components has both times."""
        tables = [make.compiled for make in self.makes] or [pd.DataFrame(columns=_COMPILED)]
        totals = dict.fromkeys(("module", "reason", "unit"), "first")
        totals |= {"seconds": "sum", "splices": "any"}
        table = pd.concat(tables).groupby("file", sort=False, as_index=False).agg(totals)
        return table[_COMPILED]

    @property
    def phases(self) -> pd.DataFrame:
        """A row per file: CPU seconds in each phase, allocation, and the size of its final Core."""
        table = pd.concat(make.phases for make in self.makes if len(make.phases))
        totals = dict.fromkeys(_PHASE_COLUMNS[1:], "sum") | {"core_terms": "max"}
        return table.groupby("file", sort=False, as_index=False).agg(totals)


def _phase_figures(lines: Sequence[str]) -> list[float]:
    """From what GHC said while it compiled one module."""
    passes = list(own_costs(filter(None, (pass_of(line.strip()) for line in lines))))
    sizes = (int(found[1].replace(",", "")) for found in map(_TERMS.search, lines) if found)
    return [
        *(sum(each.cpu_s for each in passes if each.phase == phase) for phase in PHASES),
        sum(each.allocated_bytes for each in passes),
        max(sizes, default=0),
    ]


def _stamps(folder: Path) -> dict[Path, tuple[int, int]]:
    files = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {
        path.relative_to(folder): (status.st_mtime_ns, status.st_size)
        for path in files
        for status in [path.lstat()]
    }


class WorkingCopy:
    def __init__(self, project: Project, home: Path, ghc: Ghc, flags: Sequence[str] = ()) -> None:
        self.project, self.ghc, self.home = project, ghc, home.resolve()
        self.folder = self.home / "project"
        self.flags = [*project.ghc_options, *flags]
        self.stdout = self.home / "stdout"
        self._first_build: Build | None = None
        self._failure: TrialError | None = None

    @property
    def environment(self) -> dict[str, str]:
        return build_environment(self.ghc, self.home / "bin") | {"GHC_CHARENC": "UTF-8"}

    def built(self, bench: Bench) -> Build:
        """The first build, which is made when it is first needed, and only tried once."""
        if self._failure:
            raise self._failure
        if self._first_build is None:
            self.project.copy_to(self.folder)
            self._write_tools()
            try:
                self._first_build = self.build(bench)
            except TrialError as error:
                self._failure = error
                raise
            shutil.copytree(self.folder, self.home / "built", symlinks=True)
        return self._first_build

    def discard(self) -> None:
        shutil.rmtree(self.home, ignore_errors=True)
        self._first_build = self._failure = None

    def restore(self) -> None:
        """Go back to the end of the first build. What an edit rebuilds depends on those before."""
        built = self.home / "built"
        wanted, found = _stamps(built), _stamps(self.folder)
        for name in (name for name, stamp in found.items() if wanted.get(name) != stamp):
            (self.folder / name).unlink()
        for name in (name for name, stamp in wanted.items() if found.get(name) != stamp):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.rmtree(self.folder / name, ignore_errors=True)  # a commit made it a folder
            shutil.copy2(built / name, self.folder / name, follow_symlinks=False)

    def build(self, bench: Bench, project: Project | None = None) -> Build:
        """`project` is what the copy has become, if a commit has changed it."""
        notes = self.home / "notes"
        for note in notes.iterdir():
            note.unlink()
        commands = (project or self.project).commands_with(self.home / "bin/ghc", self.ghc.version)
        elapsed_s = sum(self.run(bench, argv, self.folder) for argv in commands)
        return Build(elapsed_s, [self._make(note) for note in sorted(notes.iterdir())])

    def run(self, bench: Bench, argv: Sequence[str | Path], folder: Path) -> float:
        """The elapsed time. A failure carries the tool's own words."""
        stderr = self.home / "stderr"
        try:
            usage = bench.run(
                argv, stdout=self.stdout, stderr=stderr, env=self.environment, cwd=folder
            )
        except TrialError as error:
            said = "\n".join(start_of(path) for path in (stderr, self.stdout) if path.exists())
            excerpt = _excerpt(said.replace(f"{self.folder}/", ""))
            raise TrialError(str(error), excerpt, timed_out=error.timed_out) from None
        return usage.elapsed_s

    def relative(self, folder: Path, path: str) -> str:
        return os.path.relpath(folder / path, self.folder)

    def _write_tools(self) -> None:
        """The shim as `ghc`, with the compiler's other tools beside it, where Cabal looks."""
        tools, notes, setup = self.home / "bin", self.home / "notes", self.home / "setup.json"
        tools.mkdir()
        notes.mkdir()
        real, version = self.ghc.executable, self.ghc.version
        fields = {"ghc": str(real), "copy": str(self.folder), "notes": str(notes)}
        setup.write_text(json.dumps(fields | {"flags": self.flags}))
        for name in ("ghc", f"ghc-{version}"):
            _write_wrapper(tools / name, [sys.executable, "-I", "-S", shim.__file__, str(setup)])
        for name, call in self.project.tools.items():
            if not shutil.which(name):
                _write_wrapper(tools / name, call)
        for tool in ("ghc-pkg", "hsc2hs", "haddock", "runghc"):
            names = (f"{tool}-{version}", f"{tool}-ghc-{version}", tool)
            places = (
                home / name for name in names for home in (real.parent, real.resolve().parent)
            )
            if found := next((place for place in places if place.exists()), None):
                _write_wrapper(tools / tool, [str(found)])
            elif "stack" in self.project.tools:
                # Stack passes over a compiler that lacks a tool, even one that it will not call.
                complaint = f"echo {shlex.quote(f'{self.ghc.label} has no {tool}')} >&2; exit 127"
                _write_wrapper(tools / tool, ["sh", "-c", complaint])

    def _make(self, note: Path) -> Make:
        """A module's time runs from its line to the next line about anything else."""
        record = json.loads(note.read_bytes())
        folder, splicing = Path(record["folder"]), set()
        unit = dict(pairwise(record["words"])).get("-this-unit-id", "")
        steps: list[tuple[float, Progress | None]] = []
        details: dict[int, list[str]] = {}
        for moment, line in record["lines"]:
            if shim.SPLICE_MARK in line:
                splicing.add(len(steps) - 1)
            elif shim.PASS_MARK in line or shim.CORE_MARK in line:
                details.setdefault(len(steps) - 1, []).append(line)
            else:
                steps.append((moment, progress_of(line)))
        rows = [
            (
                found.module,
                self.relative(folder, found.file),
                found.reason.replace(f"{self.folder}/", ""),
                end - start,
                number in splicing,
                found.unit or unit,
            )
            for number, ((start, found), (end, _)) in enumerate(pairwise(steps))
            if found and found.is_compiled
        ]
        phases = [
            (self.relative(folder, found.file), *_phase_figures(details.get(number, [])))
            for number, (_, found) in enumerate(steps)
            if found and found.is_compiled
        ]
        compiled = pd.DataFrame(rows, columns=_COMPILED)
        return Make(folder, record["words"], compiled, pd.DataFrame(phases, columns=_PHASE_COLUMNS))


def _excerpt(said: str) -> str:
    """The first line, where a runtime puts the cause, and then from the first error on."""
    lines = said.strip().split("\n")
    errors = (number for number, line in enumerate(lines) if _ERROR.search(line))
    start = next(errors, max(len(lines) - _ERROR_LINES, 0))
    opening = [lines[0], "[...]"] if start > 1 else lines[:start]
    shown = [*opening, *lines[start : start + _ERROR_LINES]]
    return "\n".join(line[:_LONGEST_LINE] for line in shown)


def _write_wrapper(path: Path, call: Sequence[str]) -> None:
    path.write_text(f'#!/bin/sh\nexec {shlex.join(call)} "$@"\n')
    path.chmod(0o755)
