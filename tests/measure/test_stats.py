import math

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import stdtrit

from labkit.measure.experiment import Benchmark, Variant
from labkit.measure.plans import Experiment
from labkit.measure.runner import schedule
from labkit.measure.stats import (
    Comparison,
    allowing_for_failures,
    mean_by_round,
    paired_ratio,
    rounds_to_decide,
    t_quantile,
)

times = st.floats(1e-6, 1e6)
pairs = st.lists(st.tuples(times, times), min_size=2, max_size=30)


def test_interval_agrees_with_scipys_paired_t_test():
    values, baseline = [1.2, 1.5, 1.1, 1.4], [1.0, 1.1, 1.05, 1.0]
    expected = scipy.stats.ttest_rel(np.log(values), np.log(baseline)).confidence_interval()
    found = paired_ratio(values, baseline)
    assert (found.low, found.high) == pytest.approx(np.exp(expected))


@given(pairs)
def test_swapping_the_variants_inverts_the_interval(rounds):
    values, baseline = zip(*rounds, strict=True)
    forward, back = paired_ratio(values, baseline), paired_ratio(baseline, values)
    assert forward.low <= forward.ratio <= forward.high
    assert forward.ratio * back.ratio == pytest.approx(1)
    assert forward.low * back.high == pytest.approx(1)


@given(pairs, st.lists(st.floats(0.1, 10), min_size=30, max_size=30))
def test_a_factor_common_to_a_round_cancels(rounds, drift):
    plain = paired_ratio(*zip(*rounds, strict=True))
    drifted = [(a * factor, b * factor) for (a, b), factor in zip(rounds, drift, strict=False)]
    assert paired_ratio(*zip(*drifted, strict=True)).high == pytest.approx(plain.high)


def test_timings_need_three_rounds_but_exact_counts_need_one():
    assert paired_ratio([1, 1.001], [9, 9]).direction == 0
    assert paired_ratio([1, 1.001, 1], [9, 9, 9]).direction == -1
    assert paired_ratio([3], [6], exact=True).high == 0.5
    assert paired_ratio([3], [6], exact=True).direction == -1
    assert paired_ratio([0], [0], exact=True).ratio == 1


@pytest.mark.parametrize("rounds", [([], []), ([0, 1, 1], [1, 1, 1])])
def test_no_data_or_a_zero_gives_no_ratio(rounds):
    assert math.isnan(paired_ratio(*rounds).ratio)
    assert paired_ratio(*rounds).direction == 0


def simulated_directions(true_ratio, noise, drift, rounds, runs=2000):
    """Invented times, in the order that the real schedule gives, through the real statistics."""
    random = np.random.default_rng(2026)
    benchmark = Benchmark("b", [Variant("base", None), Variant("other", None)])
    experiment = Experiment([benchmark], {}, rounds)
    directions = []
    for seed in range(runs):
        found = {"base": [], "other": []}
        factors = drift(random, 2 * rounds) * noise(random, 2 * rounds)
        for step, factor in zip(schedule(experiment, seed), factors, strict=True):
            found[step.variant.name].append(
                factor * {"base": 1, "other": true_ratio}[step.variant.name]
            )
        directions.append(paired_ratio(found["other"], found["base"]).direction)
    return np.array(directions)


DRIFTS = {
    "none": lambda random, n: np.ones(n),
    "rising by half": lambda random, n: np.linspace(1, 1.5, n),
    "wandering": lambda random, n: np.exp(np.cumsum(random.normal(0, 0.03, n))),
}
SKEWED_NOISES = {
    "log-normal": lambda random, n: 1 + 0.03 * random.lognormal(0, 1, n),
    "spikes": lambda random, n: random.normal(1, 0.01, n) + (random.random(n) < 0.1) * 0.5,
}


@pytest.mark.parametrize("rounds", [5, 10])
@pytest.mark.parametrize("noise", SKEWED_NOISES)
@pytest.mark.parametrize("drift", ["rising by half", "wandering"])
def test_equal_variants_differ_in_at_most_six_percent_of_runs(drift, noise, rounds):
    directions = simulated_directions(1, SKEWED_NOISES[noise], DRIFTS[drift], rounds, runs=4000)
    assert np.mean(directions != 0) <= 0.06


def test_five_percent_is_found_under_two_percent_noise_in_ten_rounds():
    def noise(random, n):
        return random.normal(1, 0.02, n)

    assert np.mean(simulated_directions(1.05, noise, DRIFTS["none"], 10) == 1) >= 0.99


@pytest.mark.parametrize("freedom", [*range(1, 40), 99, 1000, 99_999])
def test_the_t_quantile_is_scipys(freedom):
    assert t_quantile(freedom) == pytest.approx(stdtrit(freedom, 0.975), rel=1e-9)


@pytest.mark.parametrize(
    ("ratio", "variant", "baseline", "direction"),
    [(0.5, "failed", "", 0), (2, "failed", "", 1), (2, "", "failed", 0), (0.5, "", "failed", -1)],
)
def test_a_side_that_failed_can_only_be_the_worse(ratio, variant, baseline, direction):
    found = Comparison(ratio, 0.9 * ratio, 1.1 * ratio, rounds=9)
    assert allowing_for_failures(found, variant, baseline).direction == direction


@pytest.mark.parametrize(("change", "noise"), [(0.2, 0.1), (0.1, 0.05), (0.5, 0.2)])
def test_the_rounds_that_a_pilot_plans_mostly_decide_and_keep_their_coverage(change, noise):
    rng, decided, covered = np.random.default_rng(1), 0, 0

    def measured(rounds):
        return paired_ratio(np.exp(rng.normal(change, noise, rounds)), [1] * rounds)

    for _ in range(1000):
        found = measured(rounds_to_decide(measured(3), 0.05, most=40))
        decided += found.direction > 0
        covered += found.low <= math.exp(change) <= found.high
    assert decided > 900
    assert 925 < covered < 975  # 950, give or take 3.6 standard deviations


def test_a_mean_of_benchmarks_uses_the_rounds_that_all_have():
    halved, same = ({1: 1, 2: 1, 3: 1}, {1: 4, 2: 4, 3: 4}), ({1: 5, 2: 5}, {1: 5, 2: 5})
    found = mean_by_round([halved, same])
    assert (found.ratio, found.rounds) == (pytest.approx(0.5), 2)
