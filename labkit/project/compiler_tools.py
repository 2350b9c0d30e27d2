"""A compiler as build tools expect to find it: on the PATH, with its other programs beside it."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from labkit.project.git import ELSEWHERE
from labkit.toolchains.ghc import Ghc, ghc_environment, without_ghcrts

_COMPANIONS = ("ghc-pkg", "hsc2hs", "haddock", "runghc", "hpc")


def write_compiler_tools(ghc: Ghc, folder: Path, stand_in: Sequence[str] = ()) -> None:
    """`stand_in` is a command to call in place of the compiler itself."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("ghc", f"ghc-{ghc.version}"):
        write_wrapper(folder / name, stand_in or [str(ghc.executable)])
    homes = (ghc.executable.parent, ghc.executable.resolve().parent)
    for tool in _COMPANIONS:
        names = (f"{tool}-{ghc.version}", f"{tool}-ghc-{ghc.version}", tool)
        places = (home / name for name in names for home in homes)
        if found := next((place for place in places if place.exists()), None):
            write_wrapper(folder / tool, [str(found)])
        elif tool == "haddock":
            # Stack passes over a compiler that lacks it, even if it will not call it.
            complaint = f"echo {shlex.quote(f'{ghc.label} has no {tool}')} >&2; exit 127"
            write_wrapper(folder / tool, ["sh", "-c", complaint])


def write_wrapper(path: Path, call: Sequence[str]) -> None:
    """One that is there keeps its time, for which Cabal would configure everything again."""
    script = os.fsencode(f'#!/bin/sh\nexec {shlex.join(call)} "$@"\n')
    if not path.exists() or path.read_bytes() != script:
        path.write_bytes(script)
        path.chmod(0o755)


def build_environment(ghc: Ghc | None = None, tools: Path | None = None) -> dict[str, str]:
    """With `tools` first on the PATH. The user's packages are for the user's compiler alone.

    It lacks what would lead git or Stack back to the user's own folder.
    """
    base = ghc_environment() if ghc and ghc.is_pinned else without_ghcrts()
    environment = {name: value for name, value in base.items() if name not in ELSEWHERE}
    if os.path.isabs(environment.get("STACK_YAML", "")):
        del environment["STACK_YAML"]
    if tools:
        environment["PATH"] = f"{tools}{os.pathsep}{environment.get('PATH', '')}"
    return environment
