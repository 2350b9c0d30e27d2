"""Built programs, kept under a hash of all that went into them."""

import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from labkit.analysis.bench.programs import build_programs, files_in
from labkit.files import cache_folder, exclusively, file_sha256, folder_sha256, write_atomically
from labkit.haskell import executables
from labkit.haskell.build_tools import build_environment
from labkit.haskell.executables import Builder
from labkit.measure.experiment import Bench
from labkit.measure.process import TrialError
from labkit.toolchains.ghc import Ghc

_INDEX = "programs.json"
_VARIABLES = re.compile(
    r"(GHC|CABAL|STACK|PKG_CONFIG|NIX)_.*|CC|(C|CPP|LD)FLAGS|CPATH|(C_INCLUDE|(LD_)?LIBRARY)_PATH"
)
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
)
_SETTINGS_BY_VARIABLE = {
    "CABAL_DIR": ("config", "packages/hackage.haskell.org/01-index.tar"),
    "CABAL_CONFIG": ("",),
    "STACK_ROOT": ("config.yaml",),
    "GHC_ENVIRONMENT": ("",),
}
_PROJECT_FILE = re.compile(r"(.*/)?(cabal\.project.*|.*\.cabal|stack.*\.yaml|package\.yaml)")
_ABSOLUTE_PATH = re.compile(r"""(?:^|[\s=:,"'\[]|-[a-zA-Z]+)(~?/[^\s"',\]*]+)""")


@dataclass(frozen=True)
class Built:
    """`elapsed_s` is None for a build from the cache. `errors` are of missing programs."""

    programs: dict[str, Path]
    elapsed_s: float | None = None
    errors: Mapping[str, TrialError] = field(default_factory=dict)


@dataclass(frozen=True)
class Recipe:
    sources: Path
    ghc: Ghc
    flags: Sequence[str]
    suites: Sequence[str]

    def build(self, folder: Path, bench: Bench) -> Built:
        """From nothing, in `folder`."""
        copy = shutil.copytree(self.sources, folder / "project")
        builder = Builder(ghc=self.ghc, flags=self.flags, scratch=folder, bench=bench)
        started = time.monotonic()
        programs, errors = build_programs(builder, copy, self.suites)
        if errors and not programs:
            raise next(iter(errors.values()))
        return Built(programs, time.monotonic() - started, errors)

    def build_or_reuse(self, private: Path, bench: Bench) -> Built:
        """What cannot be kept is built in `private`. A failure is never kept: it may not recur."""
        if self._reads_outside():
            return self.build(private, bench)
        entry = cache_folder() / "builds" / self._key()
        entry.parent.mkdir(parents=True, exist_ok=True)
        with exclusively(entry.with_suffix(".lock"), "another labkit to build the same sources"):
            if programs := _kept(entry):
                return Built(programs)
            shutil.rmtree(entry, ignore_errors=True)
            entry.mkdir()
            try:
                return _keep(self.build(entry, bench), entry)
            except BaseException:
                shutil.rmtree(entry, ignore_errors=True)
                raise

    def _reads_outside(self) -> bool:
        """Whether the flags or the project's files name a path whose content the key lacks."""
        described = filter(_PROJECT_FILE.fullmatch, files_in(self.sources))
        texts = [(self.sources / name).read_text(errors="replace") for name in described]
        paths = (path for text in (*self.flags, *texts) for path in _ABSOLUTE_PATH.findall(text))
        return any(path.strip("/") and os.path.exists(os.path.expanduser(path)) for path in paths)

    def _key(self) -> str:
        environment = build_environment(self.ghc, self.ghc.executable.parent)
        outside = [Path(found) for tool in _TOOLS if (found := shutil.which(tool))]
        outside += [path for pattern in _SETTINGS_AT_HOME for path in Path.home().glob(pattern)]
        for variable, names in _SETTINGS_BY_VARIABLE.items():
            if variable in environment:
                outside += [Path(environment[variable], name) for name in names]
        stamps = [(str(path), path.stat().st_mtime_ns) for path in outside if path.is_file()]
        own_code = (Path(executables.__file__), Path(__file__).with_name("programs.py"))
        parts = [
            folder_sha256(self.sources),
            [self.ghc.build, list(self.flags), list(self.suites)],
            sorted(item for item in environment.items() if _VARIABLES.fullmatch(item[0])),
            sorted(stamps),
            list(map(file_sha256, own_code)),
        ]
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def _kept(entry: Path) -> dict[str, Path]:
    if not (entry / _INDEX).is_file():
        return {}
    programs = {
        key: entry / name for key, name in json.loads((entry / _INDEX).read_bytes()).items()
    }
    return programs if all(path.is_file() for path in programs.values()) else {}


def _keep(built: Built, entry: Path) -> Built:
    """Objects and sources are deleted, unless a program may be linked to a library among them."""
    kept = Path(tempfile.mkdtemp(prefix="bin-", dir=entry))
    programs = {}
    for number, (key, program) in enumerate(built.programs.items()):
        (kept / str(number)).mkdir()
        programs[key] = Path(shutil.copy(program, kept / str(number)))
    if not any(os.fsencode(entry / "project") in _start(path) for path in programs.values()):
        for folder in (each for each in entry.iterdir() if each.is_dir() and each != kept):
            shutil.rmtree(folder)
    if not built.errors:
        index = {key: str(path.relative_to(entry)) for key, path in programs.items()}
        write_atomically(entry / _INDEX, json.dumps(index))
    return Built(programs, built.elapsed_s, built.errors)


def _start(program: Path) -> bytes:
    """Enough of it to hold the folders in which it looks for shared libraries."""
    with program.open("rb") as file:
        return file.read(2**24)
