"""Run builds of one program in the same place, and take their effects and their peak."""

import math
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from labkit.commands.profile.settings import ProfileSettings
from labkit.files import start_of
from labkit.formats.any_format import read_any
from labkit.formats.reading import Reading, UnreadableError
from labkit.measure.experiment import Harness
from labkit.measure.process import TrialError, Usage
from labkit.project.programs import Build
from labkit.project.snapshot import Snapshot
from labkit.project.working_folder import WorkingFolder
from labkit.running.command_lines import digest_of, input_file
from labkit.running.residency import (
    ONE_GENERATION,
    PROBES,
    Peak,
    largest_object_bytes,
    peak_of,
    probe_flags,
)
from labkit.scratch import Scratch
from labkit.toolchains.ghc import without_ghcrts

# The runtime ends with one of the others when it is out of heap or stack, or is killed.
_OWN_STATUSES = range(1, 251)
OUT_OF_HEAP = 251
_PROBE_SLOWDOWN = 5


@dataclass(frozen=True)
class Effects:
    """All that has to stay the same."""

    stdout: str
    status: int
    files: Mapping[str, str]

    def difference_from(self, other: "Effects") -> str:
        """Empty if there is none."""
        if self.status != other.status:
            return "exit status"
        if self.stdout != other.stdout:
            return "output"
        return "written files" if self.files != other.files else ""


@dataclass(frozen=True)
class Ran:
    """`seen_bytes` is the most that any major collection found alive."""

    effects: Effects
    usage: Usage
    seen_bytes: float
    held_bytes: float | None


class Runs:
    def __init__(
        self, first: Build, snapshot: Snapshot, settings: ProfileSettings, harness: Harness
    ) -> None:
        (program,) = first.programs.values()
        self._folder = WorkingFolder(program, settings.arguments, snapshot)
        self._stdin = input_file(settings.stdin) if settings.stdin else None
        self._harness, self._scratch = harness, Scratch()
        # A program may print its own path.
        self._program = self._scratch.path / "bin" / program.name
        self._program.parent.mkdir()
        self._statistics = self._scratch.path / "statistics"

    def run(self, build: Build, limit_s: float, flags: Sequence[str] = ()) -> Ran:
        """A `TrialError` if it is killed, or reaches a limit."""
        (program,) = build.programs.values()
        shutil.copy(program, self._program)
        self._statistics.unlink(missing_ok=True)
        self._folder.reset()
        stdout, stderr = (self._scratch.path / name for name in ("stdout", "stderr"))
        is_logged = any(each.startswith("-S") for each in flags)
        report = [] if is_logged else [f"-t{self._statistics}", "--machine-readable"]
        environment = without_ghcrts() | build.environment(self._folder.mirror)
        usage = replace(self._harness, time_limit_s=limit_s).run(
            [self._program, "+RTS", *report, *flags, "-RTS", *self._folder.arguments],
            stdin=self._stdin,
            stdout=stdout,
            stderr=stderr,
            env=environment | {"PWD": str(self._folder.path)},
            cwd=self._folder.path,
            accepted=_OWN_STATUSES,
        )
        effects = Effects(digest_of(stdout), usage.exit_status, self._folder.contents())
        figures = [each.figures for each in self._readings()]
        seen, held = (
            [each[name] for each in figures if name in each]
            for name in ("max_residency_bytes", "memory_in_use_bytes")
        )
        if not seen:
            raise TrialError("the runtime left no statistics")
        return Ran(effects, usage, max(seen), max(held, default=None))

    def peak(self, build: Build, plain: Ran, limit_s: float, useless_bytes: float) -> Peak:
        """A `plain` run can miss the peak. Two more collect often enough to come close to it."""
        seen, held = plain.seen_bytes, []
        for probe in range(1, PROBES + 1):
            if seen > useless_bytes:
                return Peak(seen, math.inf, is_known=False)
            with suppress(TrialError):  # the bound on the peak then stays wide
                found = self._probe(build, probe, seen, _PROBE_SLOWDOWN * limit_s)
                seen = max(seen, found.seen_bytes)
                if found.held_bytes and found.effects.status == plain.effects.status:
                    held.append(found.held_bytes)
        return peak_of(seen, held, plain.usage.peak_rss_bytes, os.cpu_count() or 1)

    def _probe(self, build: Build, probe: int, seen_bytes: float, limit_s: float) -> Ran:
        flags = probe_flags(probe, seen_bytes).split()
        if probe != ONE_GENERATION:
            return self.run(build, limit_s, flags)
        ran = self.run(build, limit_s, [f"-S{self._statistics}", *flags])
        command = start_of(self._statistics).partition(" Alloc ")[0]
        sizes = [largest_object_bytes(log, command, seen_bytes) for log in self._readings()]
        return replace(ran, seen_bytes=max(ran.seen_bytes, *sizes))

    def _readings(self) -> list[Reading]:
        with suppress(UnreadableError, FileNotFoundError):
            return read_any(self._statistics.read_bytes())
        return []
