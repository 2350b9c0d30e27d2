"""The user's own program as a study's workload: its parameters, its builds and where it runs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from labkit.errors import InputError
from labkit.files import name_in_title, require_existing
from labkit.measure.experiment import Harness
from labkit.measure.parameters import option
from labkit.measure.process import Launcher, TrialError, Usage
from labkit.measure.settings import StudySettings
from labkit.measure.value_types import Items, Maybe, Text
from labkit.project.programs import Build, OneProgram
from labkit.project.project import Project
from labkit.project.working_folder import WorkingFolder
from labkit.running.command_lines import input_file
from labkit.running.exit_status import ExitStatuses, exit_status_option
from labkit.scratch import Scratch
from labkit.toolchains.ghc import Ghc, find_ghcs, ghc_environment

USUAL_COMPILERS = ["8.10.7", "9.12.1"]

_FOR_OWN_PROGRAMS = ("exe", "arguments", "stdin", "ghc_flags", "exit_status")


class OwnProgramSettings(StudySettings):
    """`source` replaces the study's workloads."""

    compilers: Items[Text] = option(
        [], "GHC versions or paths; by default 8.10.7 and 9.12.1, or with source, the project's"
    )
    source: Maybe[Text] = option(None, "your own Main.hs or project, in place of the workloads")
    exe: Maybe[Text] = option(None, "which of your project's executables to run")
    arguments: Items[Text] = option([], "to run your own program with")
    stdin: Maybe[Text] = option(None, "a file to give your own program as standard input")
    ghc_flags: Items[Text] = option([], "to compile your own program with")
    exit_status: ExitStatuses = exit_status_option()

    @property
    def named_compilers(self) -> list[str]:
        """Empty where the project chooses."""
        return list(dict.fromkeys(self.compilers or ([] if self.source else USUAL_COMPILERS)))

    @property
    def own_folder(self) -> Path | None:
        path = Path(self.source or "").expanduser()
        return path if self.source and path.is_dir() else None

    @property
    def given_files(self) -> dict[str, Path]:
        """They are part of a run's identity."""
        words = filter(None, [*self.arguments, self.stdin])
        return {word: Path(word) for word in words if Path(word).is_file()}

    def open_project(self) -> Project | None:
        """Refuses what can be refused before anything is installed."""
        if not self.source:
            if given := [name for name in _FOR_OWN_PROGRAMS if getattr(self, name)]:
                raise InputError(f"{given[0]} is for your own program. Set source too.")
            return None
        require_existing(self.source)
        path = Path(self.source).expanduser()
        if not path.is_dir() and not (path.is_file() and path.suffix in (".hs", ".lhs")):
            raise InputError(
                f"{path} is not a Haskell file or a folder. Set source to your "
                "program's Main.hs, or to its project."
            )
        if self.stdin:
            input_file(self.stdin)
        return Project.open(path, flags=self.ghc_flags)

    def find_compilers(self, project: Project | None) -> list[Ghc]:
        return [project.ghc] if project and not self.compilers else find_ghcs(self.named_compilers)

    @property
    def subject(self) -> str:
        return name_in_title(self.source) if self.source else ""


def name_of(project: Project, settings: OwnProgramSettings) -> str:
    """A file that is only called Main goes by its folder."""
    path = project.path.resolve()
    is_anonymous = path.is_file() and path.stem == "Main"
    return settings.exe or (path.parent.name if is_anonymous else path.stem)


class OwnProgram:
    """Linked once for each of `ways`, which has the flags for that by any name."""

    def __init__(
        self, project: Project, settings: OwnProgramSettings, ways: Mapping[str, Sequence[str]]
    ) -> None:
        self.project, self.name, self._settings = project, name_of(project, settings), settings
        self._scratch = Scratch()
        self._builds = {way: self._link(way, flags) for way, flags in ways.items()}
        first = self.executable(next(iter(ways)))
        self._folder = WorkingFolder(first, settings.arguments, project.snapshot)

    def executable(self, way: str) -> Path:
        (program,) = self._builds[way].programs.values()
        return program

    def environment(self, way: str) -> dict[str, str]:
        return ghc_environment() | self._builds[way].environment(self._folder.mirror)

    def run(
        self,
        way: str,
        flags: Sequence[str],
        harness: Harness,
        *,
        stdout: Path,
        variables: Mapping[str, str] | None = None,
    ) -> Usage:
        """With those RTS flags, in a copy of the working folder as it was before any run."""
        self._folder.reset()
        return harness.run(
            [self.executable(way), "+RTS", *flags, "-RTS", *self._folder.arguments],
            stdin=input_file(self._settings.stdin) if self._settings.stdin else None,
            stdout=stdout,
            env=self.environment(way) | dict(variables or {}),
            cwd=self._folder.path,
            accepted=self._settings.exit_status,
        )

    def _link(self, way: str, flags: Sequence[str]) -> Build:
        destination, project = self._scratch.path / way, self.project
        destination.mkdir()
        with Launcher() as launcher:
            harness = Harness(launcher, destination, 0, None)
            try:
                wanted = OneProgram(self._settings.exe)
                return project.build(wanted, destination, harness, link_flags=flags)
            except TrialError as error:
                raise InputError(
                    f"{project.ghc.label} could not compile {project.path.name}:\n{error.stderr}\n"
                    "Mend it, or give the flags that it needs in ghc_flags."
                ) from None
