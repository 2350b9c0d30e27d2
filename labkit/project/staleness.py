"""What has changed since a kept build, and how much of that build can still be trusted."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from labkit.errors import InputError
from labkit.files import file_sha256, repr_sha256
from labkit.project.build_folder import BuildFolder, differences
from labkit.project.interfaces import Interface
from labkit.project.kept_builds import BuildRecord
from labkit.project.listing import everything_below
from labkit.project.mentions import is_description, is_haskell
from labkit.project.mirror import stamp_of
from labkit.project.snapshot import C_SUFFIXES, EXECUTABLE, Snapshot

_PROSE = ("", ".md", ".markdown", ".txt", ".rst", ".org", ".adoc", ".png", ".svg", ".yml", ".nix")
_PREPROCESSED = (".hsc", ".chs", ".x", ".y")
_CONFIGURE = ("configure", "configure.ac", "Setup.hs", "Setup.lhs")
_TOOLS = ("cabal", "stack", "gcc", "ld", "alex", "happy", "c2hs")
_SETTINGS_AT_HOME = (
    ".cabal/config",
    ".config/cabal/config",
    ".cabal/packages/*/01-index.tar",
    ".cache/cabal/packages/*/01-index.tar",
    ".stack/config.yaml",
    ".ghc/*/environments/*",
    ".ghc/*/package.conf.d/package.cache",
    ".local/share/ghc/*/environments/*",
    ".local/share/ghc/*/package.conf.d/package.cache",
)
_SETTINGS_BY_VARIABLE = {
    "CABAL_DIR": ("config", "packages/hackage.haskell.org/01-index.tar"),
    "CABAL_CONFIG": ("",),
    "STACK_ROOT": ("config.yaml",),
    "GHC_ENVIRONMENT": ("",),
}


@dataclass(frozen=True)
class Changes:
    """`files` are those that can matter to a build.

    With `for_splices`, something changed that a splice could have read without telling GHC. With
    `for_all`, something did that the tools do not watch, such as a C header.
    """

    files: list[str]
    for_splices: bool
    for_all: bool

    def __bool__(self) -> bool:
        return bool(self.files) or self.for_splices or self.for_all


def changes_since(record: BuildRecord, copy: BuildFolder, *, prose_matters: bool) -> Changes:
    """`copy` is where the build was made, and has the snapshot that is to be built now."""
    read = {path for each in record.interfaces.values() for path in each.read}
    snapshot, mirror = copy.snapshot, copy.mirror

    def may_preprocess(name: str) -> bool:
        return snapshot.has_preprocessor and snapshot.versions.get(name, "").endswith(EXECUTABLE)

    def matters(name: str) -> bool:
        is_prose = Path(name).suffix in _PROSE and Path(name).name not in _CONFIGURE
        is_read = str(mirror.path(snapshot.own_path(name))) in read
        is_needed = is_read or snapshot.is_named(name) or may_preprocess(name)
        return prose_matters or not is_prose or is_needed

    files = list(filter(matters, differences(record.versions, snapshot.versions)))
    now = outside_versions(snapshot, record.interfaces, mirror.root, copy.environment)
    outside = differences(record.outside, now)
    has_moved = record.commit != snapshot.commit or record.versions != snapshot.versions
    is_stamp_stale = has_moved and any("/.git/" in path for path in read)
    scripts = (snapshot.read(name) for name in snapshot.sources("Setup.hs", "Setup.lhs"))
    is_setup_stale = has_moved and any(b'"git"' in script for script in scripts)
    has_splices = any(each.has_splices for each in record.interfaces.values())

    def is_only_edited(name: str) -> bool:
        is_in_both = name in record.versions and name in snapshot.versions
        return is_in_both and (is_haskell(name) or is_description(name))

    def is_unwatched(name: str) -> bool:
        is_gone = name.endswith(_PREPROCESSED) and name not in snapshot.versions
        return is_gone or name.endswith(C_SUFFIXES) or Path(name).name in _CONFIGURE

    may_be_read = snapshot.may_do_io_in_splices or not all(map(is_only_edited, files))
    return Changes(
        files=[*files, *outside, *([".git"] if is_stamp_stale else [])],
        for_splices=has_splices and (may_be_read or is_stamp_stale or bool(outside)),
        for_all=is_setup_stale
        or any(is_unwatched(name) or may_preprocess(name) for name in files)
        or any(Path(name) in snapshot.absolute_paths for name in outside),
    )


def outside_versions(
    snapshot: Snapshot,
    interfaces: Mapping[str, Interface],
    root: Path,
    environment: Mapping[str, str],
) -> dict[str, str]:
    """Of what GHC says it read, the tools and their settings, and what the project names."""
    read = {Path(path) for each in interfaces.values() for path in each.read}
    versions = {
        str(path): file_sha256(path) if path.is_file() else "absent"
        for path in read
        if not path.is_relative_to(root.parent) and not path.name.startswith("ghc_")
    }
    settings = [Path(found) for tool in _TOOLS if (found := shutil.which(tool))]
    settings += [path for pattern in _SETTINGS_AT_HOME for path in Path.home().glob(pattern)]
    for variable, names in _SETTINGS_BY_VARIABLE.items():
        if variable in environment:
            settings += [Path(environment[variable], name) for name in names]
    versions |= {str(path): stamp_of(path.resolve()) for path in settings if path.is_file()}
    versions |= {str(path): _stamp_of_all(path) for path in snapshot.absolute_paths}
    if any(each.has_splices for each in interfaces.values()):
        named = sorted(snapshot.strings_in_splices & os.environ.keys())
        versions["variables"] = repr_sha256([*(os.environ[name] for name in named), *named])
    return versions


def _stamp_of_all(path: Path) -> str:
    try:
        return repr_sha256(
            [f"{each} {stamp_of(each)}" for each in everything_below(path.resolve())]
        )
    except (InputError, OSError):
        return os.urandom(8).hex()  # too much to look at, so never the same
