"""Real installs of one small package from a real lock."""

import dataclasses
import os
import platform
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from labkit.errors import InputError, MeasurementError
from labkit.toolchains.install import install, is_installed
from labkit.toolchains.pins import LOCKS, load_pin, pin_names


def small_pin():
    pin = load_pin("ghc-9.12.1")
    gmp = tuple(package for package in pin.packages if package.name == "gmp")
    return dataclasses.replace(pin, name="gmp", packages=gmp, needs=(), disk_bytes=2**22)


def in_another_process(finish="None", **options):
    script = (
        f"import os, runpy, time; test = runpy.run_path({__file__!r});"
        f"test['install'](test['small_pin'](), {finish})"
    )
    return subprocess.Popen(
        [sys.executable, "-c", script], stderr=subprocess.PIPE, text=True, **options
    )


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LABKIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("name", pin_names())
def test_locks_hold_exact_builds_and_no_host(name):
    assert "://" not in (LOCKS / f"{name}.json").read_text()
    for package in load_pin(name).packages:
        assert re.fullmatch("[0-9a-f]{64}", package.sha256)
        assert package.file.startswith(f"{package.name}-{package.version}-{package.build}.")


def test_the_size_comes_first_then_progress_and_only_once(capsys):
    prefix = install(small_pin())
    assert re.search(r"(?s)^Installing gmp: \d+ KiB to download.*100%", capsys.readouterr().err)
    assert (prefix / "lib/libgmp.so.10").exists()
    install(small_pin())
    assert capsys.readouterr().err == ""


def test_an_install_that_was_killed_is_done_again():
    in_another_process(
        "lambda pin: (open(pin.prefix / 'half', 'w'), os.kill(os.getpid(), 9))"
    ).communicate()
    assert (small_pin().prefix / "half").exists()
    assert not is_installed(small_pin())
    assert not (install(small_pin()) / "half").exists()
    assert is_installed(small_pin())


def test_two_processes_at_once_install_once():
    processes = [in_another_process("lambda pin: time.sleep(2)") for _ in range(2)]
    said = "".join(process.communicate()[1] for process in processes)
    assert [process.returncode for process in processes] == [0, 0]
    assert said.count("Installing gmp") == 1
    assert is_installed(small_pin())


def test_a_moved_cache_is_not_taken_for_installed(cache, tmp_path, monkeypatch):
    install(small_pin())
    monkeypatch.setenv("LABKIT_CACHE", str(cache.rename(tmp_path / "moved")))
    assert small_pin().prefix.exists()
    assert not is_installed(small_pin())


def test_a_wrong_hash_is_refused():
    tampered = dataclasses.replace(small_pin().packages[0], sha256="0" * 64)
    with pytest.raises(MeasurementError, match="Could not install gmp"):
        install(dataclasses.replace(small_pin(), packages=(tampered,)))
    assert not small_pin().prefix.exists()


def test_no_network_gets_one_line(cli, cache):
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed_port.getsockname()[1]}"
        offline = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        result = cli("run", "parallel_gc", env=offline | {"HTTPS_PROXY": proxy})
    assert result.returncode == 1
    assert re.match(r"labkit: Could not install .*network", result.stderr.splitlines()[-1])
    assert not list(cache.glob("toolchains/[!.]*"))


def test_too_little_space_is_found_before_the_download(cache, capsys):
    too_large = dataclasses.replace(
        small_pin(), disk_bytes=2 * shutil.disk_usage(cache.parent).total
    )
    with pytest.raises(MeasurementError, match="Free some space or set LABKIT_CACHE"):
        install(too_large)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("function", "value", "message"),
    [
        ("system", "Darwin", "not Darwin"),
        ("machine", "aarch64", "not Linux aarch64"),
        ("libc_ver", ("glibc", "2.31"), "not glibc 2.31"),
        ("libc_ver", ("", ""), "not another C library"),
    ],
)
def test_a_platform_with_no_build_is_named(monkeypatch, function, value, message):
    monkeypatch.setattr(platform, function, lambda: value)
    with pytest.raises(InputError, match=message):
        install(small_pin())


def test_a_cache_path_with_a_space_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("LABKIT_CACHE", str(tmp_path / "a b"))
    with pytest.raises(InputError, match="Set LABKIT_CACHE"):
        install(small_pin())
    assert not Path(tmp_path / "a b").exists()
