"""The options that mean the same in every command that takes source."""

from typing import Any

from labkit.measure.parameters import option

GHC_MEANING = "by default the one that the project asks for"


def ghc_option() -> Any:
    return option(None, f"the compiler; {GHC_MEANING}", metavar="VERSION|PATH")


def ghc_options_option() -> Any:
    meaning = "flags for each module, such as -O2, over the project's own"
    return option(None, meaning, metavar="FLAGS")


def build_option() -> Any:
    meaning = "a shell command that builds the project with the ghc on the PATH"
    return option(None, meaning, metavar="CMD")
