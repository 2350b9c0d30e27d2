"""A small server that holds a cache, with its own load, on which to try `tune` and `compare`."""

from pathlib import Path

from labkit.haskell.build import build_program
from labkit.toolchains.ghc import find_ghc

_GHC = "9.12.1"
_SOURCES = Path(__file__).with_name("src")
_FLAGS = ["loopback.c", "-O", "-Wall", "-Werror", "-threaded", "-rtsopts"]


def example_server() -> Path:
    """Build the example server, and give its path.

    It takes `serve PORT [RECORDS]`, and listens on 127.0.0.1 alone; or `load PORT [REQUESTS]`.
    """
    return build_program(find_ghc(_GHC), _SOURCES, "Cache.hs", _FLAGS)
