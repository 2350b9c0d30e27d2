import random

import pytest

from labkit.commands.profile.fixing.edits import Edit, Splice
from labkit.commands.profile.fixing.search import Outcome, Searcher
from labkit.running.residency import Peak

MIB = 2**20
BUILDS = 10
EDITS = [
    Edit(splices=(Splice("M.hs", at, at, "!"),), subject=None, what=str(at), promise=1 / (at + 1))
    for at in range(60)
]


def peak(mib):
    return Peak(mib * MIB, (1.15 * mib + 1) * MIB, is_known=True)


class World:
    """A program whose leak ends once all `needed` edits are made."""

    def __init__(self, needed, harmful=(), ill_typed=(), after=None):
        self.needed, self.harmful, self.ill_typed = (
            {EDITS[each] for each in ranks} for ranks in (needed, harmful, ill_typed)
        )
        self.after, self.tried = after or peak(0.1), []

    def attempt(self, edits, _):
        self.tried.append(set(edits))
        if wrong := self.ill_typed.intersection(edits):
            return Outcome(blamed=list(wrong))
        if self.harmful.intersection(edits):
            return Outcome()
        return Outcome(peak=self.after if self.needed <= set(edits) else peak(100))

    def search(self):
        return Searcher(self.attempt, peak(100), BUILDS).search(EDITS)


@pytest.mark.parametrize(
    "world",
    [
        *(World([rank]) for rank in range(16)),
        World([0, 1]),
        World([0, 2, 3]),
        World([1, 6]),
        World([0, 1, 2, 3]),
        World([2], harmful=[0]),
        World([4], harmful=[7]),
        World([5], ill_typed=[0, 3]),
    ],
)
def test_just_the_needed_edits_are_left(world):
    assert {each.what for each in world.search().edits} == {each.what for each in world.needed}


@pytest.mark.parametrize("seed", range(40))
def test_what_is_found_was_tried_as_it_is_and_within_the_budget(seed):
    chance = random.Random(seed)
    ranks = chance.sample(range(25), 7)
    world = World(*(ranks[at : at + chance.randint(at == 0, 2)] for at in (0, 3, 5)))
    found = world.search()
    assert len(world.tried) <= BUILDS
    if found:
        assert set(found.edits) in world.tried
        assert world.needed <= set(found.edits)
        assert (world.harmful | world.ill_typed).isdisjoint(found.edits)
        assert not found.is_minimal or set(found.edits) == world.needed


def test_a_fall_that_is_not_sure_does_not_count():
    assert not World([0], after=peak(90)).search()
    assert not World([0], after=Peak(MIB, 200 * MIB, is_known=False)).search()


def test_a_partial_cure_is_completed():
    def attempt(edits, _):
        return Outcome(peak=peak(100.1 - 50 * len({EDITS[0], EDITS[4]}.intersection(edits))))

    found = Searcher(attempt, peak(100), BUILDS).search(EDITS)
    assert set(found.edits) == {EDITS[0], EDITS[4]}
