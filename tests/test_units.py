import math

import pytest

from labkit.files import hide_home
from labkit.units import MISSING, format_quantity, format_ratio


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (728934472, "bytes", "695 MiB"),
        (1052653961424, "bytes", "980 GiB"),
        (0, "bytes", "0 B"),
        (32, "bytes", "32 B"),
        (0, "s", "0 s"),
        (0.0117, "s", "11.7 ms"),
        (9.996, "s", "10.0 s"),
        (1680.993, "s", "1,681 s"),
        (21680, "count", "21,680"),
        (13.79, "%", "13.8%"),
        (math.nan, "s", MISSING),
    ],
)
def test_quantities_read_well(value, unit, text):
    assert format_quantity(value, unit) == text


@pytest.mark.parametrize(
    ("figures", "text"),
    [
        ((0.8, 0.7, 0.9), "0.800 (0.700 to 0.900)"),
        ((0.5, 0.5, 0.5), "0.500"),
        ((0.15, 0.14999, 0.15001), "0.150"),
        ((2, math.nan, math.nan), "2.00"),
        ((1.006, 1.002, 1.01), "1.006 (1.002 to 1.010)"),
    ],
)
def test_ratios_show_which_side_of_one_they_are_on(figures, text):
    assert format_ratio(*figures) == text


def test_only_the_home_folder_itself_is_hidden(monkeypatch):
    monkeypatch.setenv("HOME", "/home/al")
    text = "/home/al/a '/home/al' -s/home/al/b /home/alma /srv/home/al"
    assert hide_home(text) == "~/a '~' -s~/b /home/alma /srv/home/al"
