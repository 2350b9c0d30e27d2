"""Debian's GHC and some of its libraries, unpacked into labkit's cache with no need of root."""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from labkit.files import exclusively, write_atomically
from labkit.toolchains.pins import toolchains_folder

HASKELL_PACKAGES = ["ghc", "libghc-dlist-dev", "libghc-split-dev"]
# GHC links every program to these. Each link file points to a library in its own folder.
C_PACKAGES = ["libffi-dev", "libffi8", "libgmp-dev", "libgmp10", "libnuma-dev", "libnuma1"]

GHC_FOLDERS = re.compile(r"/usr/lib/(?:ghc|haskell-packages)\b")


@pytest.fixture
def debian_ghc(monkeypatch):
    """The path of the compiler, which is not put on the PATH."""
    lacking = [name for name in ("apt-get", "dpkg", "gcc") if not shutil.which(name)]
    assert not lacking, f"Debian's GHC needs a Debian system with {' and '.join(lacking)}"
    root = unpacked_once()
    (libgmp,) = root.glob("usr/lib/*/libgmp.so")
    for variable in ("LIBRARY_PATH", "LD_LIBRARY_PATH"):
        monkeypatch.setenv(variable, str(libgmp.parent), prepend=os.pathsep)
    return root / "usr/bin/ghc"


def unpacked_once():
    system = platform.freedesktop_os_release()
    recipe = [system["ID"], system.get("VERSION_CODENAME"), HASKELL_PACKAGES, C_PACKAGES]
    root = toolchains_folder() / f"debian-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:8]}"
    # The marker is written last and holds the path, because a moved folder does not work.
    marker = root / ".unpacked"
    root.parent.mkdir(parents=True, exist_ok=True)
    with exclusively(root.with_name(f".{root.name}.lock"), "another test to unpack Debian's GHC"):
        if not marker.exists() or marker.read_bytes() != bytes(root):
            shutil.rmtree(root, ignore_errors=True)
            with tempfile.TemporaryDirectory() as scratch:
                for package in download(Path(scratch)):
                    subprocess.run(["dpkg", "-x", package, root], check=True)
            relocate(root)
            write_atomically(marker, bytes(root))
    return root


def download(folder):
    """With lists of its own, since the system's may be absent or stale, and are root's."""
    (folder / "lists/partial").mkdir(parents=True)
    apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={folder}/lists"]
    apt += ["-o", f"Dir::Cache={folder}"]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "download", *HASKELL_PACKAGES, *C_PACKAGES], cwd=folder, check=True)
    return list(folder.glob("*.deb"))


def relocate(root):
    """The wrappers and the package database name the places where dpkg would have installed."""
    database = root / "var/lib/ghc/package.conf.d"
    for path in [*(root / "usr/bin").iterdir(), *database.glob("*.conf")]:
        if not path.is_symlink():
            moved = GHC_FOLDERS.sub(lambda found: f"{root}{found[0]}", path.read_text("utf-8"))
            path.write_text(moved, "utf-8")
    (link,) = (path for path in root.glob("usr/lib/ghc/**/*") if path.name == database.name)
    link.unlink()
    link.symlink_to(database)
    libraries = os.pathsep.join(str(path.parent) for path in root.glob("usr/lib/*/libgmp.so"))
    environment = os.environ | {"LD_LIBRARY_PATH": libraries}
    subprocess.run([root / "usr/bin/ghc-pkg", "recache", "--global"], env=environment, check=True)
