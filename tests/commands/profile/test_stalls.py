"""A verdict on a real run stays, wherever the machine adds CPU time to it."""

from dataclasses import replace
from pathlib import Path

import pytest

import labkit
from labkit.commands.profile.memory import snapshots
from labkit.commands.profile.memory.holders import Holders

LEAKS = Path(__file__).with_name("leaks") / "Main.hs"
STALL_S = 0.05


def stalled(history, from_s):
    def later(point):
        return point.mutator_s + (STALL_S if point.mutator_s >= from_s else 0)

    return replace(
        history,
        snapshots=[
            replace(each, moment=replace(each.moment, mutator_s=later(each.moment)))
            for each in history.snapshots
        ],
        events=[each._replace(mutator_s=later(each)) for each in history.events],
    )


@pytest.mark.parametrize(
    ("mode", "verdict"), [("thunks", "leak"), ("channel", "leak"), ("loaded", "in use")]
)
def test_a_stall_changes_no_verdict(monkeypatch, mode, verdict):
    found = set()

    def judging_each_stall(history, closures):
        for from_s in [*(each.moment.mutator_s for each in history.snapshots), history.mutator_s]:
            found.add(Holders(stalled(history, from_s), closures).listed()[0].verdict)
        return Holders(history, closures)

    monkeypatch.setattr(snapshots, "Holders", judging_each_stall)
    labkit.profile(LEAKS, arguments=[mode], only="heap", report=False)
    assert found == {verdict}


def test_work_that_allocates_nothing_is_part_of_the_run():
    table = labkit.profile(LEAKS, arguments=["searched"], only="heap", report=False)
    first = table.attrs["holders"].iloc[0]
    assert (first["verdict"], first["bytes"] > 10 * 2**20) == ("in use", True)
