"""`labkit doctor`: the machine, its sources of noise, and the toolchains."""

import shlex
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from labkit.files import folder_size_bytes, programs_folder, projects_folder
from labkit.measure.machine import conditions, current_load, this_machine
from labkit.project.kept_builds import builds_folder
from labkit.toolchains.install import is_installed, unsupported_platform
from labkit.toolchains.pins import load_pin, pin_names, toolchains_folder
from labkit.units import format_bytes

_Row = tuple[str, str, str]


def doctor() -> pd.DataFrame:
    """A row per thing looked at: `section, item, state, advice`. Installs and changes nothing."""
    sections = {
        "machine": _machine(),
        "noise": (
            (found.name, found.state, found.advice) for found in [current_load(), *conditions()]
        ),
        "toolchains": _toolchains(),
    }
    rows = [(section, *row) for section, found in sections.items() for row in found]
    return pd.DataFrame(rows, columns=["section", "item", "state", "advice"])


def _machine() -> Iterator[_Row]:
    machine = this_machine()
    quota = "none" if machine.quota_cores is None else f"{machine.quota_cores:g}"
    limits = f"logical {machine.logical_cores}, affinity {machine.affinity_cores}"
    yield "system", machine.system, ""
    yield "CPU", machine.cpu, ""
    yield "usable cores", f"{machine.usable_cores} ({limits}, cgroup quota {quota})", ""
    yield "memory", format_bytes(machine.memory_bytes), ""


def _toolchains() -> Iterator[_Row]:
    if reason := unsupported_platform():
        yield "platform", reason, "give the path of your own compiler"
    pins = [load_pin(name) for name in pin_names()]
    for pin in pins:
        if is_installed(pin):
            yield _on_disk(pin.name, "installed", pin.prefix)
        elif pin.prefix.exists():
            yield _on_disk(pin.name, "unfinished", pin.prefix)
        else:
            download, disk = format_bytes(pin.download_bytes), format_bytes(pin.disk_bytes)
            sizes = f"{download} to download, {disk} on disk"
            needs = "".join(f", with {need.name}" for need in pin.needs)
            yield pin.name, f"not installed ({sizes}{needs})", ""
    known = {pin.prefix for pin in pins}
    for folder in sorted(toolchains_folder().glob("[!.]*")):
        if folder not in known:
            yield _on_disk(folder.name, "not pinned by this version", folder)
    cached = {
        "compiled programs": programs_folder(),
        "compiled projects": projects_folder(),
        "kept builds": builds_folder(),
    }
    for name, folder in cached.items():
        if folder.exists():
            yield _on_disk(name, "cached", folder)


def _on_disk(name: str, state: str, folder: Path) -> _Row:
    removal = shlex.join(["rm", "-rf", str(folder)])
    return name, f"{state}, {format_bytes(folder_size_bytes(folder))}", f"to remove: {removal}"
