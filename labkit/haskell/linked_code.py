"""Compile labkit's own C for one compiler's runtime, to link it into the user's program."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from labkit.files import folder_sha256, programs_folder
from labkit.haskell.build import run_ghc
from labkit.toolchains.ghc import Ghc


def linked_objects(
    ghc: Ghc, sources: Path, names: Sequence[str], flags: Sequence[str] = ()
) -> list[str]:
    """The flags that link those C files of `sources`, which are compiled once and kept."""
    digests = [folder_sha256(sources, pattern) for pattern in ("*.c", "*.h")]
    recipe = repr((ghc.build, str(ghc.executable), digests, list(flags)))
    folder = programs_folder() / f"linked-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}"
    objects = {name: (folder / name).with_suffix(".o") for name in names}
    major, minor = ghc.version_numbers[:2]
    options = ["-optc-O2", "-fPIC", f"-optc-DGHC_VERSION={100 * major + minor}", *flags]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(programs_folder() / f".{folder.name}.lock"):
        for name, target in objects.items():
            if not target.exists():
                run_ghc(ghc, ["-c", name, *options, "-o", folder / "draft.o"], sources, name)
                (folder / "draft.o").replace(target)
    return [f"-optl{each}" for each in objects.values()]


def wrapping(*functions: str) -> list[str]:
    """The flags that send calls of each of the runtime's `functions` to its `__wrap_` twin."""
    return [f"-optl-Wl,--wrap={name}" for name in functions]
