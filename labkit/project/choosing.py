"""The one order in which a project's tool and compiler are chosen."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from labkit.errors import InputError, LabkitError
from labkit.project.cabal import CabalLayout, cabal_compiler
from labkit.project.layout import Layout
from labkit.project.mentions import is_haskell
from labkit.project.mirror import Mirror
from labkit.project.snapshot import Snapshot
from labkit.project.sources import SourcesLayout
from labkit.project.stack import StackLayout, require_relative_packages, stack_compiler
from labkit.scratch import Scratch
from labkit.toolchains.ghc import NEWEST_GHC, Ghc, find_ghc

OLDEST_GHC = (8, 10)

_LARGEST_DESCRIPTION_BYTES = 2**20


def suitable_layouts(snapshot: Snapshot) -> list[Layout]:
    names = [] if snapshot.main else [name for name in snapshot.descriptions if "/" not in name]
    found: list[Layout] = []
    if any(name == "cabal.project" or name.endswith(".cabal") for name in names):
        found.append(CabalLayout())
    if "stack.yaml" in names:
        found.append(StackLayout())
    if not found and "package.yaml" in names:
        raise InputError(
            f"{snapshot.folder} has a package.yaml, but no .cabal file and no stack.yaml. "
            "Name the folder that has the stack.yaml, or run hpack."
        )
    return found or [SourcesLayout()]


def choose_layout(snapshot: Snapshot) -> Layout:
    first, *others = suitable_layouts(snapshot)
    chosen = others[0] if others and _prefers_stack(snapshot) else first
    if chosen.tool == "stack":
        require_relative_packages(snapshot)
    return chosen


def _prefers_stack(snapshot: Snapshot) -> bool:
    """Many packages keep a stack.yaml that nobody has used for years."""
    if not shutil.which("stack"):
        return False
    by_stack, by_cabal = ((snapshot.folder / n).is_dir() for n in (".stack-work", "dist-newstyle"))
    if by_stack != by_cabal:
        return by_stack
    if "cabal.project" in snapshot.files and shutil.which("cabal"):
        return False
    require_relative_packages(snapshot)
    with suppress(LabkitError), _descriptions_of(snapshot) as folder:
        is_installed = Path(stack_compiler(folder)).is_absolute()
        return is_installed or not shutil.which("cabal")
    return False


def choose_compiler(snapshot: Snapshot, layout: Layout) -> str:
    """The one that the project asks for, else the one on the PATH, else labkit's newest."""
    asked, names = None, snapshot.descriptions
    if "stack" in layout.calls and "stack.yaml" in names:
        require_relative_packages(snapshot)
        with _descriptions_of(snapshot) as folder:
            asked = stack_compiler(folder)
    elif "cabal" in layout.calls and any(name.startswith("cabal.project") for name in names):
        with _descriptions_of(snapshot) as folder:
            asked = cabal_compiler(folder)
    return asked or shutil.which("ghc") or NEWEST_GHC


def usable_ghc(choice: str) -> Ghc:
    ghc = find_ghc(choice)
    if ghc.version_numbers < OLDEST_GHC:
        raise InputError(f"GHC {ghc.version} is too old. Give --ghc with 8.10 or later.")
    return ghc


@contextmanager
def _descriptions_of(snapshot: Snapshot) -> Iterator[Path]:
    """A copy to ask a tool in, since both write. A description can import a file of any name."""
    with Scratch() as root:
        mirror = Mirror(root)
        for name, original in (snapshot.lent | snapshot.files).items():
            is_small = original.source.lstat().st_size <= _LARGEST_DESCRIPTION_BYTES
            if is_small and not is_haskell(name):
                mirror.write(snapshot.own_path(name), original)
        yield mirror.path(snapshot.folder)
