import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.changes import AMOUNT, COUNT, SPEED, TIME
from labkit.charts.change_axis import change_axis, label_lines, ticks_between


@pytest.mark.parametrize(
    ("ratio", "kinds", "lines"),
    [
        (1, [TIME, AMOUNT], ["no change"]),
        (0.1, [TIME], ["10 times", "as fast"]),
        (0.001, [TIME], ["1,000 times", "as fast"]),
        (1.1, [TIME], ["1.1 times", "as slow"]),
        (1.02, [SPEED], ["1.02 times", "as fast"]),
        (0.8, [AMOUNT], ["20% less"]),
        (0.5, [TIME, AMOUNT], ["2 times", "as fast,", "50% less"]),
    ],
)
def test_a_label_is_a_change_in_words(ratio, kinds, lines):
    assert label_lines(ratio, kinds) == lines


@pytest.mark.parametrize(
    ("kinds", "label"),
    [
        ([TIME, TIME], '["10 times", "as fast"]'),
        ([COUNT, TIME, AMOUNT], '["10 times", "as fast,", "90% less"]'),
        ([TIME, SPEED], '["90% less"]'),
    ],
)
def test_an_axis_has_words_that_are_true_of_every_row(kinds, label):
    assert label in change_axis(0.1, 1.05, kinds).to_dict()["labelExpr"]


@given(st.floats(1.05, 1e4), st.floats(1.05, 1e4), st.sampled_from([TIME, SPEED, AMOUNT]))
def test_labels_differ_and_leave_each_other_room(fall, rise, kind):
    ticks = ticks_between(1 / fall, rise, [kind])
    assert 1 in ticks
    assert len({tuple(label_lines(each, [kind])) for each in ticks}) == len(ticks) >= 2
    assert np.diff(np.log(ticks)).min() >= np.log(fall * rise) / 6
