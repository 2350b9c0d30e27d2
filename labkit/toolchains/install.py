"""Install pins into the per-user cache: once, completely, and one process at a time."""

import platform
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from labkit.errors import InputError, MeasurementError
from labkit.files import exclusively, write_atomically
from labkit.toolchains.pins import Pin, toolchains_folder
from labkit.units import format_bytes

OLDEST_GLIBC = (2, 34)  # the sysroot in the locks

_MARKER = ".labkit-installed"


def is_installed(pin: Pin) -> bool:
    """The marker is written last and holds the path, because a moved prefix does not work."""
    marker = pin.prefix / _MARKER
    return marker.is_file() and marker.read_bytes() == bytes(pin.prefix)


def missing(pins: Iterable[Pin]) -> list[Pin]:
    """Those of `pins` and of what they need that are not installed, each once."""
    wanted = {each.name: each for pin in pins for each in (*pin.needs, pin)}
    return [pin for pin in wanted.values() if not is_installed(pin)]


def unsupported_platform() -> str | None:
    """Why the pinned builds cannot run here, if they cannot."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        return (
            f"the pinned builds are for Linux x86_64, not {platform.system()} {platform.machine()}"
        )
    libc, version = platform.libc_ver()
    if libc != "glibc" or tuple(map(int, version.split(".")[:2])) < OLDEST_GLIBC:
        found = f"{libc} {version}".strip() or "another C library"
        return "the pinned builds need glibc {}.{} or later, not {}".format(*OLDEST_GLIBC, found)
    return None


def check_installable(pins: Iterable[Pin]) -> None:
    """Refuse, before any download, an install of `pins` that cannot succeed."""
    absent = missing(pins)
    if not absent:
        return
    names = ", ".join(pin.name for pin in absent)
    if reason := unsupported_platform():
        raise InputError(f"Cannot install {names}: {reason}. Give the path of your own compiler.")
    folder = toolchains_folder()
    if re.search(r"[\s,]", str(folder)):
        raise InputError(
            f"Compilers do not work from a path with a space or comma ({folder}). "
            "Set LABKIT_CACHE to a folder without one."
        )
    folder.mkdir(parents=True, exist_ok=True)
    needed, free = sum(pin.disk_bytes for pin in absent), shutil.disk_usage(folder).free
    if free < needed:
        raise MeasurementError(
            f"Installing {names} takes {format_bytes(needed)}, but {folder} has "
            f"{format_bytes(free)} free. Free some space or set LABKIT_CACHE."
        )


def install_all(pins: Sequence[Pin]) -> None:
    """For pins that need no finishing. The space for all is checked before any download."""
    check_installable(pins)
    for pin in pins:
        install(pin)


def install(pin: Pin, finish: Callable[[Pin], None] | None = None) -> Path:
    """Return the prefix of `pin`, installing it and calling `finish` on it if need be."""
    for need in pin.needs:
        install(need)
    if is_installed(pin):
        return pin.prefix
    check_installable([pin])
    lock_file = pin.prefix.with_name(f".{pin.prefix.name}.lock")
    with exclusively(lock_file, f"another process to install {pin.name}"):
        if not is_installed(pin):
            _install_afresh(pin, finish)
    return pin.prefix


def _install_afresh(pin: Pin, finish: Callable[[Pin], None] | None) -> None:
    from labkit.toolchains.conda import install_packages  # slow to load, and seldom needed

    print(
        f"Installing {pin.name}: {format_bytes(pin.download_bytes)} to download, "
        f"{format_bytes(pin.disk_bytes)} in {pin.prefix}",
        file=sys.stderr,
    )
    shutil.rmtree(pin.prefix, ignore_errors=True)
    try:
        install_packages(pin.name, pin.packages, pin.prefix)
        if finish:
            finish(pin)
        write_atomically(pin.prefix / _MARKER, bytes(pin.prefix))
    except BaseException:
        shutil.rmtree(pin.prefix, ignore_errors=True)
        raise
