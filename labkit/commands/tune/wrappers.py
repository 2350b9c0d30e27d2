"""The Haskell programs in a command that would take its flags by mistake."""

import os
import re
import shutil
from collections.abc import Sequence

from labkit.errors import InputError
from labkit.running.command_lines import PLACEHOLDER

_BUILD_TOOL = re.compile(r"(cabal|stack|ghcup|runghc|runhaskell)(?:-[\d.]+)?")
_HOW_TO_FIND = {
    "cabal": "`cabal list-bin NAME` prints its path",
    "stack": "`stack exec -- which NAME` prints its path, as `cabal list-bin NAME` does for Cabal",
}
_OTHERWISE = "compile it with -rtsopts; in a Cabal project, `cabal list-bin NAME` prints its path"


def build_tool_in(name: str, words: Sequence[str]) -> str:
    """Which build tool the runtime of this `name` is. Empty for any other program, and for one
    that the user has asked for by writing the placeholder straight after it."""
    called = [word for word in words if os.path.basename(word) == name]
    if called and PLACEHOLDER in words and words[words.index(PLACEHOLDER) - 1] in called:
        return ""
    linked = [os.path.realpath(shutil.which(word) or word) for word in called]
    found = (_BUILD_TOOL.fullmatch(os.path.basename(each)) for each in (name, *linked))
    return next((match[1] for match in found if match), "")


def how_to_name_the_program(tool: str) -> str:
    return f"Name the program itself: {_HOW_TO_FIND.get(tool, _OTHERWISE)}."


def stopped_by(tool: str) -> InputError:
    return InputError(
        f"The flags would go to {tool}'s own runtime, and not to a program that it starts. "
        f"{how_to_name_the_program(tool)} "
        f"To tune {tool} itself, put {PLACEHOLDER} straight after it."
    )
