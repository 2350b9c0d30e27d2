"""The pinned tools for native code: Valgrind, gcc with binutils, and the linker mold."""

from pathlib import Path

from labkit.toolchains.install import install
from labkit.toolchains.pins import load_pin

VALGRIND = "valgrind-3.27.1"
GCC = "gcc-13.4.0"
MOLD = "mold-2.40.4"


def gcc_tool(name: str) -> Path:
    """Such as `gcc`, `ar` or `nm`."""
    return install(load_pin(GCC)) / f"bin/x86_64-conda-linux-gnu-{name}"


def mold_folder() -> Path:
    """The one to put on the PATH, for `-fuse-ld=mold`."""
    return install(load_pin(MOLD)) / "bin"


def valgrind_call(tool: str, output: Path, *options: str) -> list[str]:
    """The words to put before a command. The user's own Valgrind settings are not read."""
    valgrind = install(load_pin(VALGRIND)) / "bin/valgrind"
    destination = f"--{tool}-out-file={str(output).replace('%', '%%')}"
    quiet = ["--command-line-only=yes", "--vgdb=no", "-q"]
    return [str(valgrind), *quiet, f"--tool={tool}", *options, destination]


def counting_instructions(output: Path, *, with_children: bool = False) -> list[str]:
    """The words to put before a command, for a Cachegrind file of its instructions.

    `with_children`, each process writes a file, whose name is `output` and its process id.
    """
    *words, destination = valgrind_call("cachegrind", output, "--cache-sim=no")
    if with_children:
        return [*words, "--trace-children=yes", f"{destination}.%p"]
    return [*words, destination]
