import math
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from labkit.commands.bench.bisection import MOST_BROKEN, SHORT_RANGE, next_commit


def search(levels, does_not_build=()):
    working, broken = [], []

    def differ(older, newer):
        return levels[older] != levels[newer]

    while (commit := next_commit(len(levels), working, broken, differ)) is not None:
        assert 0 <= commit < len(levels)
        assert commit not in working + broken
        (broken if commit in does_not_build else working).append(commit)
    steps = [pair for pair in pairwise(sorted(working)) if differ(*pair)]
    return steps, len(working + broken)


def rising(count, steps):
    return [sum(commit >= step for step in steps) for commit in range(count)]


def test_one_step_among_64_commits_takes_8_builds_and_9_with_a_broken_one():
    for step in range(1, 65):
        steps, builds = search(rising(65, [step]))
        assert steps == [(step - 1, step)]
        assert builds <= 8
        assert all(search(rising(65, [step]), {broken})[1] <= 9 for broken in range(65))


@st.composite
def histories(draw):
    count = draw(st.integers(2, 1000))
    return count, draw(st.sets(st.integers(1, count - 1), max_size=6))


@given(histories())
def test_every_step_is_found_in_logarithmic_builds(history):
    count, planted = history
    steps, builds = search(rising(count, planted))
    assert steps == [(step - 1, step) for step in sorted(planted)]
    assert builds <= max(SHORT_RANGE, 2 + len(planted) * math.ceil(math.log2(count)))


@given(histories(), st.data())
def test_broken_commits_blur_only_the_steps_beside_them(history, data):
    count, planted = history
    broken = data.draw(st.sets(st.integers(0, count - 1), max_size=MOST_BROKEN - 1))
    levels = rising(count, planted)
    able = [commit for commit in range(count) if commit not in broken]
    assert search(levels, broken)[0] == [
        (a, b) for a, b in pairwise(able) if levels[a] != levels[b]
    ]


def test_a_step_is_found_beyond_a_long_run_of_broken_commits():
    assert search(rising(200, [170]), set(range(40, 150)))[0] == [(169, 170)]
    assert search(rising(200, [170]), set(range(120)))[0] == [(169, 170)]


def test_a_range_in_which_nothing_builds_is_given_up():
    assert search([0] * 1000, set(range(1000))) == ([], MOST_BROKEN)


def test_an_undone_change_is_seen_only_in_a_short_range():
    assert search([0, 0, 1, 0, 0]) == ([(1, 2), (2, 3)], 5)
    assert search([0, 0, 1, *[0] * 20]) == ([], 2)
