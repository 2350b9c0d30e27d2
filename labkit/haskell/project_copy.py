"""A private copy of the user's project, so that nothing is ever written into their own."""

import os
import shutil
from pathlib import Path

from labkit.errors import InputError
from labkit.measure.records import MANIFEST, TRIALS
from labkit.units import format_bytes

MOST_BYTES = 2 * 2**30
MOST_FILES = 200_000

_BUILD_FOLDERS = ("dist", "dist-newstyle", "_build", "node_modules")
_BUILD_PRODUCTS = (".o", ".hi", ".dyn_o", ".dyn_hi", ".o-boot", ".hi-boot", ".hie")


def project_files(folder: Path) -> list[str]:
    """Relative paths of all but hidden folders and build products: splices may read any of them.

    Links are followed, since an edit to a copied link would reach the original.
    """
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the folder of a Haskell project.")
    files, size = [], 0
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if _holds_sources(Path(parent, name), folder)]
        for path in (Path(parent, name) for name in names):
            is_hidden = path.name.startswith((".git", ".#", ".ghc.environment"))
            if path.is_file() and not is_hidden and not path.name.endswith(_BUILD_PRODUCTS):
                files.append(path.relative_to(folder).as_posix())
                size += path.stat().st_size
        if size > MOST_BYTES or len(files) > MOST_FILES:
            limit = f"{format_bytes(MOST_BYTES)} or {MOST_FILES:,} files"
            raise InputError(f"{folder} holds more than {limit}. Name its source folder alone.")
    return sorted(files)


def _holds_sources(path: Path, project: Path) -> bool:
    if path.name.startswith(".") or path.name in _BUILD_FOLDERS:
        return False
    if path.is_symlink():
        above = (each.resolve() for each in path.parents if each.is_relative_to(project))
        is_loop = any(each.is_relative_to(path.resolve()) for each in above)
        return not is_loop and not path.resolve().is_relative_to("/nix/store")
    is_run_folder = (path / MANIFEST).exists() and any(
        (path / name).exists() for name in (TRIALS, ".lock")
    )
    return not is_run_folder


def copy_project(folder: Path, destination: Path) -> None:
    for name in project_files(folder):
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / name, destination / name)
        (destination / name).chmod((folder / name).stat().st_mode & 0o777 | 0o600)
