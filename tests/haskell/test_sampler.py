import ctypes
import functools
import os
import re
import resource
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from labkit.haskell.build import build_program
from labkit.haskell.sampler.frames import COLLECTOR, WAITING, Role, charged_frame
from labkit.haskell.sampler.linking import (
    preloading,
    sampler_environment,
    sampler_flags,
    sampler_link_flags,
)
from labkit.haskell.sampler.log import Kind, read_logs
from labkit.haskell.sampler.naming import Namer
from labkit.haskell.sampler.own_code import OwnCode
from labkit.toolchains.ghc import find_ghc

SOURCES = Path(__file__).with_name("awkward")
MODES = ("threads", "deep", "exceptions", "stm", "foreign", "hoards", "forks")
COLLECTORS = {
    "copying": "-N2 -qg",
    "parallel": "-N2 -qg0 -qb0 -A16m -n1m",
    "compacting": "-N2 -c -kc4k -kb256",
    "non-moving": "-N2 --nonmoving-gc",
}
TGKILL, NONE_PENDING = 234, f"SigPnd:\t{0:016}"


@functools.cache
def awkward(version="9.12.1", way="-threaded", *, is_linked=True):
    ghc = find_ghc(version)
    flags = ["foreign.c", "-optc-O2", "-O", "-Wall", "-rtsopts", *way.split(), *sampler_flags(ghc)]
    flags += sampler_link_flags(ghc) if is_linked else []
    return build_program(ghc, SOURCES, "Awkward.hs", flags)


@functools.cache
def plain_output(modes):
    argv = [awkward(is_linked=False), *modes]
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout


@functools.cache
def namer():
    def find(path):
        return ("Awkward.hs", SOURCES / "Awkward.hs") if path.endswith("Awkward.hs") else None

    return Namer(OwnCode(find))


def sampled(folder, *argv, **options):
    environment = os.environ | sampler_environment(folder)
    options |= {"cwd": folder, "capture_output": True, "text": True, "timeout": 120}
    return subprocess.run(argv, env=environment, **options), namer().spending(read_logs(folder))


def threads_with_no_signal_pending(pid):
    """Signals to a thread that blocks them would fill a queue that all processes share."""
    statuses = Path(f"/proc/{pid}/task").glob("*/status")
    return [int(each.parent.name) for each in statuses if NONE_PENDING in each.read_text()]


def under_a_storm(folder, argv):
    """Every thread gets the sampler's signal thousands of times a second, whatever it is doing."""
    send, environment = ctypes.CDLL(None).syscall, os.environ | sampler_environment(folder)
    output, deadline = folder / "output", time.monotonic() + 120
    with output.open("w") as file:
        process = subprocess.Popen(argv, env=environment, stdout=file, stderr=file, process_group=0)
    while process.poll() is None:
        if time.monotonic() > deadline:
            os.killpg(process.pid, signal.SIGKILL)
        threads = []
        with suppress(OSError):
            if output.stat().st_size:  # by then it has its handler
                threads = threads_with_no_signal_pending(process.pid)
        for _ in range(20):
            time.sleep(0.0001)
            for thread in threads:
                send(TGKILL, process.pid, thread, signal.SIGRTMAX - 1)
    return process.returncode, output.read_text()


def shares(amounts, key):
    sums = Counter()
    for stack, amount in amounts.items():
        sums[key(stack)] += amount / sum(amounts.values())
    return sums


def check_a_storm(folder, start, modes=MODES, *, has_stacks=True):
    assert under_a_storm(folder, [*start, *modes]) == (0, plain_output(modes))
    (log,) = read_logs(folder)
    assert log.counts.total() > 500
    if has_stacks:
        spending = namer().spending([log])
        assert spending.with_stack > 0.9 * spending.in_haskell
        assert {"Main.digits", "Main.descend"} <= {f.name for stack in spending.time for f in stack}


@pytest.mark.parametrize("version", ["9.2.8", "9.6.7", "9.8.4", "9.10.2", "9.12.1"])
@pytest.mark.parametrize("collector", COLLECTORS)
def test_a_program_under_a_storm_of_samples_does_the_same(tmp_path, version, collector):
    # Under that collector a forked child can hang as it exits, with or without the sampler.
    modes = MODES[:-1] if collector == "non-moving" else MODES
    start = [awkward(version), "+RTS", *COLLECTORS[collector].split(), "-RTS"]
    check_a_storm(tmp_path, start, modes)


@pytest.mark.parametrize(
    ("version", "way"), [("9.12.1", ""), ("8.10.7", "-threaded"), ("9.2.8", "-dynamic")]
)
def test_so_does_one_with_another_runtime(tmp_path, version, way):
    check_a_storm(tmp_path, [awkward(version, way)])


def test_so_does_a_profiled_one_whose_stacks_are_laid_out_otherwise(tmp_path):
    # That runtime complains of its event log at each fork, with or without the sampler.
    check_a_storm(tmp_path, [awkward("9.2.8", "-prof")], MODES[:-1], has_stacks=False)


