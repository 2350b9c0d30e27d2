"""What might help. Each remedy is another way to build the project, in a copy of its own."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from labkit.commands.rebuilds.facts import SPLICE_PLUGIN
from labkit.commands.rebuilds.survey import Survey
from labkit.errors import LabkitError
from labkit.haskell.splice_plugin.library import is_supported, plugin_flags
from labkit.toolchains.ghc import NEWEST_GHC, Ghc, find_ghc


@dataclass(frozen=True)
class Remedy:
    """`name` reads after "With". `flags` are added for every module."""

    name: str
    ghc: Ghc
    flags: Sequence[str] = ()


def remedies_for(ghc: Ghc, survey: Survey, *, is_optimised: bool) -> Iterator[Remedy]:
    if ghc.version_numbers[:2] < tuple(map(int, NEWEST_GHC.split(".")))[:2]:
        newer = find_ghc(NEWEST_GHC)
        yield Remedy(newer.label, newer)
    flags = ["-O0", "-fomit-interface-pragmas"] if is_optimised else []
    # Splices are run again when an object file below them changes, if only in GHC's own labels.
    if ghc.version_numbers >= (9, 12) and survey.splicing:
        flags.append("-fobject-determinism")
    for flag in flags:
        yield Remedy(flag, ghc, [flag])
    if survey.splicing and is_supported(ghc):
        try:
            yield Remedy(SPLICE_PLUGIN, ghc, plugin_flags(ghc))
        except LabkitError as error:
            print(f"The splice plugin is not tried. {error}", file=sys.stderr)
