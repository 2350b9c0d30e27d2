"""Build the program with some edits, and hold it against the program as it was."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from labkit.commands.profile.fixing.blame import blamed
from labkit.commands.profile.fixing.edits import Edit, apply_edits
from labkit.commands.profile.fixing.facts import Attempt
from labkit.commands.profile.fixing.program import Program
from labkit.commands.profile.fixing.runs import OUT_OF_HEAP, Ran, Runs
from labkit.commands.profile.fixing.search import Outcome
from labkit.commands.profile.settings import ProfileSettings
from labkit.measure.experiment import Harness
from labkit.measure.process import TrialError, Usage
from labkit.project.build_folder import BuildError
from labkit.project.programs import Build, OneProgram
from labkit.project.project import Project
from labkit.scratch import Scratch
from labkit.units import counted

# An edited program is stopped at so many times what the original took, and so much more.
_TIME_FACTOR, _TIME_MARGIN_S = 5, 5
_HEAP_FACTOR, _HEAP_MARGIN_BYTES = 2, 64 * 2**20
_UNCHANGED, _SHOWN_SHARE = 0.03, 0.45
_MOST_ROUNDS, _TIMING_BUDGET_S = 5, 60


class UntestableError(Exception):
    """Why no patch of this program can be shown to keep its behaviour."""


@dataclass(frozen=True)
class Timings:
    before: list[Usage]
    after: list[Usage]


class Trier:
    """Making one builds the original, and runs it until its effects and its peak are known."""

    def __init__(
        self, project: Project, program: Program, settings: ProfileSettings, harness: Harness
    ) -> None:
        self.attempts: list[Attempt] = []
        self._project, self._program, self._harness = project, program, harness
        self._wanted, self._scratch = OneProgram(settings.exe), Scratch()
        self._builds: dict[frozenset[Edit], Build] = {}
        self._original = project.build(self._wanted, self._scratch.path / "original", harness)
        self._runs = Runs(self._original, project.snapshot, settings, harness)
        self._plain = self._run_original(settings.stop_after_s)
        self._limit_s = _TIME_FACTOR * self._plain.usage.elapsed_s + _TIME_MARGIN_S
        self._require_steady()
        self.before = self._runs.peak(self._original, self._plain, self._limit_s, math.inf)

    def attempt(self, edits: Sequence[Edit], useless_bytes: float) -> Outcome:
        print(f"Trying {counted(len(edits), 'edit')}.", file=sys.stderr)
        outcome, words = self._outcome(edits, useless_bytes)
        peak = outcome.peak
        self.attempts.append(
            Attempt(
                edits="; ".join(map(self.described, edits)),
                count=len(edits),
                trouble=words,
                peak_bytes=peak.seen_bytes if peak else 0,
                is_peak_known=bool(peak and peak.is_known),
            )
        )
        return outcome

    def described(self, edit: Edit) -> str:
        line = self._program.modules[edit.file].line_at(edit.splices[0].start)
        return f"{edit.what} ({edit.file}:{line})"

    def timings(self, edits: Sequence[Edit]) -> Timings:
        """In pairs, whose order alternates. Each run is one more test of the effects."""
        affordable = int(_TIMING_BUDGET_S / (2 * self._plain.usage.elapsed_s))
        timings = Timings([], [])
        for number in range(max(1, min(affordable, _MOST_ROUNDS))):
            if number % 2:
                timings.before.append(self._require_steady())
            timings.after.append(self._confirm(self._builds[frozenset(edits)]))
            if not number % 2:
                timings.before.append(self._require_steady())
        return timings

    def _outcome(self, edits: Sequence[Edit], useless_bytes: float) -> tuple[Outcome, str]:
        edited = apply_edits(edits, self._program.originals)
        destination = self._scratch.path / str(len(self.attempts))
        try:
            build = self._project.edited(edited.texts).build(
                self._wanted, destination, self._harness
            )
        except BuildError as error:
            return Outcome(blamed=blamed(error.places, edited)), "does not compile"
        self._builds[frozenset(edits)] = build
        most_bytes = _HEAP_FACTOR * self._plain.usage.peak_rss_bytes + _HEAP_MARGIN_BYTES
        try:
            # Near -M the runtime would start to compact, which is slow.
            ran = self._runs.run(build, self._limit_s, [f"-M{most_bytes}", "-c100"])
        except TrialError as error:
            return Outcome(), _trouble(error)
        if difference := ran.effects.difference_from(self._plain.effects):
            # An original that varies only now and then must not be held against the edits.
            self._require_steady()
            return Outcome(), f"changes the {difference}"
        if self._looks_unchanged(ran):
            useless_bytes = 0
        return Outcome(peak=self._runs.peak(build, ran, self._limit_s, useless_bytes)), ""

    def _looks_unchanged(self, ran: Ran) -> bool:
        """Most edits do nothing, and to take their peak closely would be most of the work."""
        plain = self._plain
        pairs = ((ran.seen_bytes, plain.seen_bytes), (ran.held_bytes or 0, plain.held_bytes or 0))
        shows_the_leak = plain.seen_bytes >= _SHOWN_SHARE * self.before.seen_bytes
        return shows_the_leak and all(math.isclose(*each, rel_tol=_UNCHANGED) for each in pairs)

    def _run_original(self, limit_s: float) -> Ran:
        try:
            return self._runs.run(self._original, limit_s)
        except TrialError as error:
            if error.timed_out:
                raise UntestableError(
                    f"the program did not end within {limit_s:.3g} s, so its output cannot be "
                    "compared. Give it work that ends, or a longer --stop-after"
                ) from None
            raise UntestableError(f"the unchanged program cannot be measured ({error})") from None

    def _require_steady(self) -> Usage:
        ran = self._run_original(_TIME_FACTOR * self._limit_s)
        if difference := ran.effects.difference_from(self._plain.effects):
            raise UntestableError(
                f"two runs of the unchanged program differ in their {difference}. "
                "Make it repeatable, with a fixed seed and no times printed"
            )
        return ran.usage

    def _confirm(self, build: Build) -> Usage:
        try:
            ran = self._runs.run(build, _TIME_FACTOR * self._limit_s)
        except TrialError as error:
            raise UntestableError(f"in a later run, the best patch {_trouble(error)}") from None
        if difference := ran.effects.difference_from(self._plain.effects):
            raise UntestableError(f"in a later run, the best patch changes the {difference}")
        return ran.usage


def _trouble(error: TrialError) -> str:
    if error.timed_out:
        return "runs far longer"
    return "takes far more memory" if error.ended_with == OUT_OF_HEAP else f"fails ({error})"
