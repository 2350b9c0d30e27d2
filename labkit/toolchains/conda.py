"""Download a pin's packages from conda-forge and link them into a prefix."""

import asyncio
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NoReturn

from rattler import Channel, InstallerReporter, PackageRecord, RepoDataRecord, install
from rattler.exceptions import InstallerError
from rattler.package import BuildString
from tqdm import tqdm

from labkit.errors import MeasurementError
from labkit.progress import progress
from labkit.toolchains.pins import Package

CHANNEL = "conda-forge"


class _Progress(InstallerReporter):
    def __init__(self, bar: "tqdm[NoReturn]") -> None:
        self._bar = bar
        self._received: dict[int, int] = {}

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        return operation

    def on_download_start(self, cache_entry: int) -> int:
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self._bar.update(progress - self._received.get(download_idx, 0))
        self._received[download_idx] = progress


def _record(package: Package) -> RepoDataRecord:
    base = Channel(CHANNEL).base_url
    metadata = PackageRecord(
        package.name,
        package.version,
        BuildString(package.build),
        package.build_number,
        package.subdir,
        depends=package.depends,
        sha256=bytes.fromhex(package.sha256),
        size=package.size,
    )
    return RepoDataRecord(metadata, package.file, f"{base}{package.subdir}/{package.file}", base)


def install_packages(name: str, packages: Sequence[Package], prefix: Path) -> None:
    """Fill an empty `prefix`. A package whose sha256 differs from the lock's is refused."""
    # The unpacked packages are hard-linked into the prefix and then dropped, so that removing the
    # prefix frees all of a toolchain's space. They are beside it, since after one download has
    # failed the others still write for a moment, and would bring a removed prefix back.
    unpacked = prefix.with_name(f".{prefix.name}.packages")
    shutil.rmtree(unpacked, ignore_errors=True)
    total = sum(package.size for package in packages)
    loop = asyncio.new_event_loop()
    with (
        progress(name, total, unit="B", unit_scale=True, unit_divisor=1024) as bar,
        ThreadPoolExecutor(1) as pool,  # a notebook's own thread already runs an event loop
    ):
        job = loop.create_task(
            install(
                [_record(package) for package in packages],
                prefix,
                cache_dir=unpacked,
                execute_link_scripts=True,
                show_progress=False,
                reporter=_Progress(bar),  # type: ignore[abstract]  # the other events need no handler
            )
        )
        try:
            pool.submit(loop.run_until_complete, job).result()
        except InstallerError as error:
            bar.leave = False
            cause = str(error).strip().splitlines()[0]
            raise MeasurementError(
                f"Could not install {name} from {CHANNEL} ({cause}). "
                "Check the network, any proxy setting and the free space, then try again."
            ) from error
        finally:
            loop.call_soon_threadsafe(job.cancel)
            shutil.rmtree(unpacked, ignore_errors=True)
    loop.close()
