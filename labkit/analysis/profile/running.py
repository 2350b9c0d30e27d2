"""Run the program so that it leaves its profile even if it fails or never ends."""

import ast
import os
import re
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from labkit.analysis.command_lines import input_file, start_of
from labkit.analysis.profile.settings import ProfileSettings
from labkit.measure.experiment import Bench
from labkit.measure.process import TrialError
from labkit.measure.screening import indented
from labkit.measure.settings import secrets_of
from labkit.toolchains.ghc import without_ghcrts

# The exit statuses of `timeout`, after its interrupt and after the kill that follows.
_STOPPED = ("exit status 124", "exit status 137")
_GRACE_S = 20


@dataclass(frozen=True)
class Runtime:
    version: tuple[int, ...]
    ways: Sequence[str]
    takes_stem: bool

    @property
    def is_profiled(self) -> bool:
        return "p" in self.ways

    @property
    def has_eventlog(self) -> bool:
        return self.version >= (9, 4) or bool({"l", "p", "debug"} & set(self.ways))


@dataclass(frozen=True)
class Ending:
    """`trouble` is a sentence if the program did not end well."""

    elapsed_s: float
    trouble: str = ""
    stderr: str = ""


def runtime_of(program: Path, scratch: Path, bench: Bench) -> Runtime:
    """Only a program that shows GHC's runtime in its file is asked, since others would run."""
    with program.open("rb") as file:
        pieces = iter(lambda: file.read(2**24), b"")
        if not any(b"RTS way" in piece or b"libHSrts" in piece for piece in pieces):
            raise TrialError(
                f"{program.name} is not a program built by GHC. Name the program itself"
            )
    said, complaints = scratch / "info", scratch / "complaints"

    def answers(*flags: str) -> bool:
        try:
            argv = ["timeout", "10", str(program), "+RTS", *flags, "--info"]
            bench.run(argv, stdout=said, stderr=complaints, env=without_ghcrts(), cwd=scratch)
        except TrialError:
            return False
        # --info answers even after a flag that would have stopped the program.
        return "RTS way" in start_of(said) and "flag" not in start_of(complaints)

    if not answers("-A1m"):
        raise TrialError(
            f"{program.name} takes no RTS flags. Link it with -rtsopts, or name its source"
        )
    info = dict(ast.literal_eval(start_of(said).strip()))
    version = tuple(map(int, re.findall(r"\d+", info["GHC version"])))
    return Runtime(version, info["RTS way"].split("_"), takes_stem=answers("-postem"))


def stand_in_folder(scratch: Path) -> Path:
    """Has all that the working folder has, for a runtime that can write only where it runs."""
    folder = scratch / "working"
    folder.mkdir()
    for name in os.listdir():
        if not name.endswith((".hp", ".prof")):
            (folder / name).symlink_to(os.path.abspath(name))
    return folder


def run_program(
    start: Sequence[str | Path],
    flags: Sequence[str],
    settings: ProfileSettings,
    bench: Bench,
    cwd: Path | None = None,
) -> Ending:
    """An interrupt lets the runtime close its files, which a kill would not."""
    limit = [
        "timeout",
        "--foreground",
        "-s",
        "INT",
        "-k",
        str(_GRACE_S),
        f"{settings.stop_after_s}",
    ]
    rts = ["+RTS", *flags, "-RTS"] if flags else []
    stdin = input_file(settings.stdin) if settings.stdin else None
    started = time.monotonic()
    try:
        argv = [*limit, *start, *rts, *settings.arguments]
        return Ending(bench.run(argv, stdin=stdin, env=without_ghcrts(), cwd=cwd).elapsed_s)
    except TrialError as error:
        elapsed_s = time.monotonic() - started
        if str(error) in _STOPPED and elapsed_s >= settings.stop_after_s:
            trouble = (
                f"it was stopped after {settings.stop_after_s:g} s; --stop-after gives it more"
            )
        elif "<stdin>" in error.stderr and not stdin:
            trouble = "it reads standard input, and got none; give --stdin FILE"
        else:
            trouble = f"it failed ({error})"
            said = indented(secrets_of(settings).mask_output(error.stderr))
            print(f"\nThe program failed ({error}).{said}", file=sys.stderr)
        return Ending(elapsed_s, trouble, error.stderr)
