"""Build the plugin for one compiler, and say how to load it."""

import hashlib
from dataclasses import replace
from pathlib import Path

from labkit.errors import InputError
from labkit.haskell.build import build_program
from labkit.toolchains.ghc import Ghc

PACKAGE = Path(__file__).parent
SOURCES = PACKAGE / "src"

_OLDEST, _NEWEST = (9, 6), (9, 12)
_UNIT, _MODULE = "splice-inputs", "SpliceInputs"
_LIBRARY_FLAGS = ("-dynamic", "-shared", "-fPIC", "-no-user-package-db", "-package=ghc")


def is_supported_version(version: str) -> bool:
    return _OLDEST <= tuple(map(int, version.split(".")[:2])) <= _NEWEST


def is_supported(ghc: Ghc) -> bool:
    return is_supported_version(ghc.version) and ghc.is_dynamic


def require_supported_version(version: str) -> None:
    if not is_supported_version(version):
        raise InputError(f"The plugin is for GHC 9.6 to 9.12, not {version}. Name one with --ghc.")


def plugin_flags(ghc: Ghc, *, sources: Path = SOURCES, optimisation: str = "-O") -> list[str]:
    require_supported_version(ghc.version)
    if not ghc.is_dynamic:
        raise InputError(
            f"{ghc.label} is statically linked, so it cannot load the plugin. "
            "Name a dynamically linked one with --ghc."
        )
    flags = [optimisation, *_LIBRARY_FLAGS, f"-this-unit-id={_UNIT}"]
    library = build_program(
        replace(ghc, build=library_identity(ghc)), sources, f"{_MODULE}.hs", flags
    )
    if ";" in str(library):
        raise InputError(f"GHC cannot load {library}. Set LABKIT_CACHE to a path with no ';'.")
    return [f"-fplugin-library={library};{_UNIT};{_MODULE};[]"]


def library_identity(ghc: Ghc) -> str:
    """Names the compiler by the library that the plugin links, and not by all that are installed.

    That library's description holds its ABI hash, which covers those below it.
    """
    if ghc.is_pinned:
        return ghc.build
    descriptions = sorted(ghc.libdir.glob(f"package.conf.d/ghc-{ghc.version}*.conf"))
    if not descriptions:
        return ghc.build
    return hashlib.sha256(b"".join(path.read_bytes() for path in descriptions)).hexdigest()
