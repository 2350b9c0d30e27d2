"""One variant, ready to run: a copy of its files, and its programs first on the PATH."""

import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from labkit.analysis.bench.build_cache import Built, Recipe
from labkit.analysis.bench.programs import files_in, suites_named, with_their_names
from labkit.analysis.bench.records import Candidate
from labkit.analysis.bench.settings import BenchSettings
from labkit.analysis.command_lines import start_of
from labkit.haskell.build_tools import split_options
from labkit.haskell.history import write_submodules, write_tree
from labkit.measure.experiment import Bench, Observation
from labkit.measure.process import TrialError
from labkit.toolchains.ghc import Ghc

NO_SUCH_PROGRAM = "it has no program"

_DATA_FOLDER = re.compile(r"^data-dir: *\"?([^\"\r\n]*?)\"? *$", re.M | re.I)
# Later RTS flags win, so labkit's go last, unless a `--` would hand them to the program.
_SHIM = """#!/bin/sh
case " $* " in *" -- "* | *" --RTS "*) exec {start} {flags} "$@" ;; esac
exec {start} "$@" {flags}
"""


@dataclass(kw_only=True)
class Stage:
    """`working_tree` is a copy of the user's. Every stage's `folder` is a path of one length."""

    candidate: Candidate
    ghc: Ghc
    words: Sequence[str]
    settings: BenchSettings
    working_tree: Path
    folder: Path
    _built: Built | None = None

    @property
    def work(self) -> Path:
        """Where CMD runs."""
        return self.folder / "work"

    def build(self, bench: Bench) -> Observation:
        built = self._ready(bench)
        for source, error in built.errors.items():
            names = self._named({source: Path(Path(source).stem)}).keys() - self._programs.keys()
            if names & self._mentioned(self._recipe.sources):
                raise error
        self.install(bench, "", "")
        self.argv()  # fails here if the command is not to be found
        return Observation({} if built.elapsed_s is None else {"build": built.elapsed_s})

    def build_again(self, bench: Bench) -> Observation:
        with tempfile.TemporaryDirectory(dir=self.folder.parent) as scratch:
            return Observation({"build": self._recipe.build(Path(scratch), bench).elapsed_s or 0})

    def install(self, bench: Bench, wrapper: str, rts_flags: str) -> None:
        """Have each program start under `wrapper` with `rts_flags`, which are both shell text."""
        self._ready(bench)
        for name, program in self._programs.items():
            start = f"{wrapper} {shlex.quote(str(program))}".strip()
            shim = self.folder / "bin" / name
            shim.write_bytes(os.fsencode(_SHIM.format(start=start, flags=f"+RTS {rts_flags} -RTS")))
            shim.chmod(0o755)

    def argv(self) -> list[str]:
        first, *arguments = self.words
        program = shutil.which(first, path=self._path) if "/" not in first else self._located(first)
        is_users_build = not os.path.isabs(first) and Path(first).name in self._programs
        if is_users_build and not (program and _is_script(self.work / program)):
            program = str(self.folder / "bin" / Path(first).name)
        program = program or shutil.which(self.work / first)
        if not program or not (self.work / program).is_file():
            names = ", ".join(sorted(self._programs)) or "none"
            raise TrialError(f"{NO_SUCH_PROGRAM} {first!r} (its executables: {names})")
        return [str(self.work / program), *map(self._located, arguments)]

    def environment(self) -> dict[str, str]:
        return os.environ | self._data_folders | {"PATH": self._path, "PWD": str(self.work)}

    @property
    def _path(self) -> str:
        folders = [self.folder / "bin", self.folder / "ghc", os.environ.get("PATH", os.defpath)]
        return os.pathsep.join(map(str, folders))

    def _located(self, word: str) -> str:
        """A file that the copy lacks is looked for where the user stands, then in the project."""
        if not os.path.exists(self.work / word):
            for path in (Path(word).absolute(), self.settings.folder / word):
                if os.path.isfile(path) or ("/" in word and os.path.exists(path)):
                    return str(path)
        return word

    @cached_property
    def _recipe(self) -> Recipe:
        sources = self.working_tree
        if commit := self.candidate.commit:
            sources = self.folder / "sources"
            write_tree(self.settings.folder, commit, sources)
            write_submodules(self.settings.folder, commit, sources)
            _add_missing(self.working_tree, sources, ["cabal.project.local"])
        flags = split_options(self.candidate.options)
        return Recipe(sources, self.ghc, flags, suites_named(sources, self._mentioned(sources)))

    def _mentioned(self, sources: Path) -> set[str]:
        """The names in CMD, and in any script that it names."""
        texts = list(self.words)
        for word in " ".join(texts).split() + texts:
            paths = (sources / word, self.working_tree / word, Path(word))
            texts += [start_of(path) for path in paths if os.path.isfile(path)]
        return {*self.words, *re.findall(r"[\w.-]+", " ".join(texts))}

    def _ready(self, bench: Bench) -> Built:
        """A resumed run comes here without a trial of the build."""
        if self._built is None:
            (self.folder / "bin").mkdir(parents=True, exist_ok=True)
            private = Path(tempfile.mkdtemp(dir=self.folder))
            build = self._recipe.build_or_reuse if self.settings.cache else self._recipe.build
            self._built = build(private, bench)
            self._fill_work_folder(self._built.programs)
        return self._built

    @cached_property
    def _programs(self) -> dict[str, Path]:
        assert self._built
        own = {}
        for number, (key, program) in enumerate(self._built.programs.items()):
            folder = self.folder / "programs" / f"{number:03}"
            folder.mkdir(parents=True)
            own[key] = Path(shutil.copy(program, folder))
        return self._named(own)

    def _named(self, programs: Mapping[str, Path]) -> dict[str, Path]:
        project_name = self.settings.folder.resolve().name
        return with_their_names(programs, project_name, Path(self.words[0]).name)

    def _fill_work_folder(self, programs: Mapping[str, Path]) -> None:
        """As after a checkout and a build: untracked files are there, and `./Main` is this one."""
        shutil.copytree(self._recipe.sources, self.work)
        _add_missing(self.working_tree, self.work, files_in(self.working_tree))
        (self.folder / "ghc").symlink_to(self.ghc.executable.parent)
        places = {self.work / name: name for name in self._programs}
        for key, program in programs.items():
            if "/" in key:  # plain ghc puts a program beside its source
                places.setdefault(self.work / os.path.dirname(key) / program.name, program.name)
        for place, name in places.items():
            if not place.is_dir() and not _is_script(place):
                place.unlink(missing_ok=True)
                place.symlink_to(self.folder / "bin" / name)

    @cached_property
    def _data_folders(self) -> dict[str, str]:
        """Where Cabal's `getDataFileName` looks, since nothing is installed."""
        found = {}
        for path in self.work.rglob("*.cabal"):
            inner = _DATA_FOLDER.findall(start_of(path)) if path.is_file() else []
            found[f"{path.stem.replace('-', '_')}_datadir"] = str(path.parent.joinpath(*inner[:1]))
        return found


def _is_script(path: Path) -> bool:
    """Or any other file that no linker wrote."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) != b"\x7fELF"


def _add_missing(source: Path, destination: Path, names: Sequence[str]) -> None:
    for name in names:
        if (source / name).is_file() and not os.path.lexists(destination / name):
            with suppress(FileExistsError, NotADirectoryError):  # a file where the folder would go
                (destination / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source / name, destination / name)
