"""A project that Cabal builds."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from labkit.errors import InputError
from labkit.measure.experiment import Harness
from labkit.project.build_folder import BuildFolder
from labkit.project.compiler_tools import build_environment
from labkit.project.layout import Command, Component, Layout, ghc_options
from labkit.toolchains.install import install
from labkit.toolchains.pins import load_pin, pinned_versions

CABAL = "cabal-3.14.2.0"

_BUILD_FOLDER = "dist-newstyle"
_ASKING_GHC = re.compile(r"^Running: (.+) --numeric-version$")
_NOT_THERE = re.compile(r"User-specified\s+path\s+'([^']+)'")
_VERSION = re.compile(r"\d+(?:\.\d+)+")


def cabal_call() -> Command:
    """A Cabal that has never run would first reach for Hackage, and fail without a network."""
    cabal = shutil.which("cabal") or str(install(load_pin(CABAL)) / "bin/cabal")
    homes = [
        Path.home() / ".cabal",
        Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "cabal"),
    ]
    homes = [Path(os.environ["CABAL_DIR"])] if "CABAL_DIR" in os.environ else homes
    has_run = "CABAL_CONFIG" in os.environ or any((home / "config").exists() for home in homes)
    return [cabal] if has_run else [cabal, f"--config-file={os.devnull}"]


def cabal_compiler(descriptions: Path) -> str | None:
    """The path or pinned version that Cabal would take, in a folder that it may write to."""
    said = ""
    with subprocess.Popen(
        [*cabal_call(), "v2-build", "all", "--dry-run", "--verbose=verbose+nowrap"],
        cwd=descriptions,
        env=build_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as cabal:
        for line in map(os.fsdecode, cabal.stdout or ()):
            said += line
            asked = _ASKING_GHC.match(line)
            if asked and "ghc" in os.path.basename(path := shlex.split(asked[1])[0]):
                cabal.kill()  # the solver would be next, and can take long
                return path
    if not (missing := _NOT_THERE.search(said)):
        return None  # it has no compiler, or a fault that the build will show
    if pinned := _pinned_for(missing[1]):
        return pinned
    raise InputError(f"cabal.project asks for {missing[1]}, which is not there. Give --ghc.")


def _pinned_for(name: str) -> str | None:
    """`ghc-9.8` means the newest 9.8."""
    wanted = _VERSION.findall(name)[-1:]
    versions = pinned_versions("ghc")
    found = [each for each in versions if wanted and f"{each}.".startswith(f"{wanted[0]}.")]
    return found[-1] if found else None


class CabalLayout(Layout):
    tool = "cabal"

    @cached_property
    def calls(self) -> Mapping[str, Command]:
        return {"cabal": cabal_call()}

    def components(self, copy: BuildFolder, harness: Harness) -> list[Component]:
        copy.run(harness, [*self._cabal(copy, "v2-build"), "all", "--dry-run"])
        plan = json.loads((copy.folder / _BUILD_FOLDER / "cache/plan.json").read_bytes())
        found = []
        for unit in (each for each in plan["install-plan"] if each.get("style") == "local"):
            # A package with a Setup.hs of its own is one unit, which lists its components.
            for part in unit.get("components") or [unit["component-name"]]:
                kind, _, name = part.partition(":")
                if kind in ("exe", "bench"):
                    found.append(Component(kind, name, f"{unit['pkg-name']}:{part}"))
        return found

    def program_commands(
        self, copy: BuildFolder, components: Sequence[Component], *, profiled: bool
    ) -> list[Command]:
        command = [*self._cabal(copy, "v2-build"), *(each.target for each in components)]
        if profiled:
            command += ["--enable-profiling", "--profiling-detail=none"]
        return [command] if components else []

    def module_commands(
        self, copy: BuildFolder, options: Sequence[str] = (), *, is_serial: bool = False
    ) -> list[Command]:
        return [[*self._cabal(copy, "v2-build"), "all", *["-j1"] * is_serial, *options]]

    def passing(self, flags: Sequence[str]) -> list[str]:
        """In one option, since Cabal reverses the order of several."""
        return ghc_options(flags)

    def forget(self, copy: BuildFolder) -> None:
        """Cabal watches neither the project files that others import, nor what splices read."""
        built = copy.folder / _BUILD_FOLDER
        for path in (built / "cache/config", *built.glob("build/**/cache/build")):
            path.unlink(missing_ok=True)

    def data_folders(self, copy: BuildFolder, harness: Harness) -> dict[str, Path]:
        printed = copy.ask(harness, [*self._cabal(copy, "v2-exec"), "-v0", "--", "env", "-0"])
        variables = (each.partition("=") for each in printed.split("\0"))
        return {
            name: Path(os.path.normpath(value))
            for name, _, value in variables
            if name.endswith("_datadir") and Path(value).is_relative_to(copy.mirror.root)
        }

    def _cabal(self, copy: BuildFolder, command: str) -> Command:
        compiler = [f"--with-compiler={copy.shim}", f"--with-hc-pkg={copy.shim}-pkg"]
        return [*self.calls["cabal"], command, *compiler, f"--builddir={_BUILD_FOLDER}"]
