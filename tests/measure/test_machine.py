import getpass
import os
import socket
import subprocess
import sys

import pytest

from labkit.measure import machine


@pytest.mark.parametrize(
    ("membership", "files", "quota"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "150000 100000"}, 1.5),
        ("0::/a/b", {"a/b/cpu.max": "50000 100000", "a/cpu.max": "400000 100000"}, 0.5),
        ("0::/", {"cpu.max": "max 100000"}, None),
        (
            "4:memory:/x\n2:cpu,cpuacct:/docker/abc",  # a container sees its own group at the root
            {"cpu,cpuacct/cpu.cfs_quota_us": "200000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            2,
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
        ("", {}, None),
    ],
)
def test_the_tightest_cgroup_quota_counts(tmp_path, membership, files, quota):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert machine.cpu_quota_cores(tmp_path / "membership", tmp_path) == quota


@pytest.mark.parametrize(("quota", "usable"), [(0.5, 1), (2.9, 2), (64, 8), (None, 8)])
def test_usable_cores_stay_within_quota_and_affinity(monkeypatch, quota, usable):
    monkeypatch.setattr(machine, "cpu_quota_cores", lambda: quota)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))
    assert machine.this_machine().usable_cores == usable


def test_real_affinity_is_seen():
    script = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
        "from labkit.measure.machine import this_machine; print(this_machine().usable_cores)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n"


def test_no_field_is_the_user_or_the_host():
    words = str(machine.this_machine()).replace(";", " ").split()
    assert not {getpass.getuser(), socket.gethostname()} & set(words)


def test_a_machine_that_hides_its_power_supply_can_still_measure(monkeypatch):
    monkeypatch.setattr("psutil._pslinux.POWER_SUPPLY_PATH", "/no/such/folder")
    names = [condition.name for condition in machine.conditions()]
    assert "memory" in names
    assert "on battery" not in names
