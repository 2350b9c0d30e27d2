"""Ask a program which GHC runtime it has, by `+RTS --info`, which ends it before its `main`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from labkit.files import start_of
from labkit.measure.experiment import Harness
from labkit.measure.process import Launcher, TrialError
from labkit.scratch import Scratch

INFO = "--info"

_ANSWER_LIMIT_S = 20
_PAIR = re.compile(r'\("([^"\n]{1,80})", "([^\n]*)"\)')


@dataclass(frozen=True)
class Runtime:
    """`built_in` has the flags of `-with-rtsopts`, or is None where it is too old to tell."""

    version: str
    way: str
    built_in: list[str] | None

    @property
    def version_numbers(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.version)))

    @property
    def is_threaded(self) -> bool:
        return "thr" in self._ways

    @property
    def is_profiled(self) -> bool:
        return "p" in self._ways

    @property
    def has_eventlog(self) -> bool:
        return self.version_numbers >= (9, 4) or bool({"l", "p", "debug"} & self._ways)

    @property
    def _ways(self) -> set[str]:
        return set(self.way.split("_"))


@dataclass(frozen=True)
class Reply:
    """`runtime` is None unless one answered. `failure` is how the command ended, if badly."""

    runtime: Runtime | None
    stderr: str
    failure: str

    @property
    def took_flags(self) -> bool:
        """A runtime answers even after a flag that would have stopped the program."""
        return self.runtime is not None and not self.failure and "flag" not in self.stderr


def ask_runtime(
    launcher: Launcher,
    words: Sequence[str | Path],
    flags: Sequence[str] = (),
    *,
    env: Mapping[str, str],
    limit_s: float = _ANSWER_LIMIT_S,
) -> Reply:
    """With other RTS `flags` first. It runs in a scratch folder, since those may write files."""

    def start(harness: Harness, stdout: Path, stderr: Path) -> None:
        argv = [*words, "+RTS", *flags, INFO, "-RTS"]
        harness.run(argv, stdout=stdout, stderr=stderr, env=env, cwd=harness.raw)

    return reply_to(launcher, start, limit_s)


def reply_to(
    launcher: Launcher,
    start: Callable[[Harness, Path, Path], object],
    limit_s: float = _ANSWER_LIMIT_S,
) -> Reply:
    """For a command that has to be given `INFO` in a way of its own. `start` runs it, with the
    files for its standard output and error."""
    failure = ""
    with Scratch() as scratch:
        stdout, stderr = scratch / "stdout", scratch / "stderr"
        stdout.touch()
        stderr.touch()
        try:
            start(Harness(launcher, scratch, 0, limit_s), stdout, stderr)
        except TrialError as error:
            failure = str(error)
        return Reply(_runtime_in(start_of(stdout)), start_of(stderr), failure)


def _runtime_in(output: str) -> Runtime | None:
    info = dict(_PAIR.findall(output))
    if not {"GHC version", "RTS way"} <= info.keys():
        return None
    built_in = info.get("Flag -with-rtsopts")
    flags = None if built_in is None else built_in.split()
    return Runtime(info["GHC version"], info["RTS way"], flags)
