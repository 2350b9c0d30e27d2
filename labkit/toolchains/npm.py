"""A package from npm, pinned by version and hash. None of its code is run to install it."""

import hashlib
import os
import sys
from dataclasses import dataclass
from http.client import HTTPException
from urllib.request import urlopen

from labkit.errors import MeasurementError
from labkit.files import cache_folder, file_sha256, write_atomically

_PUBLIC_REGISTRY = "https://registry.npmjs.org"
_TIME_LIMIT_S = 60


@dataclass(frozen=True)
class NpmPackage:
    name: str
    version: str
    sha256: str


def npm_tarball(package: NpmPackage) -> bytes:
    """Downloaded on first use, from the registry that npm's own variable names, if it is set."""
    file = f"{package.name}-{package.version}.tgz"
    kept = cache_folder() / "packages" / file
    if kept.exists() and file_sha256(kept) == package.sha256:
        return kept.read_bytes()
    print(f"Downloading {file} from npm", file=sys.stderr)
    registry = os.environ.get("NPM_CONFIG_REGISTRY", _PUBLIC_REGISTRY).rstrip("/")
    try:
        with urlopen(f"{registry}/{package.name}/-/{file}", timeout=_TIME_LIMIT_S) as response:
            content: bytes = response.read()
    except (OSError, HTTPException, ValueError) as error:
        raise MeasurementError(
            f"Could not download {file} from npm ({error}). Check the network and any proxy."
        ) from None
    if hashlib.sha256(content).hexdigest() != package.sha256:
        raise MeasurementError(f"{file} from npm does not have its pinned hash. Check any proxy.")
    kept.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(kept, content)
    return content
