"""Ask a command which runtime its flags reach, and find the place that reaches the right one."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from labkit.commands.tune.facts import Program
from labkit.commands.tune.target import Target
from labkit.commands.tune.wrappers import (
    build_tool_in,
    how_to_name_the_program,
    stopped_by,
)
from labkit.errors import InputError
from labkit.files import start_of
from labkit.haskell.rts_flags import rts_words
from labkit.measure.experiment import Harness
from labkit.measure.process import Launcher, TrialError
from labkit.running.command_lines import PLACEHOLDER, places_for_flags

_PAIR = re.compile(r'\("([^"\n]{1,80})", "([^\n]*)"\)')
_ANSWER_LIMIT_S = 20
# A runtime names itself when it complains of a flag, and still reads those that follow.
_UNKNOWN_FLAG = "--labkit"
_DISABLED = "RTS options are disabled"
_NAME = re.compile(
    rf"^(.{{1,255}}?): (?:unknown RTS option: {_UNKNOWN_FLAG}|(?:Most )?{_DISABLED})", re.M
)
# A runtime that may not be given flags of the collector stops at the first, before --info.
_QUESTION = ("-F2", _UNKNOWN_FLAG, "--info")


@dataclass(frozen=True)
class _Reply:
    """`info` is empty unless a runtime answered. `failure` is how the command ended, if badly."""

    info: Mapping[str, str]
    stderr: str
    failure: str

    @property
    def name(self) -> str:
        return found[1] if (found := _NAME.search(self.stderr)) else ""


def identify(target: Target) -> tuple[Target, Program]:
    """The command with its place for flags, and the program that they reach from there.

    Refuses, with what to do, a command whose flags reach no program, or only a build tool.
    """
    with Launcher() as launcher:
        placed, reply, tool = _find_place(target, launcher)
        reads_ghcrts = target.settings.ghcrts
        if not reads_ghcrts:
            heard = _ask(placed, launcher, ["--info"], [_UNKNOWN_FLAG])
            reads_ghcrts = not heard.info and heard.name == reply.name
    is_direct = reply.name == os.path.basename(target.words[0]) and not target.settings.ghcrts
    built_in = reply.info.get("Flag -with-rtsopts")
    program = Program(
        version=reply.info["GHC version"],
        way=reply.info["RTS way"],
        built_in=None if built_in is None else built_in.split(),
        given=_own_flags(target.words),
        name=reply.name,
        build_tool=tool,
        reads_ghcrts=reads_ghcrts,
    )
    logs_pauses = bool(target.serving) and program.has_eventlog
    if target.serving and target.settings.minds_pauses and not logs_pauses:
        raise InputError(
            "A server's pauses are read from its eventlog. Build it with GHC 9.4 or later, or "
            "with 8.8 or later and -eventlog."
        )
    return replace(placed, is_direct=is_direct, logs_pauses=logs_pauses), program


def _own_flags(words: Sequence[str]) -> list[str]:
    """In the order in which the runtime reads them."""
    variables = [word.removeprefix("GHCRTS=") for word in words if word.startswith("GHCRTS=")]
    from_variable = variables[-1].split() if variables else []
    return [*from_variable, *rts_words(words)]


def _find_place(target: Target, launcher: Launcher) -> tuple[Target, _Reply, str]:
    """Also gives the build tool that the flags have to get past, if there is one."""
    by_variable = target.settings.ghcrts
    places = [target.words] if by_variable else places_for_flags(target.words)
    may_add_place = not by_variable and not {"--", PLACEHOLDER} & set(target.words)
    tool = ""
    while places:
        placed = replace(target, words=places.pop(0))
        reply = _question(placed, launcher, by_variable=by_variable)
        if taker := build_tool_in(reply.name, target.words):
            if may_add_place and not tool:
                places.append([*target.words, "--", PLACEHOLDER])
            tool = taker
        elif _DISABLED in reply.stderr:
            raise InputError(
                f"{reply.name or target.words[0]} refuses RTS options. Link it with -rtsopts "
                "(in Cabal, `ghc-options: -rtsopts`), and tune that build."
            )
        elif reply.info:
            return placed, reply, tool
    if tool:
        raise stopped_by(tool)
    raise _unreached(placed, launcher, reply)


def _unreached(target: Target, launcher: Launcher, reply: _Reply) -> InputError:
    by_variable = target.settings.ghcrts
    other_way = _question(target, launcher, by_variable=not by_variable)
    if tool := build_tool_in(other_way.name, target.words):
        return stopped_by(tool)
    if other_way.info and by_variable:
        return InputError(
            "GHCRTS does not reach the program: the command sets or clears it. Leave out --ghcrts."
        )
    if other_way.info:
        return InputError(
            f"{target.words[0]} does not pass +RTS on to a runtime, but reads GHCRTS. Give "
            f"--ghcrts, or put {PLACEHOLDER} where the flags belong in the command."
        )
    message = (
        "Nothing in the command answers `+RTS --info`, so it is not a Haskell program, or was "
        "linked with -rtsopts=ignoreAll, or is a wrapper that hides the answer. "
        f"{how_to_name_the_program('cabal')} `labkit compare` times any command."
    )
    if reply.failure:
        first_line = reply.stderr.strip().partition("\n")[0][:200]
        message += f"\nAsked that, it ended so: {reply.failure}. {first_line}".rstrip()
    return InputError(message)


def _question(target: Target, launcher: Launcher, *, by_variable: bool) -> _Reply:
    if by_variable:
        return _ask(target, launcher, (), _QUESTION)
    return _ask(target, launcher, _QUESTION, ())


def _ask(
    target: Target, launcher: Launcher, arguments: Sequence[str], ghcrts: Sequence[str]
) -> _Reply:
    failure = ""
    with tempfile.TemporaryDirectory(prefix="labkit-") as scratch:
        stdout, stderr = Path(scratch, "stdout"), Path(scratch, "stderr")
        stdout.touch()
        stderr.touch()
        harness = Harness(launcher, Path(scratch), 0, _ANSWER_LIMIT_S)
        try:
            target.start(harness, arguments, ghcrts, stdout=stdout, stderr=stderr)
        except TrialError as error:
            failure = str(error)
        info = dict(_PAIR.findall(start_of(stdout)))
        is_answer = {"GHC version", "RTS way"} <= info.keys()
        return _Reply(info if is_answer else {}, start_of(stderr), failure)
