import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.changes import AMOUNT, COUNT, SPEED, TIME, format_change
from labkit.measure.results import Result
from labkit.measure.stats import Comparison
from labkit.measure.wording import interval_sentence, sentences


@pytest.mark.parametrize(
    ("ratio", "kind", "bounds", "words"),
    [
        (0.079, TIME, (0.0662, 0.0942), "12.7 times as fast (10.6 to 15.1)"),
        (2.11, TIME, (), "2.11 times as slow"),
        (1.5, SPEED, (1.06, 2.11), "1.50 times as fast (1.06 to 2.11)"),
        (0.5, SPEED, (0.4, 0.8), "2.00 times as slow (1.25 to 2.50)"),
        (0.92, AMOUNT, (0.88, 0.96), "8% less (4% to 12%)"),
        (0.92, AMOUNT, (0.8, 1.05), "8% less (20% less to 5% more)"),
        (1.0004, COUNT, (), "0.04% more"),
        (1 + 1.1e-7, AMOUNT, (), "0.000011% more"),
        (1, AMOUNT, (0.87, 1.16), "no change (13% less to 16% more)"),
        (0.0004, AMOUNT, (), "99.9% less"),
        (0, COUNT, (), "100% fewer"),
        (4.66, AMOUNT, (), "4.66 times as much"),
        (1, COUNT, (1, 1), "no change"),
        (1 - 1e-9, AMOUNT, (1 - 4e-8, 1 + 3e-8), "no change"),
        (math.inf, COUNT, (), "up from nothing"),
    ],
)
def test_a_change_is_said_as_people_say_it(ratio, kind, bounds, words):
    assert format_change(ratio, kind, *bounds) == words


@given(st.floats(1.01, 1000))
def test_a_time_and_the_speed_that_goes_with_it_read_the_same(factor):
    assert format_change(1 / factor, TIME).endswith("times as fast")
    assert format_change(factor, TIME) == format_change(factor, SPEED).replace("fast", "slow")


@pytest.mark.parametrize(
    ("low", "high", "said"),
    [(0.25, 0.5, "2.00 to 4.00 times as fast"), (0.5, 1.1, "1.10 times as slow to 2.00 times")],
)
def test_an_interval_runs_from_the_smaller_change(low, high, said):
    assert said in interval_sentence(Comparison(0.5, low, high, 5, kind=TIME))


def test_a_users_text_and_a_version_end_no_sentence():
    text = "At “Fix it. Again” on GHC 9.12.1, Main.hs is slow. 3 modules leak."
    assert sentences(text) == [text.removesuffix(" 3 modules leak."), "3 modules leak."]


def test_an_opening_has_three_sentences_and_the_rest_is_kept():
    opening, rest = Result(answer=["One. Two.", "", "Three. Four.", "Five."]).opening_and_rest()
    assert (opening, rest) == (["One. Two.", "Three."], ["Four.", "Five."])
