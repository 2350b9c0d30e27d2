"""The committed locks: exact conda-forge builds with their hashes."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from labkit.files import cache_folder

LOCKS = Path(__file__).parent / "locks"


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    build: str
    build_number: int
    subdir: str
    file: str
    sha256: str
    size: int
    depends: list[str]


@dataclass(frozen=True)
class Pin:
    """One installable prefix. `needs` are other pins that its files refer to by path."""

    name: str
    specs: tuple[str, ...]
    disk_bytes: int
    packages: tuple[Package, ...]
    needs: tuple["Pin", ...]
    digest: str

    @property
    def download_bytes(self) -> int:
        return sum(package.size for package in self.packages)

    @property
    def build(self) -> str:
        """For a run's identity."""
        return f"{self.specs[0]}, lock {self.digest[:16]}"

    @property
    def prefix(self) -> Path:
        return toolchains_folder() / f"{self.name}-{self.digest[:8]}"


def toolchains_folder() -> Path:
    """Resolved, so that caches can share it by a link: a toolchain works at one path only."""
    return (cache_folder() / "toolchains").resolve()


def pin_names() -> list[str]:
    """Every lock, with versions in numeric order."""
    return sorted(
        (path.stem for path in LOCKS.glob("*.json")),
        key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(8), name),
    )


def pinned_versions(tool: str) -> list[str]:
    return [name.removeprefix(f"{tool}-") for name in pin_names() if name.startswith(f"{tool}-")]


@cache
def load_pin(name: str) -> Pin:
    path = LOCKS / f"{name}.json"
    lock = json.loads(path.read_bytes())
    packages = tuple(Package(**package) for package in lock["packages"])
    needs = tuple(load_pin(need) for need in lock["needs"])
    hashes = [package.sha256 for package in packages] + [need.digest for need in needs]
    return Pin(
        name=name,
        specs=tuple(lock["specs"]),
        disk_bytes=lock["disk_bytes"],
        packages=packages,
        needs=needs,
        digest=hashlib.sha256(" ".join(hashes).encode()).hexdigest(),
    )


def without_build(label: str) -> str:
    """The label of a toolchain of the user's own ends with its build, in brackets."""
    return label.partition(" (")[0]
