"""One project's build folder, and what a user can see of each build in it."""

import re
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from labkit.toolchains.ghc import Ghc, ghc_environment

WARNINGS = ("-Wall", "-fenable-th-splice-warnings", "-fno-diagnostics-show-caret")

_LIBRARY = ("Wake", "Low", "Far", "Mid", "Helper")
# Linking is otherwise half of each build.
_LINKER = ["-optl-fuse-ld=gold"] if shutil.which("ld.gold") else []
_COMPILING = re.compile(r"^\[ *\d+ of \d+\] Compiling (\S+)", re.M)
_MESSAGE = re.compile(r"^\S*?(\w+)\.hs:[^\n]* (warning|error):.*?(?=^\S*\.hs:|\Z)", re.M | re.S)
_NOTE = re.compile(r"SpliceInputs: .*\n")
_KEPT = re.compile(r"SpliceInputs: (\S+) keeps its (?:object file|bytecode)")
# Names that a splice makes up differ from build to build.
_UNIQUE = re.compile(r"_(\d+|a\w{2,4})\b")


@dataclass(frozen=True)
class Outcome:
    """`output` is the program's, and is None if it did not build."""

    output: str | None
    messages: list[str]
    compiled: list[str] = field(compare=False)
    kept: list[str] = field(compare=False, default_factory=list)

    def differences(self, other: "Outcome") -> set[str | None]:
        return {self.output, *self.messages} ^ {other.output, *other.messages}


@dataclass(frozen=True)
class Way:
    """With `is_split`, all but User and Main are another package."""

    flags: tuple[str, ...] = ()
    is_split: bool = False


def explaining_environment() -> dict[str, str]:
    return ghc_environment() | {"SPLICE_INPUTS_EXPLAIN": "1"}


