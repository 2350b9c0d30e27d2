import json
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.analysis.gate import METRIC_NAMES, Gated, format_change, judge, parse_limits
from labkit.errors import InputError, LimitError, MeasurementError
from labkit.measure.counts import count_ratio
from labkit.measure.stats import Comparison


def test_limits_as_people_type_them():
    given_ = ["time=5", " Allocated = 0.5% ", "time=7", "rss=0"]
    assert parse_limits(given_, METRIC_NAMES) == {"time": 5, "allocated": 0.5, "rss": 0}


@pytest.mark.parametrize("text", ["time", "time=", "=5", "time=-1", "time=nan", "speed=5", ""])
def test_a_bad_limit_is_refused(text):
    with pytest.raises(InputError):
        parse_limits([text], METRIC_NAMES)


def gate(found):
    return judge({"time": 5}, [Gated("new", "time", found), Gated("new", "cpu", None)])


def test_a_limit_is_passed_only_by_the_whole_interval():
    with pytest.raises(LimitError, match=r"over the limit of 5% on time: \+10.0% \(\+6.0% to"):
        gate(Comparison(1.1, 1.06, 1.14, 10)).require_within()
    unclear = gate(Comparison(1.1, 1.04, 1.16, 10))
    unclear.require_within()
    assert unclear.sentences()[0].startswith("Cannot tell")
    assert gate(Comparison(1, 0.98, 1.02, 10)).sentences() == ["Within every limit: time 5%."]


@pytest.mark.parametrize("found", [None, Comparison(1, math.nan, math.nan, 1)])
def test_what_was_not_measured_never_passes(found):
    with pytest.raises(MeasurementError, match="Cannot hold new to the limit"):
        gate(found).require_within()


counts = st.lists(st.integers(1, 10**12), min_size=3, max_size=10)


@given(counts, counts)
def test_the_range_of_a_count_holds_every_ratio_seen(values, baseline):
    found = count_ratio(values, baseline)
    assert found.low <= min(values) / max(baseline) * (1 + 1e-12)
    assert found.high >= max(values) / min(baseline) * (1 - 1e-12)


def test_equal_counts_that_jitter_are_seldom_told_apart():
    noise = random.Random(1)

    def three():
        return [noise.gauss(1e6, 100) for _ in range(3)]

    assert sum(count_ratio(three(), three()).direction != 0 for _ in range(2000)) < 100


def test_compare_exits_with_3_and_still_prints_its_json(cli):
    options = ["--rounds=3", "--no-report", "--json"]
    loop = "sh -c 'i=0; while [ $i -lt 300 ]; do i=$((i+1)); done'"
    done = cli("compare", "sh -c :", loop, "--fail-over=instructions=50", *options)
    assert done.returncode == 3
    assert len(json.loads(done.stdout)) == 2
    assert "over the limit of 50% on instructions" in done.stderr


def test_compare_counts_allocation_without_rtsopts(cli, probe):
    program = f"{probe()} churn 10000"
    options = ["--rounds=3", "--no-report", "--fail-over=allocated=1"]
    assert cli("compare", program, program, *options).returncode == 0
    assert cli("compare", program, f"sh -c '{program}; {program}'", *options).returncode == 3
    not_haskell = cli("compare", "true", "true", *options)
    assert not_haskell.returncode == 1
    assert "no program built by GHC" in not_haskell.stderr


def test_compare_builds_nothing_to_put_a_limit_on(cli):
    assert cli("compare", "true", "true", "--fail-over=build=5").returncode == 2


@pytest.mark.parametrize(
    ("ratio", "text"), [(1, "0%"), (1.0012, "+0.12%"), (0.5, "-50.0%"), (271.904, "+27,090%")]
)
def test_a_change_has_only_digits_that_mean_something(ratio, text):
    assert format_change(ratio) == text
