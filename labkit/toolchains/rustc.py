"""A rustc by version, installed on first use, or by the path of the user's own."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from labkit.errors import InputError
from labkit.files import repr_sha256
from labkit.toolchains.install import install
from labkit.toolchains.pins import Pin, load_pin, pinned_versions

_ANSWER_TIME_LIMIT_S = 60


@dataclass(frozen=True)
class Rustc:
    """`build` tells this compiler from every other, and holds no path."""

    executable: Path
    label: str
    build: str


def rustc_pins(choices: Sequence[str]) -> list[Pin]:
    return [load_pin(f"rust-{choice}") for choice in choices if choice in pinned_versions("rust")]


def find_rustc(choice: str) -> Rustc:
    for pin in rustc_pins([choice]):
        return Rustc(install(pin) / "bin/rustc", f"rustc {choice}", pin.build)
    given = shutil.which(os.path.expanduser(choice))
    if given is None:
        raise InputError(
            f"{choice!r} is neither the path of a rustc nor a pinned version "
            f"({', '.join(pinned_versions('rust'))})."
        )
    # rustup's rustc only starts the real one, and a profiler would count nothing but that.
    root = Path(_ask(given, "--print=sysroot"))
    executable = root / "bin/rustc"
    version = _ask(executable, "-vV")
    files = sorted([executable, *root.glob("lib/librustc_driver*")])
    stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    build = f"own {repr_sha256((version, stamps))[:16]}"
    return Rustc(executable, f"{' '.join(version.split()[:2])} ({build[:12]})", build)


def _ask(executable: str | Path, question: str) -> str:
    try:
        return subprocess.run(
            [executable, question],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_ANSWER_TIME_LIMIT_S,
            check=True,
            encoding="utf-8",
        ).stdout.strip()
    except (OSError, subprocess.SubprocessError, ValueError):
        raise InputError(
            f"{executable} does not answer `{question}` as rustc does. Give the path of a rustc."
        ) from None
