"""A copy of the project, built through the shim with one compiler and one set of flags."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pandas as pd

from labkit.commands.rebuilds.remedies import Remedy
from labkit.commands.rebuilds.waiting import parts_of
from labkit.formats.build_log import Progress, progress_of
from labkit.formats.pass_timings import PHASES, own_costs, pass_of
from labkit.measure.experiment import Harness
from labkit.measure.process import TrialError
from labkit.project import shim
from labkit.project.build_folder import BuildFolder, GhcCall
from labkit.project.mirror import make_equal
from labkit.project.project import Project
from labkit.project.snapshot import Snapshot

FIRST = "first"

_COMPILED = ["module", "file", "reason", "seconds", "splices", "unit"]
_PHASE_COLUMNS = ["file", *PHASES, "allocated_bytes", "core_terms"]
_FALLBACK = re.compile(shim.PLUGIN_MARK + r"(\S+) keeps GHC's own rule: (.+)")
_NO_STEPS = (
    shim.TOOL_MARK,
    shim.TOOL_END_MARK,
    shim.PLUGIN_MARK,
    shim.LOADING_MARK,
    shim.LOADED_MARK,
)
_TERMS = re.compile(r"terms: (\d[\d,]*)")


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
    calls: Sequence[GhcCall] = ()

    @property
    def parts(self) -> pd.DataFrame:
        """Of a build that was timed in detail."""
        return parts_of(self.calls, self.elapsed_s)

    @property
    def fallbacks(self) -> pd.DataFrame:
        """The modules whose splices the plugin leaves to GHC's own rule."""
        found = (_FALLBACK.match(line) for call in self.calls for _, line in call.lines)
        rows = dict.fromkeys(each.groups() for each in found if each)
        return pd.DataFrame(list(rows), columns=["module", "reason"])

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


class WorkingCopy:
    def __init__(self, project: Project, home: Path, way: Remedy) -> None:
        """What may be pasted goes through the tool, as it will then. The rest overrides it."""
        self.project, self.home, self.way, self.ghc = project, home, way, way.ghc
        passed = None if way.changes_the_program else project.layout.passing(way.flags)
        self._options = [*way.options, *(passed or ())]
        flags = [*project.flags, *(way.flags if passed is None else ())]
        self.builds = BuildFolder(home, project.snapshot, way.ghc, flags)
        self.folder = self.builds.folder
        self._first_build: Build | None = None
        self._failure: TrialError | None = None
        self._saved: dict[str, Snapshot] = {}

    def built(self, harness: Harness, *, is_detailed: bool = True) -> Build:
        """The first build, which is made when it is first needed, and only tried once."""
        if self._failure:
            raise self._failure
        if self._first_build is None:
            self.builds.set_up({})
            self.builds.write(self.project.snapshot, {})
            try:
                self._first_build = self.build(harness, is_detailed=is_detailed)
            except TrialError as error:
                self._failure = error
                raise
            self.save(FIRST)
        return self._first_build

    def discard(self) -> None:
        shutil.rmtree(self.home, ignore_errors=True)
        self._first_build = self._failure = None

    def save(self, name: str) -> None:
        make_equal(self.home / name, self.builds.mirror.root)
        self._saved[name] = self.builds.snapshot

    def restore(self, name: str = FIRST) -> None:
        """What an edit rebuilds depends on those before it."""
        make_equal(self.builds.mirror.root, self.home / name)
        self.builds.snapshot = self._saved[name]

    def check_out(self, commit: str) -> list[str]:
        """Gives the files that differ."""
        snapshot = self.project.at(commit).snapshot
        return self.builds.write(snapshot, self.builds.snapshot.versions)

    def build(self, harness: Harness, *, is_detailed: bool = True) -> Build:
        """In detail, one thing happens at a time. Otherwise only the whole is timed rightly."""
        layout = self.project.layout
        self.builds.set_up(
            {**layout.calls, **self.way.tools}, shim.DETAILED if is_detailed else shim.PLAIN
        )
        self.builds.take_calls()
        commands = layout.module_commands(self.builds, self._options, is_serial=is_detailed)
        elapsed_s = sum(self.builds.run(harness, argv) for argv in commands)
        calls = self.builds.take_calls()
        return Build(elapsed_s, [self._make(call) for call in calls if call.is_make], calls)

    def _make(self, call: GhcCall) -> Make:
        """A module's time runs from its line to the next line about anything else."""
        folder, splicing = call.folder, set()
        unit = shim.value_of("-this-unit-id", call.words) or ""
        steps: list[tuple[float, Progress | None]] = []
        details: dict[int, list[str]] = {}
        for moment, line in call.lines:
            if shim.SPLICE_MARK in line:
                splicing.add(len(steps) - 1)
            elif shim.PASS_MARK in line or shim.CORE_MARK in line:
                details.setdefault(len(steps) - 1, []).append(line)
            elif not line.startswith(_NO_STEPS):
                steps.append((moment, progress_of(line)))
        rows = [
            (
                found.module,
                self.builds.relative(folder, found.file),
                self.builds.as_the_user_knows_it(found.reason),
                end - start,
                number in splicing,
                found.unit or unit,
            )
            for number, ((start, found), (end, _)) in enumerate(pairwise(steps))
            if found and found.is_compiled
        ]
        phases = [
            (self.builds.relative(folder, found.file), *_phase_figures(details.get(number, [])))
            for number, (_, found) in enumerate(steps)
            if found and found.is_compiled
        ]
        compiled = pd.DataFrame(rows, columns=_COMPILED)
        return Make(folder, call.words, compiled, pd.DataFrame(phases, columns=_PHASE_COLUMNS))
