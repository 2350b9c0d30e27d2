"""Flags that make a server's figures better, and the server no better."""

import pytest

from labkit.commands.tune.false_gains import false_gain
from labkit.commands.tune.settings import TuneSettings

DEFAULT = {
    "total elapsed": 2.0,
    "major GC elapsed": 0.3,
    "minor collections": 90,
    "major collections": 3,
    "longest pause": 0.1,
}


@pytest.mark.parametrize(
    ("goal", "changes", "why"),
    [
        ("pause", {"major collections": 0, "longest pause": 0.01}, "puts the major"),
        ("pause", {"major collections": 1, "longest pause": 0.01}, ""),
        ("throughput", {"major collections": 0, "total elapsed": 1.8}, "puts the major"),
        ("throughput", {"major collections": 0, "total elapsed": 1.2}, ""),
        ("p99", {"minor collections": 900}, "hides the long pauses"),
        ("p99", {"minor collections": 900, "longest pause": 0.02}, ""),
    ],
)
def test_a_gain_that_only_moves_the_cost_does_not_count(goal, changes, why):
    found = false_gain(DEFAULT | changes, DEFAULT, TuneSettings(load="true", goal=goal))
    assert why in found if why else found == ""
