"""Scripts need only the protocol, so an editor that counts nothing can play them too."""

import time

import pytest

from labkit.lsp.playing import PlayedStep, Script, play, played_values
from labkit.lsp.protocol import Location


class Recorder:
    def __init__(self):
        self.calls = []

    def __getattr__(self, name):
        return lambda *arguments: self.calls.append((name, *arguments))


def test_a_step_edits_then_asks_then_waits_and_a_missing_count_is_left_out():
    editor = Recorder()
    played = play(editor, Script("hover", ("A",), ({"A.hs": b"1"},)), time.perf_counter())
    assert editor.calls == [
        ("change", "A.hs", b"1"),
        ("first_reference", "A"),
        ("hover", Location("A", 1, 1)),
        ("wait_until_idle",),
        ("rebuild_count",),
    ]
    assert "GHC rebuilds" not in played_values(played)


def test_the_first_step_is_the_load_and_no_edit():
    steps = [(10, 5, 100), (2, 1, 103), (4, 1, 108)]
    values = played_values([PlayedStep(w, a, ["x", "y"], count) for w, a, count in steps])
    assert values == pytest.approx(
        {
            "time waiting for responses": 16,
            "time after responding": 7,
            "total time": 23,
            "initial load time": 15,
            "average time per response": 1.5,
            "time per edit": 4,
            "GHC rebuilds": 108,
            "rebuilds per edit": 4,
        }
    )
