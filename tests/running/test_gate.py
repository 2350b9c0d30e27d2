import json
import math
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit import Run
from labkit.changes import TIME
from labkit.errors import InputError, LabkitError, LimitError, MeasurementError, UndecidedError
from labkit.measure.counts import count_ratio, is_unchanged
from labkit.measure.stats import MOST_LOOKS, Comparison, confidence_at, paired_ratio, share_of_error
from labkit.running.further_rounds import LONGEST_S, is_open, next_look
from labkit.running.gate import METRIC_NAMES, Gated, judge, parse_limits


def test_limits_as_people_type_them():
    given_ = ["time=5", " Allocated = 0.5% ", "time=7", "rss=0"]
    assert parse_limits(given_, METRIC_NAMES) == {"time": 5, "allocated": 0.5, "rss": 0}


@pytest.mark.parametrize("text", ["time", "time=", "=5", "time=-1", "time=nan", "speed=5", ""])
def test_a_bad_limit_is_refused(text):
    with pytest.raises(InputError):
        parse_limits([text], METRIC_NAMES)


def gate(found):
    return judge(
        {"time": 5}, [Gated("new", "time", found and found.of(TIME)), Gated("new", "cpu", None)]
    )


def test_only_an_estimate_within_its_limit_passes():
    with pytest.raises(
        LimitError, match=r"over the limit of 5% on time: 1.10 times as slow \(1.06 to"
    ):
        gate(Comparison(1.1, 1.06, 1.14, 10)).require_within()
    with pytest.raises(
        UndecidedError, match=r"seems over .* not sure: 4.66 times as slow"
    ) as raised:
        gate(Comparison(4.66, 0.9, 24, 3)).require_within()
    assert raised.value.exit_status == 4
    unclear = gate(Comparison(1.03, 0.98, 1.08, 10))
    unclear.require_within()
    assert "seems within" in unclear.sentences()[0]
    assert gate(Comparison(1, 0.98, 1.02, 10)).sentences() == ["Within every limit: time 5%."]


def test_a_variant_with_a_fault_never_passes():
    faster = Gated("new", "time", Comparison(0.5, 0.4, 0.6, 9), fault="new failed in 1 trial")
    with pytest.raises(MeasurementError, match="new failed in 1 trial"):
        judge({"time": 5}, [faster]).require_within()


def simulate(noise, true_ratios, deviation, rounds, spent_s=0):
    """The exit status and last figures of a gate of 5%, where one run varies by `deviation`."""
    limits, looks, ratios = {"time": 5}, [rounds], [{} for _ in true_ratios]
    while True:
        rows = []
        for true, seen in zip(true_ratios, ratios, strict=True):
            for round_ in range(len(seen) + 1, looks[-1] + 1):
                seen[round_] = true * noise.lognormvariate(0, deviation * math.sqrt(2))
            found = paired_ratio(
                list(seen.values()), [1] * len(seen), confidence=confidence_at(len(looks))
            )
            rows.append(Gated("new", "time", found, seen, "suite", looks))
        if not is_open(limits, rows, "suite") or not (more := next_look(looks, spent_s)):
            break
        looks = [*looks, more]
    try:
        judge(limits, rows).require_within()
    except LabkitError as error:
        return error.exit_status, rows
    return 0, rows


def statuses(tries, *arguments):
    noise = random.Random(1)
    return Counter(simulate(noise, *arguments)[0] for _ in range(tries))


def test_many_unchanged_rows_fail_a_gate_under_once_in_50():
    assert statuses(150, [1] * 30, 0.05, 10)[0] > 147


def test_rows_exactly_at_the_limit_are_called_over_it_under_once_in_50():
    assert statuses(1000, [1.05] * 10, 0.05, 3, LONGEST_S)[3] < 20  # too slow for a third look


def test_one_regression_among_many_rows_is_caught_however_few_the_first_rounds():
    assert statuses(50, [1.3] + [1] * 29, 0.05, 3) == {3: 50}


def test_an_interval_holds_wherever_the_gate_stops():
    assert sum(map(share_of_error, range(1, MOST_LOOKS + 1))) == pytest.approx(1)
    noise = random.Random(1)
    found = [simulate(noise, [1.08], 0.1, 3)[1][0].found for _ in range(600)]
    assert len({each.rounds for each in found}) > 3
    assert sum(each.low <= 1.08 <= each.high for each in found) >= 0.94 * len(found)


@pytest.mark.parametrize(
    ("looks", "spent_s", "rounds"),
    [
        ([10], 0, 20),
        ([500], 9000, 1000),
        ([10, 20], 2000, None),
        ([10, 20, 40, 80, 160], 0, None),
    ],
)
def test_further_rounds_are_bounded(looks, spent_s, rounds):
    assert next_look(looks, spent_s) == rounds


def test_compare_takes_more_rounds_resumes_them_and_exits_with_4(cli, probe, tmp_path):
    # The second allocates 1, 2 or 3 times as much: no number of rounds narrows that spread.
    program = f"{probe()} churn"
    varying = f"sh -c '{program} $((10000 * (${{#LABKIT_PADDING}} / 331 % 3 + 1)))'"
    argv = ["compare", f"{program} 10000", varying, "--fail-over=allocated=1", "--rounds=3"]
    argv += ["--no-report", "--out", tmp_path]
    done = cli(*argv)
    assert done.returncode == 4, done.stderr
    assert "seems over the limit of 1% on allocated" in done.stderr
    looks = Run(tmp_path).manifest.looks
    assert (looks["commands"], looks["allocated"][:2]) == ([3], [3, 6])

    log = tmp_path / "trials.jsonl"
    lines = log.read_text().splitlines(keepends=True)
    log.write_text("".join(lines[:-3]))
    assert Run(tmp_path).missing_trials == 3
    assert cli(*argv).returncode == 4
    assert len(log.read_text().splitlines()) == len(lines)
    assert Run(tmp_path).manifest.looks == looks


@pytest.mark.parametrize(
    ("values", "is_same"),
    [([100, 100, 100], True), ([99, 101, 102], True), ([101] * 3, False), ([60, 130, 200], False)],
)
def test_a_count_that_is_the_same_within_its_spread_is_unchanged(values, is_same):
    assert is_unchanged(count_ratio(values, [100, 100, 100])) == is_same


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