def test_so_does_one_into_which_the_sampler_is_preloaded(tmp_path):
    check_a_storm(tmp_path, [*preloading(tmp_path), awkward(is_linked=False)])


def test_the_runtimes_own_checks_of_its_heap_pass(tmp_path):
    done, spending = sampled(tmp_path, awkward(way="-debug"), "threads", "stm", "+RTS", "-DS")
    assert done.returncode == 0, done.stderr
    assert spending.allocation_samples > 10


@pytest.mark.parametrize("way", ["", "-threaded"])
def test_a_foreign_call_has_its_callers_stack(tmp_path, way):
    _, spending = sampled(tmp_path, awkward(way=way), "calls", "+RTS", *(["-N2"] if way else []))
    spinning = {stack: time for stack, time in spending.time.items() if stack[-1].name == "spin"}
    assert {stack[-1].role for stack in spinning} == {Role.FOREIGN}
    callers = shares(spinning, lambda stack: charged_frame(stack).name)
    assert min(callers["Main.inSafeCall"], callers["Main.inUnsafeCall"]) > 0.2
    assert callers["Main.inSafeCall"] + callers["Main.inUnsafeCall"] > 0.9


def test_the_collectors_time_goes_to_what_it_copies(tmp_path):
    _, spending = sampled(tmp_path, awkward(), "hoards", "hoards", "+RTS", "-G1", "-F1.1")
    collecting = {stack: time for stack, time in spending.time.items() if stack[0] == COLLECTOR}
    copied = shares(collecting, lambda stack: stack[1].name)
    kinds = ("list cells", "Just constructors", "I# constructors", "evaluated thunks")
    assert sum(copied[f"copying {kind}"] for kind in kinds) > 0.5


def test_allocation_adds_up_and_is_the_same_with_the_sampler(tmp_path):
    argv = [awkward(), "digits", "buffers", "+RTS", "-t"]
    done, spending = sampled(tmp_path, *argv)
    plain = subprocess.run(argv, capture_output=True, text=True)
    stated, unsampled = (int(re.search(r"(\d+) bytes", each.stderr)[1]) for each in (done, plain))
    assert stated == pytest.approx(unsampled, rel=1e-4)
    assert sum(spending.allocated_bytes.values()) == pytest.approx(stated, rel=0.03)
    by_function = shares(spending.allocated_bytes, lambda stack: charged_frame(stack).name)
    assert by_function["Main.buffers"] == pytest.approx(20000 * 100000 / stated, abs=0.03)


def test_allocation_is_split_rightly_within_a_loop_that_repeats_to_the_byte(tmp_path):
    _, spending = sampled(tmp_path, awkward(), "tuples", "+RTS", "-A1m")
    by_function = shares(spending.allocated_bytes, lambda stack: charged_frame(stack).name)
    assert by_function["Main.narrow"] == pytest.approx(0.25, abs=0.05)
    assert by_function["Main.wide"] == pytest.approx(0.75, abs=0.05)


def test_a_sleep_is_waiting_and_is_not_cut_short(tmp_path):
    done, spending = sampled(tmp_path, awkward(), "sleeps", "+RTS", "-V0")
    assert done.stdout.split() == ["0"] * 5
    assert shares(spending.time, lambda stack: stack[0]).most_common(1)[0][0] == WAITING


@pytest.mark.parametrize(("mode", "death"), [("killed", -9), ("crashes", -11)])
def test_samples_outlive_the_program(tmp_path, mode, death):
    done, spending = sampled(tmp_path, awkward(), "digits", mode)
    assert done.returncode == death
    assert shares(spending.time, lambda stack: charged_frame(stack).name)["Main.digits"] > 0.3


@pytest.mark.parametrize("is_linked", [True, False])
def test_neither_children_nor_a_program_that_it_becomes_are_sampled(tmp_path, is_linked):
    start = [awkward()] if is_linked else [*preloading(tmp_path), awkward(is_linked=False)]
    done, spending = sampled(tmp_path, *start, "environment", "forks", "becomes")
    assert (done.returncode, done.stdout.split()[0]) == (0, "[Nothing,Nothing]")
    assert len(read_logs(tmp_path)) == 1
    assert "Main.digits" not in {f.name for stack in spending.allocated_bytes for f in stack}


def test_a_file_that_takes_the_logs_descriptor_is_not_written_to(tmp_path):
    done, _ = sampled(tmp_path, awkward(), "descriptors")
    assert done.returncode == 0
    assert (tmp_path / "taken").read_bytes() == b""


def test_a_limit_on_the_size_of_files_does_not_kill_the_program(tmp_path):
    limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (1000, 1000))
    assert sampled(tmp_path, awkward(), "threads", preexec_fn=limit)[0].returncode == 0


def test_a_log_that_is_cut_short_gives_its_whole_records(tmp_path):
    sampled(tmp_path, awkward(), "threads")
    (file,), (whole,) = tmp_path.glob("*.samples"), read_logs(tmp_path)
    file.write_bytes(file.read_bytes()[:-1])
    assert read_logs(tmp_path)[0].counts.total() == whole.counts.total() - 1
    assert Kind.ALLOCATION in {sample.kind for sample in whole.counts}
