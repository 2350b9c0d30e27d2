"""Build a project's programs with ghc, Cabal or Stack, so that they take RTS flags."""

import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from labkit.haskell.build_tools import WITH_GHC_ON_PATH, build_environment, cabal_call, stack_call
from labkit.haskell.source_text import headers
from labkit.measure.experiment import Bench
from labkit.measure.process import TrialError, both_ends_of
from labkit.toolchains.ghc import Ghc

DOES_NOT_BUILD = "it does not build"


def cabal_components(folder: Path, files: Sequence[str], kind: str) -> list[str]:
    """The names of the `executable` or `benchmark` sections in the .cabal files among `files`."""
    heading = re.compile(rf"^{kind} +\"?([\w.-]+)", re.M | re.I)
    described = (folder / name for name in files if name.endswith(".cabal"))
    return [
        name for path in described for name in heading.findall(path.read_text(errors="replace"))
    ]


def module_of(source: Path) -> str:
    found = headers(source.name, source.read_bytes())
    return found[0].module if found else "Main"


@dataclass(frozen=True, kw_only=True)
class Builder:
    """Only the project's own modules get `flags`. A failure is a `TrialError`."""

    ghc: Ghc
    flags: Sequence[str]
    scratch: Path
    bench: Bench
    profiled: bool = False

    def with_ghc(self, folder: Path, source: str, search: Sequence[str] = ()) -> Path:
        """Writes nothing into `folder`. Imports are also looked for in the folders of `search`."""
        program = self.scratch / Path(source).stem
        argv = [f"./{source}", "-O", *(f"-i{each}" for each in search), *self._flags]
        argv += ["-main-is", module_of(folder / source)]
        argv += ["-outputdir", f"{self.scratch}/objects", "-o", str(program)]
        make = [str(self.ghc.executable), "--make", *argv]
        if self.profiled:  # GHC cannot load profiled code, so splices run from a plain build
            self._run([*make, "-no-link"], folder)
            make += ["-prof", "-osuf", "p_o", "-hisuf", "p_hi"]
        self._run(make, folder)
        return program

    def with_cabal(self, copy: Path, targets: Sequence[str]) -> dict[str, Path]:
        """The programs that were built, by name."""
        argv = [*targets, "--builddir=dist-newstyle", f"--with-compiler={self.ghc.executable}"]
        argv += [f"--ghc-option={flag}" for flag in self._flags]
        argv += ["--enable-profiling", "--profiling-detail=none"] if self.profiled else []
        self._run([*cabal_call(), "v2-build", *argv], copy)
        plan = json.loads((copy / "dist-newstyle/cache/plan.json").read_bytes())["install-plan"]
        own = [unit for unit in plan if unit.get("style") == "local"]
        # A package with a Setup.hs of its own is one unit, which lists its components.
        parts = [part for unit in own for part in (unit, *unit.get("components", {}).values())]
        programs = [Path(part["bin-file"]) for part in parts if "bin-file" in part]
        return {path.name: path for path in programs if path.is_file()}

    def with_stack(self, copy: Path, benchmarks: Sequence[str] = ()) -> dict[str, Path]:
        """Every executable and the named `benchmarks`, by name."""
        argv = [*WITH_GHC_ON_PATH, f"--compiler=ghc-{self.ghc.version}", "build", "--no-strip"]
        argv += ["--copy-bins", f"--local-bin-path={self.scratch}/bin"]
        argv += [f"--ghc-options={shlex.join(self._flags)}"]
        argv += ["--library-profiling", "--executable-profiling"] if self.profiled else []
        argv += ["--bench", "--no-run-benchmarks"] if benchmarks else []
        self._run([*stack_call(), *argv], copy)
        programs = sorted(self.scratch.glob("bin/*"))
        for name in benchmarks:
            programs += copy.glob(f"**/.stack-work/dist/*/*/build/{name}/{name}")
        return {path.name: path for path in programs}

    @property
    def _flags(self) -> list[str]:
        return [*self.flags, "-rtsopts"]

    def _run(self, argv: Sequence[str], folder: Path) -> None:
        environment = build_environment(self.ghc, self.ghc.executable.parent)
        said = self.scratch / "said"
        try:
            self.bench.run(argv, stdout=said, env=environment, cwd=folder)
        except TrialError as error:
            reason = f"its build {error}" if error.timed_out else DOES_NOT_BUILD
            raise TrialError(reason, error.stderr or both_ends_of(said)) from None
