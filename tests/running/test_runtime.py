"""Asking real programs for their runtime."""

import os

import pytest

from labkit.measure.process import Launcher
from labkit.running.runtime import Runtime, ask_runtime


def ask(words, *flags):
    with Launcher() as launcher:
        return ask_runtime(launcher, words, flags, env=os.environ)


def test_a_runtime_describes_itself_and_leaves_no_file(probe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reply = ask([probe("-threaded", "-rtsopts")], "-Sgc.log")
    assert reply.took_flags
    assert reply.runtime == Runtime("9.12.1", "rts_thr", [])
    assert reply.runtime.is_threaded
    assert not reply.runtime.is_profiled
    assert not list(tmp_path.iterdir())


def test_a_flag_that_would_stop_the_program_is_not_taken(probe):
    assert not ask([probe("-threaded", "-rtsopts")], "-p").took_flags


def test_another_program_has_no_runtime():
    reply = ask(["sh", "-c", "echo no >&2; exit 3"])
    assert (reply.runtime, reply.stderr, reply.failure) == (None, "no\n", "exit status 3")


@pytest.mark.parametrize(
    ("version", "way", "has"),
    [("9.2.8", "rts_v", False), ("9.2.8", "rts_thr_l", True), ("9.10.1", "rts_v", True)],
)
def test_an_eventlog_has_to_be_linked_in_before_9_4(version, way, has):
    assert Runtime(version, way, None).has_eventlog == has
