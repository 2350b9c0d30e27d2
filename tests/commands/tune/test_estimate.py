"""The forecast and the pooling of runs, for figures that the test chooses."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.commands.tune.estimate import estimate_of
from labkit.commands.tune.facts import Program
from labkit.commands.tune.forecast import forecast_of

MIB = 2**20
PROGRAM = Program("9.12.1", "rts_thr", [], [])


def row(*, outside=1.0, minor=0.25, major=0.25, nursery=4, copied=200, slowness=1, **others):
    """Of a program that allocates 2000 MiB and keeps 30."""
    times = {
        "total elapsed": outside + minor + major,
        "total cpu": outside + minor + major,
        "minor GC elapsed": minor,
        "major GC elapsed": major,
    }
    counts = {
        "allocated": 2000 * MIB,
        "copied": copied * MIB,
        "max residency": 30 * MIB,
        "peak RSS": 100 * MIB,
        "minor collections": 2000 / nursery - 2,
        "major collections": 2,
        "capabilities": 1,
    }
    slowed = {name: seconds * slowness for name, seconds in times.items()}
    return slowed | counts | {"round": 1, "benchmark": "a"} | others


def fitted(*runs):
    tried = [tuple(name.split()) for name, _ in runs]
    table = pd.DataFrame([figures for _, figures in runs])
    forecast = forecast_of(table, tried, PROGRAM, 2)
    return forecast, estimate_of(table, tried, "total elapsed", forecast)


@pytest.mark.parametrize("seed", range(10))
def test_a_saving_in_gc_shows_through_noise_that_is_larger_than_it(seed):
    truth = [("", 0.25), ("-O64m", 0.1), ("-F4", 0.2)] * 2
    slowness = np.exp(np.random.default_rng(seed).normal(0, 0.12, len(truth)))
    runs = [(n, row(major=s, slowness=slow)) for (n, s), slow in zip(truth, slowness, strict=True)]
    gaps, doubts = fitted(*runs)[1].against([(), ("-O64m",), ("-A64m",)], ())
    assert gaps[0] == 0
    assert np.exp(gaps[1]) == pytest.approx(0.9, abs=0.03)
    assert doubts[2] > 2 * doubts[1]  # never run


def test_a_slow_machine_is_not_held_against_the_flags_that_it_ran():
    tried = [(), ("-A1m",), (), ("-N2",)] * 2
    elapsed_s = np.array([1, 1, 2, 1.6] * 2) * np.exp(np.random.default_rng(1).normal(0, 0.01, 8))
    columns = {"benchmark": [*"aabbccdd"], "round": 1, "machine": [*"xxyyxxyy"]}
    runs = pd.DataFrame(columns | {"total elapsed": elapsed_s})
    gaps, _ = estimate_of(runs, tried, "total elapsed").against([("-A1m",), ("-N2",)], ())
    assert np.exp(gaps) == pytest.approx([1, 0.8], abs=0.03)


def test_one_lucky_run_does_not_make_a_program_parallel():
    usual = [("", row(slowness=slow)) for slow in (0.95, 1.05)]
    forecast, estimate = fitted(*usual, ("-N2 -qg", row(slowness=0.75, capabilities=2)))
    assert not forecast.is_parallel
    assert estimate.against([("-N2", "-qg")], ())[0][0] > -0.02


@pytest.mark.parametrize("evidence", [{"total cpu": 2.5}, {"nursery": 7.5}])
def test_a_program_is_parallel_if_it_fills_more_than_one_core_or_nursery(evidence):
    assert fitted(("", row()), ("-N2 -qg", row(capabilities=2, **evidence)))[0].is_parallel


def test_a_large_nursery_pays_only_where_it_lets_data_die():
    def gap(copied):
        seen = row(nursery=16, copied=copied, minor=copied / 400, major=0)
        estimate = fitted(("", row(minor=0.5, major=0)), ("-A16m", seen))[1]
        return estimate.against([("-A64m",)], ())[0][0]

    assert gap(copied=200) > 0 > gap(copied=50)


@given(st.integers(1, 5000), st.floats(0, 5), st.floats(0, 5), st.integers(1, 256))
def test_a_larger_heap_is_forecast_to_cost_no_more_gc(copied, minor, major, size):
    forecast, _ = fitted(("", row(copied=copied, minor=minor, major=major)))
    assert (forecast.minor_s(()), forecast.major_s(())) == pytest.approx((minor, major))
    assert forecast.minor_s((f"-A{2 * size}m",)) <= forecast.minor_s((f"-A{size}m",))
    assert forecast.major_s(("-O8g",)) <= major
    assert np.isfinite(forecast.collector_cost((f"-A{size}m", "-F4")))


def test_only_settings_that_could_win_are_run():
    _, estimate = fitted(("", row()), ("", row(slowness=1.01)))
    field = [("-O64m",), ("-O64m", "-A8m"), ("-A256m", "-F1.1")]
    assert estimate.hopeful(field, (), [0] * 3, 3)[0] in field[:2]
    assert field[2] not in estimate.hopeful(field, (), [0] * 3, 3)
    assert estimate.hopeful(field, (), [1] * 3, 3) == []
