"""The C sources that are linked into a program, and the ways to run what they make."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from labkit.errors import InputError, explained_os_errors

SOURCES = Path(__file__).parent / "runtime"
RUNTIME_RANGE = (-16, 255)
LARGEST_VALUE = 2**20  # as in intern.c
CLOSURE_BYTES = 16

STOCK, CONTROL, INT_TABLE, PER_CONSTRUCTOR = "stock", "control", "int-table", "per-constructor"
POLICIES = (INT_TABLE, PER_CONSTRUCTOR)
VARIANTS = (STOCK, CONTROL, *POLICIES)
CENSUS = "census"
IGNORE_TAG = "ignore-tag"

Runtime = Literal["serial", "threaded"]
Wrapper = Literal["intern", "census"] | None


@dataclass(frozen=True)
class Build:
    """One way to link a program. Every one has `points.c`, which leaves `evacuate` alone."""

    runtime: Runtime
    wrapper: Wrapper

    @property
    def name(self) -> str:
        return f"{self.runtime}-{self.wrapper or STOCK}"

    @property
    def c_files(self) -> list[str]:
        return ["points.c", *([f"{self.wrapper}.c"] if self.wrapper else [])]

    @property
    def link_flags(self) -> list[str]:
        wrapped = ["calcNeeded", "initHeapProfiling"]
        wrapped += ["evacuate", "evacuate1"] if self.wrapper == CENSUS else []
        threaded = ["-threaded"] if self.runtime == "threaded" else []
        return ["-rtsopts", *threaded, *(f"-optl-Wl,--wrap={name}" for name in wrapped)]


@dataclass(frozen=True)
class Sharing:
    """A variant, and the range of values that it shares."""

    variant: str
    low: int
    high: int

    @property
    def wrapper(self) -> Wrapper:
        return None if self.variant == STOCK else "census" if self.variant == CENSUS else "intern"

    @property
    def environment(self) -> dict[str, str]:
        return {"LABKIT_INTERN": self.variant, "LABKIT_INTERN_RANGE": f"{self.low}:{self.high}"}


def copy_wrapper(folder: str | Path) -> None:
    """Put `intern.c` and `closures.h` into `folder`, for linking into your own executable."""
    with explained_os_errors():
        destination = Path(folder).expanduser()
        files = {destination / name: SOURCES / name for name in ("intern.c", "closures.h")}
        for copy, source in files.items():
            if copy.exists() and copy.read_bytes() != source.read_bytes():
                raise InputError(f"{copy} is already there, and differs. Move it away first.")
        destination.mkdir(parents=True, exist_ok=True)
        for copy, source in files.items():
            copy.write_bytes(source.read_bytes())
