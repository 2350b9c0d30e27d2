"""One build and one run of the program, which serve both profiles."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from labkit.commands.profile.running import Ending, Runner
from labkit.commands.profile.settings import ProfileSettings
from labkit.commands.profile.target import Target
from labkit.haskell.info_tables import info_table_flags, info_table_link_flags
from labkit.measure.experiment import Harness
from labkit.measure.process import TrialError
from labkit.project.programs import Build
from labkit.scratch import Scratch
from labkit.toolchains.ghc import Ghc

OLDEST_GHC = (9, 2)


@dataclass(frozen=True, kw_only=True)
class Probe:
    """Code that is linked into the program. It is idle without `environment(folder)`."""

    flags: Sequence[str] = ()
    link_flags: Sequence[str] = ()
    environment: Callable[[Path], Mapping[str, str]] = lambda _: {}


@dataclass(frozen=True, kw_only=True)
class Recording:
    """`folder` has what the probes wrote. It and the program last as long as `scratch`."""

    build: Build
    runner: Runner
    ending: Ending
    folder: Path
    scratch: Scratch


def takes_probes(ghc: Ghc | None) -> bool:
    return ghc is not None and ghc.version_numbers >= OLDEST_GHC


class Recorder:
    """Builds and runs the program when it is first asked, and not again, even after a failure."""

    def __init__(self, target: Target, settings: ProfileSettings) -> None:
        self.target, self.settings = target, settings
        self.probes: list[Callable[[Ghc], Probe]] = []
        self._outcome: Recording | TrialError | None = None

    def recording(self, harness: Harness) -> Recording:
        if self._outcome is None:
            try:
                self._outcome = self._record(harness)
            except TrialError as error:
                self._outcome = error
        if isinstance(self._outcome, TrialError):
            raise self._outcome
        return self._outcome

    def _record(self, harness: Harness) -> Recording:
        ghc, scratch = self.target.ghc, Scratch()
        flags, link_flags, probes = [], [], []
        if ghc and takes_probes(ghc):
            flags, link_flags = info_table_flags(), info_table_link_flags(ghc)
            probes = [probe(ghc) for probe in self.probes]
        for probe in probes:
            flags += [flag for flag in probe.flags if flag not in flags]
            link_flags += probe.link_flags
        build = self.target.build(flags, scratch.path, harness, link_flags=link_flags)
        runner, folder = Runner(self.target, build, self.settings), scratch.path / "recorded"
        folder.mkdir()
        variables = {k: v for probe in probes for k, v in probe.environment(folder).items()}
        ending = runner.run([], harness, variables=variables)
        return Recording(build=build, runner=runner, ending=ending, folder=folder, scratch=scratch)
