"""Which programs of a project are wanted, and the programs that a build has made."""

import os
import shutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from labkit.errors import InputError
from labkit.measure.process import TrialError
from labkit.project.kept_builds import BuildRecord
from labkit.project.layout import Component
from labkit.project.mirror import Mirror

DOES_NOT_BUILD = "it does not build"


@dataclass(frozen=True)
class EveryProgram:
    """Every executable. Benchmark suites often need more packages, so of those only the `named`."""

    named: Collection[str] = ()

    def among(self, components: Sequence[Component]) -> list[Component]:
        return [each for each in components if each.kind == "exe" or each.name in self.named]


@dataclass(frozen=True)
class OneProgram:
    """The one of this `name` or source file, or else the project's only executable."""

    name: str | None = None

    def among(self, components: Sequence[Component]) -> list[Component]:
        executables = [each for each in components if each.kind == "exe"]
        named = [each for each in components if self.name in (each.name, each.target)]
        if len(found := named if self.name else executables) == 1:
            return found
        if not executables and not named:
            raise InputError("The project has no executable. Name a project that has one.")
        names = [each.name for each in executables]
        if len(set(names)) < len(names):
            names = [each.target for each in executables]
        choices = ", ".join(sorted(names))
        raise InputError(f"Give --exe with one of the project's executables: {choices}.")


Wanted = EveryProgram | OneProgram


@dataclass(frozen=True, kw_only=True)
class Build:
    """Copies of the programs, by name or, with no Cabal or Stack file, by their source files.

    `elapsed_s` is that of a build from nothing. `errors` are of programs that are missing. `root`
    is that of the mirror in which they were built, which their debugging information names.
    """

    programs: Mapping[str, Path]
    root: Path
    elapsed_s: float | None = None
    is_reused: bool = False
    is_optimised: bool = True
    errors: Mapping[str, TrialError] = field(default_factory=dict)
    data_folders: Mapping[str, Path] = field(default_factory=dict)
    installed_data: Mapping[str, Path] = field(default_factory=dict)
    libraries: Path | None = None

    def environment(self, mirror: Mirror) -> dict[str, str]:
        """What the programs need, since nothing is installed. `mirror` has the project's files."""
        folders = {name: mirror.path(own) for name, own in self.data_folders.items()}
        variables = {
            name: str(path) for name, path in (folders | dict(self.installed_data)).items()
        }
        if self.libraries:
            searched = (str(self.libraries), os.environ.get("LD_LIBRARY_PATH"))
            variables["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, searched))
        return variables


def take_programs(record: BuildRecord, home: Path, made_in: Path, destination: Path) -> Build:
    """Copies all that they need out of the build folder at `home`, which may then be evicted."""
    programs, own_data, installed_data = {}, {}, {}
    for number, (key, (path, _)) in enumerate(record.programs.items()):
        folder = destination / "programs" / f"{number:03}"
        folder.mkdir(parents=True, exist_ok=True)
        programs[key] = Path(shutil.copy(home / path, folder))
    for variable, path in record.data_folders.items():
        if ".stack-work" in Path(path).parts:
            installed_data[variable] = destination / "data" / variable
            shutil.copytree(home / path, installed_data[variable], dirs_exist_ok=True)
        else:
            own_data[variable] = "/" / Path(path).relative_to("root")
    libraries = None
    if any(map(_is_dynamic, programs.values())):
        libraries = destination / "libraries"
        libraries.mkdir(exist_ok=True)
        for library in home.rglob("libHS*.so"):
            shutil.copy(library, libraries)
    return Build(
        programs=programs,
        root=made_in / "root",
        is_optimised=record.is_optimised,
        data_folders=own_data,
        installed_data=installed_data,
        libraries=libraries,
    )


def _is_dynamic(program: Path) -> bool:
    with program.open("rb") as file:
        return b"libHSrts" in file.read(2**24)
