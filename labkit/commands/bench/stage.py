"""One variant, ready to run: a copy of its files, and its programs first on the PATH."""

import os
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from labkit.commands.bench.command import Command
from labkit.commands.bench.facts import Candidate
from labkit.commands.bench.programs import with_their_names
from labkit.commands.bench.settings import BenchSettings
from labkit.errors import InputError
from labkit.measure.experiment import Harness, Observation
from labkit.measure.process import TrialError
from labkit.project.mirror import Original
from labkit.project.programs import DOES_NOT_BUILD, Build, EveryProgram
from labkit.project.project import Project, split_options
from labkit.project.workplace import is_script
from labkit.running.sampling import sampled_build
from labkit.scratch import Scratch
from labkit.toolchains.ghc import Ghc

NO_SUCH_PROGRAM = "it has no program"

# Later RTS flags win, so labkit's go last, unless a `--` would hand them to the program.
_SHIM = """#!/bin/sh
case " $* " in *" -- "* | *" --RTS "*) exec {start} {flags} "$@" ;; esac
exec {start} "$@" {flags}
"""


@dataclass(kw_only=True)
class Stage:
    """Every stage's `folder` is a path of one length."""

    candidate: Candidate
    ghc: Ghc
    command: Command
    settings: BenchSettings
    working_tree: Project
    folder: Path
    is_sampled: bool = False
    _built: Build | None = None
    _files: Mapping[Path, Original] = field(default_factory=dict)

    @property
    def work(self) -> Path:
        """Where CMD runs."""
        return self.command.workplace.cwd

    def build(self, harness: Harness) -> Observation:
        built = self._ready(harness)
        for source, error in built.errors.items():
            names = self._named({source: Path(Path(source).stem)}).keys() - self._programs.keys()
            if names & self.command.names:
                raise error
        self.install(harness, "", "")
        self.argv()  # fails here if the command is not to be found
        return Observation({} if built.elapsed_s is None else {"build": built.elapsed_s})

    def build_again(self, harness: Harness) -> Observation:
        with Scratch() as scratch:
            return Observation(
                {"build": self._make(scratch, harness, use_cache=False).elapsed_s or 0}
            )

    def install(self, harness: Harness, wrapper: str, rts_flags: str) -> None:
        """Have each program start under `wrapper` with `rts_flags`, which are both shell text.

        The files are as after a checkout and a build, whatever an earlier run did to them.
        """
        built = self._ready(harness)
        self.command.workplace.reset(self._files)
        for name, program in self._programs.items():
            start = f"{wrapper} {shlex.quote(str(program))}".strip()
            shim = self.folder / "bin" / name
            shim.write_bytes(os.fsencode(_SHIM.format(start=start, flags=f"+RTS {rts_flags} -RTS")))
            shim.chmod(0o755)
        places = {self.work / name: name for name in self._programs}
        for key, program in built.programs.items():
            if "/" in key:  # plain ghc puts a program beside its source
                places.setdefault(self.work / os.path.dirname(key) / program.name, program.name)
        for place, name in places.items():
            if not place.is_dir() and not is_script(place):
                place.unlink(missing_ok=True)
                place.symlink_to(self.folder / "bin" / name)

    def argv(self) -> list[str]:
        first, *arguments = self.command.words
        program = shutil.which(first, path=self._path) if "/" not in first else first
        is_users_build = not os.path.isabs(first) and Path(first).name in self._programs
        if is_users_build and not (program and is_script(self.work / program)):
            program = str(self.folder / "bin" / Path(first).name)
        program = program or shutil.which(self.work / first)
        if not program or not (self.work / program).is_file():
            names = ", ".join(sorted(self._programs)) or "none"
            raise TrialError(f"{NO_SUCH_PROGRAM} {first!r} (its executables: {names})")
        return [str(self.work / program), *arguments]

    def environment(self) -> dict[str, str]:
        assert self._built
        needed = self._built.environment(self.command.workplace.mirror)
        return os.environ | needed | {"PATH": self._path, "PWD": str(self.work)}

    @property
    def _path(self) -> str:
        folders = [self.folder / "bin", self.folder / "ghc", os.environ.get("PATH", os.defpath)]
        return os.pathsep.join(map(str, folders))

    @cached_property
    def project(self) -> Project:
        project = self.working_tree.varied(self.ghc, split_options(self.candidate.options))
        return project.at(self.candidate.commit) if self.candidate.commit else project

    def _make(self, destination: Path, harness: Harness, *, use_cache: bool) -> Build:
        wanted = EveryProgram(self.command.names)
        build = partial(sampled_build, self.project) if self.is_sampled else self.project.build
        try:
            return build(wanted, destination, harness, use_cache=use_cache)
        except InputError as error:
            if not self.candidate.commit:
                raise
            raise TrialError(DOES_NOT_BUILD, str(error)) from None  # the other commits may

    def _ready(self, harness: Harness) -> Build:
        """A resumed run comes here without a trial of the build."""
        if self._built is None:
            (self.folder / "bin").mkdir(parents=True, exist_ok=True)
            built = self._make(self.folder, harness, use_cache=self.settings.cache)
            self._files = self.command.files_for(self.project.snapshot, built.programs.values())
            (self.folder / "ghc").symlink_to(self.ghc.executable.parent)
            self._built = built
        return self._built

    @cached_property
    def _programs(self) -> dict[str, Path]:
        assert self._built
        return self._named(self._built.programs)

    def _named(self, programs: Mapping[str, Path]) -> dict[str, Path]:
        first_word = Path(self.command.words[0]).name
        return with_their_names(programs, self.working_tree.folder.name, first_word)
