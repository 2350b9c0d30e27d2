"""A project that Stack builds."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import yaml

from labkit.errors import InputError, MeasurementError
from labkit.measure.experiment import Harness
from labkit.measure.process import TrialError
from labkit.measure.screening import indented
from labkit.project.build_folder import BuildFolder
from labkit.project.compiler_tools import build_environment
from labkit.project.layout import Command, Component, Layout, ghc_options
from labkit.project.snapshot import Snapshot
from labkit.toolchains.install import install
from labkit.toolchains.pins import load_pin, pinned_versions

STACK = "stack-3.7.1"
# In a container or a Nix shell, Stack would not see the PATH that leads to labkit's `ghc`.
WITH_GHC_ON_PATH = ("--system-ghc", "--no-install-ghc", "--no-docker", "--no-nix")

_NO_COMPILER = re.compile(r"No compiler found,.*?ghc-(\d+(?:\.\d+)+)", re.S)
_TARGET = re.compile(r"^[\w-]+:(exe|bench):(\S+)$", re.M)


def stack_call() -> Command:
    return [shutil.which("stack") or str(install(load_pin(STACK)) / "bin/stack")]


def require_relative_packages(snapshot: Snapshot) -> None:
    """Stack writes into each package's folder, and only a relative path leads to a copy."""
    try:
        described = yaml.safe_load(snapshot.read("stack.yaml"))
    except (OSError, yaml.YAMLError):  # Stack has its own words for that
        return
    packages = described.get("packages") if isinstance(described, dict) else None
    for path in packages if isinstance(packages, list) else []:
        if os.path.isabs(str(path)):
            raise InputError(f"stack.yaml names {path}, where Stack would write. Make it relative.")


def stack_compiler(descriptions: Path) -> str:
    """A path or a pinned version, in a folder that Stack may write to.

    Only Stack knows which compiler a snapshot stands for.
    """
    asked = subprocess.run(
        [*stack_call(), *WITH_GHC_ON_PATH, "path", "--compiler-exe"],
        cwd=descriptions,
        env=build_environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if asked.returncode == 0:
        return os.fsdecode(asked.stdout).strip()
    said = asked.stderr.decode(errors="replace").replace(f"{descriptions}/", "")
    if not (wanted := _NO_COMPILER.search(said)):
        raise MeasurementError(f"Stack cannot open the project:{indented(said)}")
    if wanted[1] not in pinned_versions("ghc"):
        raise InputError(
            f"stack.yaml asks for GHC {wanted[1]}, which is not there. "
            "Run `stack setup`, or give --ghc."
        )
    return wanted[1]


class StackLayout(Layout):
    tool = "stack"
    allows_other_compilers = False

    @cached_property
    def calls(self) -> Mapping[str, Command]:
        return {"stack": stack_call()}

    def components(self, copy: BuildFolder, harness: Harness) -> list[Component]:
        printed = copy.ask(harness, [*self._stack(copy), "ide", "targets", "--stdout"])
        listed = [
            Component("exe" if found[1] == "exe" else "bench", found[2], found[0])
            for found in _TARGET.finditer(printed)
        ]
        if sum(each.kind == "exe" for each in listed) == 1:
            return listed
        return [each for each in listed if each.kind != "exe" or self._builds(copy, harness, each)]

    def _builds(self, copy: BuildFolder, harness: Harness, component: Component) -> bool:
        try:
            copy.run(harness, [*self._stack(copy), "build", "--dry-run", component.target])
        except TrialError as error:
            return "buildable" not in error.stderr
        return True

    def program_commands(
        self, copy: BuildFolder, components: Sequence[Component], *, profiled: bool
    ) -> list[Command]:
        command = [*self._stack(copy), "build", *(each.target for each in components)]
        command += ["--force-dirty", "--no-copy-bins", "--no-run-benchmarks"]
        if profiled:
            command += ["--library-profiling", "--executable-profiling"]
        return [command] if components else []

    def module_commands(
        self, copy: BuildFolder, options: Sequence[str] = (), *, is_serial: bool = False
    ) -> list[Command]:
        return [[*self._stack(copy), *["-j1"] * is_serial, "build", "--no-copy-bins", *options]]

    def passing(self, flags: Sequence[str]) -> list[str]:
        return ghc_options(flags)

    def forget(self, copy: BuildFolder) -> None:
        """Stack goes by what an earlier build installed, and would leave a removed data file."""
        for shared in copy.folder.glob(".stack-work/install/*/*/*/share"):
            shutil.rmtree(shared)

    def data_folders(self, copy: BuildFolder, harness: Harness) -> dict[str, Path]:
        root = copy.ask(harness, [*self._stack(copy), "path", "--local-install-root"]).strip()
        return {
            f"{folder.name.rpartition('-')[0].replace('-', '_')}_datadir": folder
            for folder in Path(root).glob("share/*-ghc-*/*")
        }

    def _stack(self, copy: BuildFolder) -> Command:
        return [*self.calls["stack"], *WITH_GHC_ON_PATH, f"--compiler=ghc-{copy.ghc.version}"]
