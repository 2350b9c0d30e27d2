"""Ask a command which runtime its flags reach, and find the place that reaches the right one."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from labkit.commands.tune.facts import Program
from labkit.commands.tune.target import Target
from labkit.commands.tune.wrappers import (
    build_tool_in,
    how_to_name_the_program,
    stopped_by,
)
from labkit.errors import InputError
from labkit.haskell.rts_flags import rts_words
from labkit.measure.experiment import Harness
from labkit.measure.process import Launcher
from labkit.running.command_lines import PLACEHOLDER, places_for_flags
from labkit.running.runtime import INFO, Reply, reply_to

# A runtime names itself when it complains of a flag, and still reads those that follow.
_UNKNOWN_FLAG = "--labkit"
_DISABLED = "RTS options are disabled"
_NAME = re.compile(
    rf"^(.{{1,255}}?): (?:unknown RTS option: {_UNKNOWN_FLAG}|(?:Most )?{_DISABLED})", re.M
)
# A runtime that may not be given flags of the collector stops at the first, before --info.
_QUESTION = ("-F2", _UNKNOWN_FLAG, INFO)


def identify(target: Target) -> tuple[Target, Program]:
    """The command with its place for flags, and the program that they reach from there.

    Refuses, with what to do, a command whose flags reach no program, or only a build tool.
    """
    with Launcher() as launcher:
        placed, reply, tool = _find_place(target, launcher)
        reads_ghcrts = target.settings.ghcrts
        if not reads_ghcrts:
            heard = _ask(placed, launcher, [INFO], [_UNKNOWN_FLAG])
            reads_ghcrts = not heard.runtime and _name_in(heard) == _name_in(reply)
    is_direct = _name_in(reply) == os.path.basename(target.words[0]) and not target.settings.ghcrts
    assert reply.runtime
    program = Program(
        version=reply.runtime.version,
        way=reply.runtime.way,
        built_in=reply.runtime.built_in,
        given=_own_flags(target.words),
        name=_name_in(reply),
        build_tool=tool,
        reads_ghcrts=reads_ghcrts,
    )
    logs_pauses = bool(target.serving) and program.can_log_pauses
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


def _find_place(target: Target, launcher: Launcher) -> tuple[Target, Reply, str]:
    """Also gives the build tool that the flags have to get past, if there is one."""
    by_variable = target.settings.ghcrts
    places = [target.words] if by_variable else places_for_flags(target.words)
    may_add_place = not by_variable and not {"--", PLACEHOLDER} & set(target.words)
    tool = ""
    while places:
        placed = replace(target, words=places.pop(0))
        reply = _question(placed, launcher, by_variable=by_variable)
        if taker := build_tool_in(_name_in(reply), target.words):
            if may_add_place and not tool:
                places.append([*target.words, "--", PLACEHOLDER])
            tool = taker
        elif _DISABLED in reply.stderr:
            raise InputError(
                f"{_name_in(reply) or target.words[0]} refuses RTS options. Link it with -rtsopts "
                "(in Cabal, `ghc-options: -rtsopts`), and tune that build."
            )
        elif reply.runtime:
            return placed, reply, tool
    if tool:
        raise stopped_by(tool)
    raise _unreached(placed, launcher, reply)


def _unreached(target: Target, launcher: Launcher, reply: Reply) -> InputError:
    by_variable = target.settings.ghcrts
    other_way = _question(target, launcher, by_variable=not by_variable)
    if tool := build_tool_in(_name_in(other_way), target.words):
        return stopped_by(tool)
    if other_way.runtime and by_variable:
        return InputError(
            "GHCRTS does not reach the program: the command sets or clears it. Leave out --ghcrts."
        )
    if other_way.runtime:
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


def _question(target: Target, launcher: Launcher, *, by_variable: bool) -> Reply:
    if by_variable:
        return _ask(target, launcher, (), _QUESTION)
    return _ask(target, launcher, _QUESTION, ())


def _ask(
    target: Target, launcher: Launcher, arguments: Sequence[str], ghcrts: Sequence[str]
) -> Reply:
    def start(harness: Harness, stdout: Path, stderr: Path) -> None:
        target.start(harness, arguments, ghcrts, stdout=stdout, stderr=stderr)

    return reply_to(launcher, start)


def _name_in(reply: Reply) -> str:
    return found[1] if (found := _NAME.search(reply.stderr)) else ""
