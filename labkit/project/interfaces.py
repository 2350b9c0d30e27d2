"""What GHC says that each module's compilation read, besides its source."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from labkit.project import shim
from labkit.project.build_folder import BuildFolder, GhcCall
from labkit.project.mirror import stamp_of

_DEPENDENT_FILE = re.compile(r'addDependentFile "(.*)"')
_FIRST_DECLARATION = re.compile(r"[0-9a-f]{32}$|trusted: ")
# GHC lists the code that a splice ran too. That is of the compiler, a library, or this build.
_CODE = (".so", ".a", ".o", ".dyn_o")


class Interface(BaseModel, frozen=True):
    """`read` are absolute paths."""

    stamp: str
    has_splices: bool
    read: list[str]


def interfaces_after(
    copy: BuildFolder, calls: Sequence[GhcCall], known: Mapping[str, Interface]
) -> dict[str, Interface]:
    """By their absolute paths. GHC is asked only about those that differ from the `known`."""
    found = {path: each for path, each in known.items() if os.path.exists(path)}
    changed: dict[Path, Path] = {}
    for call in calls:
        output = shim.value_of("-hidir", call.words) or shim.value_of("-outputdir", call.words)
        for path in Path(os.path.normpath(call.folder / (output or "."))).rglob("*.hi"):
            if str(path) not in found or found[str(path)].stamp != stamp_of(path):
                changed.setdefault(path, call.folder)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        asked = pool.map(partial(_interface, copy), changed, changed.values())
        return found | dict(zip(map(str, changed), asked, strict=True))


def _interface(copy: BuildFolder, path: Path, cwd: Path) -> Interface:
    # If GHC cannot say, the module is taken to have splices, which only costs a rebuild.
    has_splices, read = True, []
    with subprocess.Popen(
        [copy.ghc.executable, "--show-iface", path, "-dppr-cols=100000"],
        env=copy.environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as ghc:
        for line in map(os.fsdecode, ghc.stdout or ()):
            if _FIRST_DECLARATION.match(line):
                ghc.kill()  # the rest can run to megabytes
                break
            if "used TH splices: False" in line:
                has_splices = False
            if (found := _DEPENDENT_FILE.match(line)) and not found[1].endswith(_CODE):
                read.append(os.path.normpath(cwd / found[1]))
    return Interface(stamp=stamp_of(path), has_splices=has_splices, read=read)