class Project:
    # Whether stock GHC can be stale here after any edit, and not only in a "paired" case.
    is_unreliable = False

    def __init__(self, ghc: Ghc, folder: Path) -> None:
        self.ghc, self.folder = ghc, folder
        self.notes = ""
        self._kept: list[str] = []
        # GHC shows a module's warnings only when it compiles it, so the latest are kept.
        self._warnings: dict[str, list[str]] = {}
        # An interrupted GHC can finish a module, and never get to show its warnings.
        self.unheard: set[str] = set()
        folder.mkdir()

    def close(self) -> None:
        """Ends any process that lives from one build to the next."""

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.folder / name).write_text(text, "utf-8")

    def build(self, way: Way, plugin: Sequence[str] = (), stop_at: int | None = None) -> Outcome:
        """With `stop_at`, Ctrl-C is pressed when so many modules have been started."""
        compiled: list[str] = []
        flags = [*WARNINGS, *_LINKER, *way.flags, *plugin]
        for command in self._commands(way):
            before = self._objects()
            progress, log, has_built = self._run([*command, *flags], stop_at)
            compiled += _COMPILING.findall(progress)
            finished = {path.stem for path, _ in self._objects() - before}
            errors = self._read_messages(log, finished)
            self.unheard = self.unheard | finished if stop_at else self.unheard - finished
            if not has_built:
                if not errors and "undefined reference" in log:
                    errors = ["the program does not link"]
                assert errors or stop_at, log
                return Outcome(None, errors, compiled, self._take_kept())
        # A stale program can crash.
        ran = subprocess.run([self.folder / "program"], capture_output=True, errors="replace")
        output = ran.stdout if ran.returncode == 0 else f"exit status {ran.returncode}"
        return Outcome(_UNIQUE.sub("", output), self._all_warnings(), compiled, self._take_kept())

    def as_heard(self, outcome: Outcome) -> Outcome:
        """Without the warnings that this project had no way to see."""
        if outcome.output is None:
            return outcome
        files = tuple(f"{module}.hs:" for module in self.unheard)
        heard = [text for text in outcome.messages if not text.startswith(files)]
        return replace(outcome, messages=heard)

    def _outcome(self, progress: str, log: str, output: str | None) -> Outcome:
        """Of a build that ran to its end, and may have left no object files."""
        compiled = _COMPILING.findall(progress)
        errors = self._read_messages(log, set(compiled))
        if output is None:
            assert errors, log
            return Outcome(None, errors, compiled, self._take_kept())
        return Outcome(_UNIQUE.sub("", output), self._all_warnings(), compiled, self._take_kept())

    def _all_warnings(self) -> list[str]:
        return sorted(text for texts in self._warnings.values() for text in texts)

    def _take_kept(self) -> list[str]:
        kept, self._kept = self._kept, []
        return kept

    def _without_notes(self, log: str) -> str:
        self.notes += "".join(_NOTE.findall(log))
        self._kept += _KEPT.findall(log)
        return _NOTE.sub("", log)

    def _objects(self) -> set[tuple[Path, int]]:
        paths = [*self.folder.glob("out*/*.o"), *self.folder.glob("out*/*.dyn_o")]
        return {(path, path.stat().st_mtime_ns) for path in paths}

    def _commands(self, way: Way) -> list[list[str]]:
        if not way.is_split:
            return [["Main.hs", "-outputdir=out", "-o", "program"]]
        self._register()
        library = f"library/libHShelpers-ghc{self.ghc.version}.so"
        shared = ["-dynamic", "-shared", "-fPIC", "-hisuf=dyn_hi", "-osuf=dyn_o", "-outputdir=out"]
        using = ["-dynamic", "-package-db=packages", "-outputdir=out-of-user"]
        return [
            [*_LIBRARY, "-this-unit-id=helpers", *shared, "-o", library],
            ["-i", "Main.hs", "User.hs", *using, "-o", "program"],
        ]

    def _register(self) -> None:
        if (self.folder / "packages").exists():
            return
        ghc_pkg = str(self.ghc.executable.with_name("ghc-pkg"))
        asked = [ghc_pkg, "field", "--global", "--simple-output", "template-haskell", "id"]
        templates = subprocess.check_output(asked, text=True, stderr=subprocess.DEVNULL)
        (self.folder / "library").mkdir()
        (self.folder / "packages").mkdir()
        (self.folder / "packages/helpers.conf").write_text(
            "name: helpers\nversion: 1\nid: helpers\nkey: helpers\nexposed: True\n"
            f"exposed-modules: {' '.join(_LIBRARY)}\nimport-dirs: {self.folder}/out\n"
            f"dynamic-library-dirs: {self.folder}/library\nhs-libraries: HShelpers\n"
            f"depends: {templates}"
        )
        recache = [ghc_pkg, "recache", "--package-db=packages"]
        subprocess.run(recache, cwd=self.folder, check=True, capture_output=True)

    def _run(self, arguments: Sequence[str], stop_at: int | None) -> tuple[str, str, bool]:
        """Progress and messages are read apart: under -j, GHC can write one into the other."""
        progress, messages = "", self.folder / "messages.log"
        with (
            messages.open("wb") as stderr,
            subprocess.Popen(
                [self.ghc.executable, "--make", *arguments],
                cwd=self.folder,
                env=explaining_environment(),
                stdout=subprocess.PIPE,
                stderr=stderr,
                encoding="utf-8",
            ) as process,
        ):
            assert process.stdout
            for line in process.stdout:
                progress += line
                if _COMPILING.match(line) and len(_COMPILING.findall(progress)) == stop_at:
                    process.send_signal(signal.SIGINT)
        return progress, self._without_notes(messages.read_text("utf-8")), process.returncode == 0

    def _read_messages(self, log: str, finished: set[str]) -> list[str]:
        """Keeps the warnings of the modules that were finished, and gives the errors."""
        for module in finished:
            self._warnings[module] = []
        errors = []
        for found in _MESSAGE.finditer(log):
            text = _UNIQUE.sub("", found[0]).strip()
            if found[2] == "error":
                errors.append(text)
            elif found[1] in finished:
                self._warnings[found[1]].append(text)
        return sorted(errors)
