"""A copy of a project, in which one compiler builds it with one set of flags."""

import json
import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import NamedTuple

from labkit.files import start_of
from labkit.measure.experiment import Harness
from labkit.measure.process import TrialError
from labkit.project import shim
from labkit.project.checkout import borrow_repository, excuse_absent
from labkit.project.compiler_tools import build_environment, write_compiler_tools, write_wrapper
from labkit.project.mirror import Mirror, remove
from labkit.project.snapshot import Snapshot
from labkit.toolchains.ghc import Ghc

_ERROR = re.compile(r"\b(error|fatal)\b|^cabal: |^ghc[-\d.]*: ", re.I | re.M)
# Stack calls this an error, and goes on.
_STALE_STACK_CACHE = re.compile(r"Warning: Trouble loading CompilerPaths cache:.*\n(?: .*\n|\n)*")
_ERROR_LINES, _LONGEST_LINE = 30, 500
# Stack may put the package's name in front.
_ERROR_PLACE = re.compile(r"^(?:\S+ *> )?(.+?):\(?(\d+)[:,](\d+)[-\d(),]*: error", re.M)
# An indented line, or one of quoted source. Stack may put the package's name before either.
_INSIDE_MESSAGE = re.compile(r"(?:\S+ *> )?(?: +\S|\d+ \|)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class ErrorPlace(NamedTuple):
    """As GHC counts. `file` starts from the folder of its package, or is absolute."""

    file: str
    line: int
    column: int


class BuildError(TrialError):
    """`places` has all of GHC's errors, of which `stderr` shows only the first few."""

    places: Sequence[ErrorPlace] = ()


@dataclass(frozen=True)
class GhcCall:
    """One `ghc --make` of the project. In a timed build, `lines` are what it said, and when.

    A build that is timed in detail has GHC's other calls too, which are no `make`.
    """

    folder: Path
    words: list[str]
    lines: list[tuple[float, str]]
    is_make: bool
    started: float
    ended: float

    @property
    def is_optimised(self) -> bool:
        levels = [word for word in self.words if word in ("-O", "-O0", "-O1", "-O2")]
        return bool(levels) and levels[-1] != "-O0"

    @property
    def program(self) -> Path | None:
        """What it has linked."""
        if {"-no-link", "-shared"} & set(self.words):
            return None
        named = shim.value_of("-o", self.words)
        stems = [os.path.splitext(word)[0] for word in self.words if word.endswith((".hs", ".lhs"))]
        places = (self.folder / name for name in ([named] if named else stems))
        return next((Path(os.path.normpath(path)) for path in places if path.is_file()), None)


class BuildFolder:
    """`flags` go to every module of the project's own, and `link_flags` to each program."""

    def __init__(
        self,
        home: Path,
        snapshot: Snapshot,
        ghc: Ghc,
        flags: Sequence[str] = (),
        *,
        link_flags: Sequence[str] = (),
    ) -> None:
        self.home, self.snapshot, self.ghc, self.flags = home, snapshot, ghc, list(flags)
        self.mirror = Mirror(home / "root")
        self.folder = self.mirror.path(snapshot.folder)
        self.shim, self.stdout = home / "bin/ghc", home / "stdout"
        self._link_flags = list(link_flags)

    def set_up(self, commands: Mapping[str, Sequence[str]], timing: str = "") -> None:
        """`commands` say how to call each build tool. One that the user lacks goes on the PATH.

        `timing` is the shim's. It can be changed between two builds.
        """
        for folder in (self.folder, *(self.home / name for name in ("notes", "seen", "tmp"))):
            folder.mkdir(parents=True, exist_ok=True)
        setup = {
            "ghc": str(self.ghc.executable),
            "root": str(self.mirror.root),
            "notes": str(self.home / "notes"),
            "seen": str(self.home / "seen"),
            "flags": self.flags,
            "link_flags": self._link_flags,
            "timing": timing,
        }
        (self.home / "setup.json").write_text(json.dumps(setup))
        call = [sys.executable, "-I", "-S", shim.__file__, str(self.home / "setup.json")]
        write_compiler_tools(self.ghc, self.shim.parent, call)
        for name, words in commands.items():
            if not shutil.which(name):
                write_wrapper(self.shim.with_name(name), words)

    def write(self, snapshot: Snapshot, previous: Mapping[str, str]) -> list[str]:
        """Put `snapshot` over the files whose versions are `previous`, as a checkout would.

        Gives the names that differ. The other files keep their times, and build products stay.
        """
        self.snapshot = snapshot
        changed = differences(previous, snapshot.versions)
        for name in changed:
            if name not in snapshot.versions:
                self._remove(self.mirror.path(snapshot.own_path(name)))
        for name in (name for name in changed if name in snapshot.files):
            self.mirror.write(snapshot.own_path(name), snapshot.files[name])
        # Ignored files are only linked, so that not even a killed build leaves one in the cache.
        for name, lent in snapshot.lent.items():
            self.mirror.clear_place(snapshot.own_path(name)).symlink_to(lent.source)
        if snapshot.top and snapshot.commit:
            top = self.mirror.path(snapshot.top)
            borrow_repository(snapshot.top, snapshot.commit, top)
            excuse_absent(top, self.folder)
        return changed

    def _remove(self, path: Path) -> None:
        remove(path)
        for folder in path.parents:
            if self.folder.is_relative_to(folder) or not folder.is_dir() or any(folder.iterdir()):
                break
            folder.rmdir()

    @property
    def environment(self) -> dict[str, str]:
        environment = build_environment(self.ghc, self.shim.parent) | {"GHC_CHARENC": "UTF-8"}
        # GHC does not note a header that is anywhere below its temporary folder.
        environment["TMPDIR"] = str(self.home / "tmp")
        # GHC looks for this file from where it runs, upwards.
        folders = (self.snapshot.folder, *self.snapshot.folder.parents)
        pattern = f".ghc.environment.*-{self.ghc.version}"
        if packages := next((path for each in folders for path in each.glob(pattern)), None):
            environment.setdefault("GHC_ENVIRONMENT", str(packages))
        return environment

    def run(self, harness: Harness, argv: Sequence[str | Path], cwd: Path | None = None) -> float:
        """The elapsed time. A failure carries the tool's own words."""
        stderr = self.home / "stderr"
        try:
            usage = harness.run(
                argv,
                stdout=self.stdout,
                stderr=stderr,
                env=self.environment,
                cwd=cwd or self.folder,
            )
        except TrialError as error:
            said = start_of(stderr) if stderr.exists() else ""
            if not _ERROR.search(said) and self.stdout.exists():
                said += f"\n{start_of(self.stdout)}"
            said = self.as_the_user_knows_it(said)
            failure = BuildError(str(error), _excerpt(said), timed_out=error.timed_out)
            found = _ERROR_PLACE.findall(_COLOUR.sub("", said))
            failure.places = [ErrorPlace(file, int(row), int(at)) for file, row, at in found]
            raise failure from None
        return usage.elapsed_s

    def ask(self, harness: Harness, argv: Sequence[str | Path]) -> str:
        self.run(harness, argv)
        return os.fsdecode(self.stdout.read_bytes())

    def take_calls(self) -> list[GhcCall]:
        """Those since this was last called, in their order."""
        calls = []
        for note in sorted((self.home / "notes").iterdir()):
            record = json.loads(note.read_bytes())
            calls.append(GhcCall(**record | {"folder": Path(record["folder"])}))
            note.unlink()
        return calls

    def relative(self, cwd: Path, path: str | Path) -> str:
        return os.path.relpath(cwd / path, self.folder)

    def as_the_user_knows_it(self, text: str) -> str:
        return self.mirror.unmirrored(text.replace(f"{self.folder}/", ""))


def differences(one: Mapping[str, str], other: Mapping[str, str]) -> list[str]:
    return sorted(name for name in {*one, *other} if one.get(name) != other.get(name))


def _excerpt(said: str) -> str:
    """GHC's first error, without the build tool's words around it, which would crowd it out.

    Failing that: the first line, where a runtime puts the cause, and from the first error on.
    """
    lines = _STALE_STACK_CACHE.sub("", said).strip().split("\n")
    if ghcs := list(dropwhile(lambda line: not _ERROR_PLACE.match(line), lines)):
        shown = [ghcs[0], *takewhile(_INSIDE_MESSAGE.match, ghcs[1:_ERROR_LINES])]
    else:
        errors = (number for number, line in enumerate(lines) if _ERROR.search(line))
        start = next(errors, max(len(lines) - _ERROR_LINES, 0))
        opening = [lines[0], "[...]"] if start > 1 else lines[:start]
        if "warning" in lines[0].lower():
            opening = []
        shown = [*opening, *lines[start : start + _ERROR_LINES]]
    return "\n".join(line[:_LONGEST_LINE] for line in shown)
