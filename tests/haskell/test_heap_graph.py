import os
import signal
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.haskell.build import build_program
from labkit.haskell.heap_graph.linking import walker_environment, walker_link_flags
from labkit.haskell.heap_graph.snapshot import read_histories, read_snapshot
from labkit.toolchains.ghc import find_ghc

MIB = 2**20
SERIAL, THREADED = (), ("-threaded",)


def heaps(version="9.12.1", way=SERIAL):
    ghc = find_ghc(version)
    flags = ["-O", "-Wall", "-Werror", "-rtsopts", *way, *walker_link_flags(ghc)]
    return build_program(ghc, Path(__file__).parent / "heaps", "Heaps.hs", flags)


def walked(folder, program, *arguments):
    environment = os.environ | walker_environment(folder)
    done = subprocess.run([program, *arguments], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout.splitlines()[-1]) == (0, "", "[]")
    histories = read_histories(folder)
    assert not any(event.kind == "lost" for each in histories for event in each.events)
    return histories


@pytest.mark.parametrize(
    ("version", "way", "flags"),
    [
        ("9.2.8", THREADED, "-N2"),
        ("9.6.7", SERIAL, ""),
        ("9.8.4", THREADED, "-N2"),
        ("9.10.2", SERIAL, ""),
        ("9.12.1", SERIAL, ""),
        ("9.12.1", SERIAL, "-c"),
        ("9.12.1", SERIAL, "-G3"),
        ("9.12.1", THREADED, "-N2"),
    ],
)
def test_the_walker_counts_the_bytes_that_the_runtime_does(tmp_path, version, way, flags):
    (history,) = walked(tmp_path, heaps(version, way), "fills", "+RTS", *flags.split())
    exact = [each for each in history.snapshots if each.moment.runtime_bytes > MIB]
    assert len(exact) >= 4
    for each in exact:
        # The runtime leaves out the pinned block that each capability is filling.
        assert each.moment.live_bytes == pytest.approx(each.moment.runtime_bytes, 0.01, 20_000)
        assert each.root.bytes == each.moment.live_bytes


def test_the_heap_of_the_non_moving_collector_is_walked_too(tmp_path):
    (history,) = walked(tmp_path, heaps(way=THREADED), "fills", "+RTS", "--nonmoving-gc")
    (tmp_path / "copying").mkdir()
    (copying,) = walked(tmp_path / "copying", heaps(way=THREADED), "fills")
    assert 1.4 * history.peak_bytes > copying.peak_bytes > 10 * MIB
    assert [each.text for each in history.events if each.kind == "marker"] == ["two lines"]


@pytest.mark.parametrize("way", [SERIAL, THREADED])
def test_a_forked_child_has_a_history_of_its_own(tmp_path, way):
    child, parent = walked(tmp_path, heaps(way=way), "forks")
    assert child.peak_bytes > 10 * MIB > parent.peak_bytes


@pytest.mark.parametrize("way", [SERIAL, THREADED])
def test_an_idle_server_gives_a_snapshot_when_asked(tmp_path, way, wait_until):
    def asked():
        snapshots = (each for history in read_histories(tmp_path) for each in history.snapshots)
        return [each for each in snapshots if each.moment.is_asked_for]

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | walker_environment(tmp_path)
    with subprocess.Popen([heaps(way=way), "idles"], env=environment, **pipes) as server:
        os.kill(int(server.stdout.readline()), signal.SIGRTMAX)
        (snapshot,) = wait_until(asked)
        assert server.communicate("\n")[0] == "[]\n"
    assert server.returncode == 0
    assert snapshot.moment.live_bytes > 500_000


def test_the_stack_of_a_finished_thread_is_not_read_past_its_end(tmp_path):
    (history,) = walked(tmp_path, heaps(), "ends")
    assert history.snapshots


def test_foreign_memory_is_told_from_the_heap(tmp_path):
    (history,) = walked(tmp_path, heaps(), "mallocs")
    last = history.snapshots[-1].moment
    assert last.foreign_bytes == pytest.approx(100_000_000, rel=0.05)
    assert last.live_bytes <= last.resident_bytes < 50 * MIB


SNAPSHOT = (
    "group\t0\t0\t0\t0\t0\t0\t0\t8\t0\t0\t0\n"
    "group\t1\t0\t0\t4096\t0\t1\t3\t48\t0\t3\t2\n"
    "label\t1\ta\tworker\n"
    "content\t1\t4096\t3\t48\t0\n"
    "moment\t2000\t1000\t10\t0\t4000\t56\t0\t0\t0\t0\t0\n"
)


@given(st.integers(0, len(SNAPSHOT) - 1))
def test_a_snapshot_that_was_cut_short_is_none(length):
    assert read_snapshot(SNAPSHOT[:length]) is None
    whole = read_snapshot(SNAPSHOT)
    assert (whole.root.bytes, whole.root.chain, whole.root.children[0].label) == (
        56,
        3,
        "a\tworker",
    )
