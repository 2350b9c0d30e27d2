"""A GHC by version, installed on first use, or by the path of the user's own."""

import ast
import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from labkit.errors import InputError
from labkit.toolchains.ghc_repair import ghc_root, repair_ghc, repair_hsc2hs
from labkit.toolchains.install import check_installable, install
from labkit.toolchains.pins import Pin, load_pin, pinned_versions

NEWEST_GHC = "9.12.1"

_INFO_TIME_LIMIT_S = 60


@dataclass(frozen=True)
class Ghc:
    """`build` tells this compiler from every other, and holds no path."""

    executable: Path
    version: str
    build: str
    libdir: Path
    is_pinned: bool
    is_dynamic: bool = True

    @property
    def label(self) -> str:
        return f"GHC {self.version}" + ("" if self.is_pinned else f" ({self.build[:12]})")

    @property
    def version_numbers(self) -> tuple[int, ...]:
        return tuple(map(int, self.version.split(".")))


def without_ghcrts() -> dict[str, str]:
    """For the user's own programs and compilers, which keep the rest of their environment."""
    return {name: value for name, value in os.environ.items() if name != "GHCRTS"}


def ghc_environment() -> dict[str, str]:
    """The caller's environment, less what would silently change a Haskell program or a build."""
    environment = without_ghcrts() | {"GHC_ENVIRONMENT": "-"}
    environment.pop("GHC_PACKAGE_PATH", None)
    return environment


def check_ghc_choice(choice: str) -> str:
    """Refuse what is neither a pinned version nor a program. Installs nothing."""
    if choice not in pinned_versions("ghc") and shutil.which(os.path.expanduser(choice)) is None:
        raise InputError(
            f"{choice!r} is neither the path of a ghc nor a pinned version "
            f"({', '.join(pinned_versions('ghc'))})."
        )
    return choice


def ghc_pins(choices: Sequence[str]) -> list[Pin]:
    return [_pin(choice) for choice in choices if choice in pinned_versions("ghc")]


def find_ghcs(choices: Sequence[str]) -> list[Ghc]:
    """Like `find_ghc`, but every choice and the space for all are checked before any download."""
    own = {choice: find_ghc(choice) for choice in choices if choice not in pinned_versions("ghc")}
    check_installable(ghc_pins(choices))
    return [own.get(choice) or find_ghc(choice) for choice in choices]


def find_ghc(choice: str) -> Ghc:
    """The compiler for a pinned version such as "9.12.1", or at a path."""
    if choice in pinned_versions("ghc"):
        pin = _pin(choice)
        install(pin, repair_ghc)
        repair_hsc2hs(pin)
        executable = ghc_root(pin) / "bin/ghc"
        return Ghc(executable, choice, pin.build, Path(_info(executable)["LibDir"]), is_pinned=True)
    executable = Path(str(shutil.which(os.path.expanduser(check_ghc_choice(choice))))).absolute()
    info = _info(executable)
    libdir = Path(info["LibDir"])
    build = f"own {_own_digest(info, libdir)[:16]}"
    version, is_dynamic = info["Project version"], info.get("GHC Dynamic") == "YES"
    return Ghc(executable, version, build, libdir, is_pinned=False, is_dynamic=is_dynamic)


def _pin(version: str) -> Pin:
    return load_pin(f"ghc-{version}")


def _info(executable: Path) -> dict[str, str]:
    try:
        answer = subprocess.run(
            [executable, "--info"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_INFO_TIME_LIMIT_S,
            env=ghc_environment(),
            check=True,
            encoding="utf-8",
        )
        # Haskell writes other characters than ASCII as decimal escapes.
        text = re.sub(r"\\(\d+)(?:\\&)?", lambda escape: chr(int(escape[1])), answer.stdout)
        info: dict[str, str] = dict(ast.literal_eval(text.strip()))
        if {"Project version", "LibDir"} <= info.keys():
            return info
    except (OSError, subprocess.SubprocessError, SyntaxError, ValueError, TypeError):
        pass
    raise InputError(f"{executable} does not answer `--info` as GHC does. Give the path of a ghc.")


def _own_digest(info: dict[str, str], libdir: Path) -> str:
    """Covers the runtime's archives too: people who patch GHC rebuild it under one version."""
    digest = hashlib.sha256(repr(sorted(info.items())).encode())
    patterns = ("package.conf.d/*.conf", "rts*/libHSrts*.a", "*/rts*/libHSrts*.a", "*bin/ghc*")
    for path in sorted({path for pattern in patterns for path in libdir.glob(pattern)}):
        status = path.stat()
        digest.update(f"{path.name} {status.st_size} {status.st_mtime_ns}".encode())
    return digest.hexdigest()
