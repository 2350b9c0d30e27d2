"""The machine that measures: what it is, and what on it makes timings noisy."""

import math
import os
import platform
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from labkit.units import format_bytes

_CPU = Path("/sys/devices/system/cpu")
_SAMPLE_S = 0.25
# Idle desktops stay well under a fifth of a core.
BUSY_CORES = 0.2


@dataclass(frozen=True)
class Machine:
    """Part of a run's identity. Holds no host name or user name."""

    system: str
    cpu: str
    logical_cores: int
    affinity_cores: int
    quota_cores: float | None
    usable_cores: int
    memory_bytes: int

    def __str__(self) -> str:
        quota = "no quota" if self.quota_cores is None else f"quota {self.quota_cores:g}"
        return (
            f"{self.cpu}; usable cores: {self.usable_cores} ({self.logical_cores} logical, "
            f"{self.affinity_cores} by affinity, {quota}); "
            f"{format_bytes(self.memory_bytes)}; {self.system}"
        )


@dataclass(frozen=True)
class Condition:
    """A possible source of noise. `advice` is empty where it is no cause for concern."""

    name: str
    state: str
    advice: str = ""


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def cpu_quota_cores(
    membership: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")
) -> float | None:
    """The tightest CPU quota on this process's cgroup or one above it, in cgroup v1 or v2."""
    quotas = []
    for line in _read(membership).splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        path = Path(group.lstrip("/"))
        for folder in (root / controllers / level for level in (path, *path.parents)):
            v1 = [_read(folder / f"cpu.cfs_{name}_us") for name in ("quota", "period")]
            quota, period = _read(folder / "cpu.max").split() or v1
            if quota.isdigit():
                quotas.append(int(quota) / int(period))
    return min(quotas, default=None)


def this_machine() -> Machine:
    logical = os.cpu_count() or 1
    affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else logical
    quota = cpu_quota_cores()
    model = re.search(r"^model name\s*: (.+)", _read(Path("/proc/cpuinfo")), re.M)
    return Machine(
        system=f"{platform.system()} {platform.release()} {platform.machine()}",
        cpu=model[1] if model else platform.processor() or platform.machine(),
        logical_cores=logical,
        affinity_cores=affinity,
        quota_cores=quota,
        usable_cores=affinity if quota is None else max(1, min(affinity, int(quota))),
        # Rounded, because the kernel's own share moves a little from boot to boot.
        memory_bytes=round(psutil.virtual_memory().total / 2**29) * 2**29,
    )


def busy_cpu_s() -> float:
    """CPU time that anything has used so far on the cores open to us, or that a host has stolen."""
    cores = psutil.cpu_times(percpu=True)
    ours = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(len(cores))
    kinds = ("user", "nice", "system", "steal")
    used = (times for core, times in enumerate(cores) if core in ours)
    return math.fsum(getattr(times, kind, 0.0) for times in used for kind in kinds)


def current_load() -> Condition:
    """Takes a quarter of a second, to see what else is running. A run sees that in its trials."""
    busy = psutil.cpu_percent(_SAMPLE_S) / 100 * this_machine().logical_cores
    advice = "stop other work before measuring"
    return _condition("load", f"{busy:.1f} cores busy", busy > BUSY_CORES, advice)


def conditions() -> list[Condition]:
    machine = this_machine()
    memory, swap = psutil.virtual_memory(), psutil.swap_memory()
    found = [
        Condition("load average", ", ".join(f"{each:.2f}" for each in psutil.getloadavg())),
        _condition(
            "memory",
            f"{format_bytes(memory.available)} available, {format_bytes(swap.used)} swapped",
            memory.available < 2**31,
            "free some memory, or large heaps will be paged",
        ),
    ]
    if machine.quota_cores is not None:
        found.append(
            _condition(
                "CPU quota",
                f"{machine.quota_cores:g} cores",
                machine.quota_cores < machine.affinity_cores,
                f"GHC's -N does not see the quota; give -N{machine.usable_cores}",
            )
        )
    if governor := _read(_CPU / "cpu0/cpufreq/scaling_governor"):
        advice = "the performance governor keeps the clock steady"
        found.append(_condition("frequency governor", governor, governor != "performance", advice))
    no_turbo, boost = _read(_CPU / "intel_pstate/no_turbo"), _read(_CPU / "cpufreq/boost")
    if no_turbo or boost:
        is_on = no_turbo == "0" or boost == "1"
        found.append(_switch("turbo boost", is_on, "speed varies with heat and with busy cores"))
    if smt := _read(_CPU / "smt/active"):
        found.append(_switch("hyper-threading", smt == "1", "two threads may share one core"))
    if cpuinfo := _read(Path("/proc/cpuinfo")):
        advice = "other guests can take cycles and cache; prefer more rounds"
        found.append(_switch("virtual machine", " hypervisor" in cpuinfo, advice))
    with suppress(OSError):  # a chroot or a sandbox may have no /sys
        if battery := getattr(psutil, "sensors_battery", lambda: None)():
            found.append(_switch("on battery", battery.power_plugged is False, "plug in the mains"))
    return found


def _condition(name: str, state: str, is_noisy: bool, advice: str) -> Condition:
    return Condition(name, state, advice if is_noisy else "")


def _switch(name: str, is_on: bool, advice: str) -> Condition:
    return _condition(name, "yes" if is_on else "no", is_on, advice)
