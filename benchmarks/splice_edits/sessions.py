"""Projects that are loaded or only checked, and never linked: GHCi's :reload, and -fno-code."""

import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from labkit.toolchains.ghc import Ghc
from splice_edits.builds import WARNINGS, Outcome, Project, Way, explaining_environment

_END = "end-of-answer"
_PROGRESS = re.compile(r"^(\[ *\d+ of \d+\] Compiling|Ok, |Failed, ).*\n", re.M)
# With no code to run, the result shows as a warning.
_REPORTING_MAIN = """{-# LANGUAGE TemplateHaskell #-}
module Main (main) where
import Language.Haskell.TH
import User
import Wake ()

main :: IO ()
main = $(reportWarning result >> [|pure ()|])
"""


class Checked(Project):
    """As `ghc --make -fno-code -fwrite-interface`."""

    def write(self, files: Mapping[str, str]) -> None:
        super().write({**files, "Main.hs": _REPORTING_MAIN})

    def build(self, way: Way, plugin: Sequence[str] = (), stop_at: int | None = None) -> Outcome:
        checking = ["Main.hs", "-fno-code", "-fwrite-interface", "-outputdir=out"]
        progress, log, has_built = self._run([*checking, *WARNINGS, *way.flags, *plugin], stop_at)
        return self._outcome(progress, log, "" if has_built else None)


class Reloaded(Project):
    """One GHCi for all edits, with the flags of the first build."""

    flags: tuple[str, ...] = ()

    def __init__(self, ghc: Ghc, folder: Path) -> None:
        super().__init__(ghc, folder)
        self._ghci: subprocess.Popen[str] | None = None

    def build(self, way: Way, plugin: Sequence[str] = (), stop_at: int | None = None) -> Outcome:
        if self._ghci:
            log = self._ask(":reload")
        else:
            self._start([*WARNINGS, *way.flags, *self.flags, *plugin])
            log = self._ask(":load Main.hs")
        output = self._output() if re.search("^Ok, ", log, re.M) else None
        return self._outcome(log, _PROGRESS.sub("", self._without_notes(log)), output)

    def close(self) -> None:
        if self._ghci:
            self._ghci.communicate(":quit\n")

    def _output(self) -> str:
        return self._ask("Main.main")

    def _start(self, flags: Sequence[str]) -> None:
        self._ghci = subprocess.Popen(
            [self.ghc.executable, "--interactive", "-ignore-dot-ghci", *flags],
            cwd=self.folder,
            env=explaining_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self._ask(':set prompt ""')

    def _ask(self, command: str) -> str:
        assert self._ghci
        assert self._ghci.stdout
        print(f"{command}\n:!echo {_END}", file=self._ghci.stdin, flush=True)
        answer = ""
        while not answer.endswith(f"{_END}\n"):
            line = self._ghci.stdout.readline()
            assert line, f"GHCi ended after: {answer}"
            answer += line
        return answer.removesuffix(f"{_END}\n")


class ReloadedObjects(Reloaded):
    flags = ("-fobject-code", "-outputdir=out")


class ReloadedWithoutCode(Reloaded):
    """GHC never unloads a splice's code here, so it goes on running the first."""

    flags = ("-fno-code",)
    is_unreliable = True

    def write(self, files: Mapping[str, str]) -> None:
        super().write({**files, "Main.hs": _REPORTING_MAIN})

    def _output(self) -> str:
        return ""


SESSIONS: dict[str, type[Project]] = {
    "ghc -fno-code": Checked,
    "ghci": Reloaded,
    "ghci -fobject-code": ReloadedObjects,
    "ghci -fno-code": ReloadedWithoutCode,
}
