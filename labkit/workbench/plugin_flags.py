"""`labkit.splice_plugin`."""

from __future__ import annotations

import shutil
from pathlib import Path

from labkit.errors import InputError
from labkit.haskell.splice_plugin.library import plugin_flags, require_supported_version
from labkit.haskell.splice_plugin.vendoring import VENDORED_FLAG, write_package
from labkit.lazy import pd
from labkit.project.project import Project
from labkit.toolchains.ghc import NEWEST_GHC, find_ghc, ghc_pins


def splice_plugin(
    ghc: str | Path | None = None, *, vendor: str | Path | None = None
) -> pd.DataFrame:
    """Build the plugin for `ghc`, a pinned version or a path, by default the one that builds the
    project in the working folder, else the one on the PATH.

    Returns the GHC options that load it, in the column `flag`. With `vendor`, nothing is built:
    the plugin is written to that folder as a Cabal package.
    """
    return pd.DataFrame({"flag": flags_to_paste(ghc, vendor)})


def flags_to_paste(ghc: str | Path | None, vendor: str | Path | None) -> list[str]:
    if vendor is not None:
        if ghc is not None:
            raise InputError("The package is the same for every GHC. Give --vendor without --ghc.")
        write_package(Path(vendor).expanduser())
        return [VENDORED_FLAG]
    choice = str(ghc or _projects_compiler())
    if ghc_pins([choice]):
        require_supported_version(choice)  # before it is installed for nothing
    return plugin_flags(find_ghc(choice))


def _projects_compiler() -> str:
    """Cabal and Stack look for their files upwards from the working folder."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if any(
            (folder / name).is_file()
            for name in ("cabal.project", "cabal.project.local", "stack.yaml")
        ):
            return Project.open(folder).compiler_choice
    return shutil.which("ghc") or NEWEST_GHC
