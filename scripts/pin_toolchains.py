"""Solve toolchains afresh and rewrite their locks: `python scripts/pin_toolchains.py NAME...`.

Each is installed once into a temporary folder, to measure its size on disk.
"""

import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from rattler import GenericVirtualPackage, PackageName, Version, solve
from rattler.package import BuildString

from labkit.files import folder_size_bytes
from labkit.toolchains.conda import CHANNEL, install_packages
from labkit.toolchains.native import GCC, MOLD, VALGRIND
from labkit.toolchains.pins import LOCKS, Package

SYSROOT = "sysroot_linux-64 ==2.34 h087de78_3"
HOST = {"__unix": "0", "__linux": "5.14", "__glibc": "2.34"}

BOOTSTRAP_BUILDS = {
    "9.2.8": "hbcf9cb5_0",
    "9.6.7": "h68ab1c8_5",
    "9.8.4": "h68ab1c8_3",
    "9.10.1": "pl5321hc1377c9_4",
    "9.10.2": "h68ab1c8_3",
    "9.12.1": "pl5321hc1377c9_4",
}
RUST_VERSIONS = ("1.38.0", "1.41.0", "1.96.0")
SPECS_AND_NEEDS: dict[str, tuple[list[str], list[str]]] = {
    # A sysroot in the prefix of ghc-bootstrap makes GHC crash, so its C compiler is its own pin.
    GCC: (["gcc_impl_linux-64 ==13.4.0 h649a46b_20", SYSROOT], []),
    VALGRIND: (["valgrind ==3.27.1"], []),
    MOLD: (["mold ==2.40.4"], []),
    "nodejs-24.16.0": (["nodejs ==24.16.0"], []),
    "nodejs-12.4.0": (["nodejs ==12.4.0"], []),
    "bun-1.3.11": (["bun ==1.3.11"], []),
    "cabal-3.14.2.0": (["cabal ==3.14.2.0"], []),
    "stack-3.7.1": (["stack ==3.7.1"], []),
    "pandoc-3.12.1": (["pandoc ==3.12.1"], []),
    "git-lfs-3.7.1": (["git-lfs ==3.7.1"], []),
    "firefox-140.9.0": (["firefox ==140.9.0esr", "gtk3", "alsa-lib", "dbus"], []),
    **{f"rust-{version}": ([f"rust =={version}"], []) for version in RUST_VERSIONS},
    "ghc-8.10.7": (["ghc ==8.10.7 h4a049f1_0", SYSROOT], []),
    **{
        f"ghc-{version}": ([f"ghc-bootstrap =={version} {build}", "ncurses"], [GCC])
        for version, build in BOOTSTRAP_BUILDS.items()
    },
}
# Of these, only the packages with such files, or with libraries that those load, are kept.
USED_FILES = {
    "valgrind": ["bin/valgrind"],
    "mold": ["bin/mold"],
    "nodejs": ["bin/node"],
    "bun": ["bin/bun"],
    "cabal": ["bin/cabal"],
    "stack": ["bin/stack"],
    "git-lfs": ["bin/git-lfs"],
    "firefox": [
        "bin/FirefoxApp/firefox*",
        "bin/FirefoxApp/libxul.so",
        "bin/FirefoxApp/libmozgtk.so",
    ],
    "rust": ["bin/rustc", "lib/rustlib/*/lib/libstd-*.rlib"],
}


def solve_packages(specs: list[str]) -> list[Package]:
    host = [
        GenericVirtualPackage(PackageName(name), Version(version), BuildString("0"))
        for name, version in HOST.items()
    ]
    records = asyncio.run(
        solve([CHANNEL], specs, platforms=["linux-64", "noarch"], virtual_packages=host)
    )
    return [
        Package(
            name=record.name.normalized,
            version=str(record.version),
            build=str(record.build),
            build_number=record.build_number,
            subdir=record.subdir,
            file=record.file_name,
            sha256=(record.sha256 or b"").hex(),
            size=record.size or 0,
            depends=record.depends,
        )
        for record in sorted(records, key=lambda record: record.name.normalized)
    ]


def drop_unused(packages: list[Package], prefix: Path, patterns: list[str]) -> list[Package]:
    """Delete the unused packages' files from `prefix`, and return the other packages."""
    files = [path for pattern in patterns for path in prefix.glob(pattern)]
    folders = {str(path.parent) for path in files} | {str(prefix / "lib")}
    environment = {"LD_LIBRARY_PATH": ":".join(sorted(folders))}
    listing = subprocess.run(
        ["/usr/bin/ldd", *files], env=environment, capture_output=True, text=True
    )
    files += map(Path, re.findall(r"=> (/\S+)", listing.stdout))
    used = {os.path.normpath(path) for file in files for path in (file, file.resolve())}
    outside = sorted({Path(path).name for path in used if not path.startswith(str(prefix))})
    print("Taken from the system:", *outside)
    names = set()
    for record in (json.loads(path.read_bytes()) for path in prefix.glob("conda-meta/*.json")):
        installed = {str(prefix / file) for file in record["files"]}
        if used & installed:
            names.add(record["name"])
        else:
            for file in installed:
                Path(file).unlink(missing_ok=True)
    return [package for package in packages if package.name in names]


def write_lock(name: str) -> None:
    specs, needs = SPECS_AND_NEEDS[name]
    packages = solve_packages(specs)
    with tempfile.TemporaryDirectory() as folder:
        prefix = Path(folder)
        install_packages(name, packages, prefix)
        if patterns := USED_FILES.get(name.partition("-")[0]):
            packages = drop_unused(packages, prefix, patterns)
        disk_bytes = folder_size_bytes(prefix)
    head = json.dumps({"specs": specs, "needs": needs, "disk_bytes": disk_bytes})[:-1]
    rows = ",\n".join(json.dumps(asdict(package)) for package in packages)
    (LOCKS / f"{name}.json").write_text(f'{head}, "packages": [\n{rows}\n]}}\n')


if __name__ == "__main__":
    if not sys.argv[1:] or not set(sys.argv[1:]) <= SPECS_AND_NEEDS.keys():
        sys.exit(f"Name the toolchains to pin: {' '.join(SPECS_AND_NEEDS)}")
    for chosen in sys.argv[1:]:
        write_lock(chosen)
