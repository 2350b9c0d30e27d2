import pytest

from labkit.haskell.rts import miscounted, rts_values

CPU_SPLIT = {"GC cpu", "MUT cpu", "productivity cpu"}


@pytest.mark.parametrize(
    ("version", "capabilities", "flags", "metrics"),
    [
        ((8, 10, 7), 2, ["-qg"], CPU_SPLIT | {"copied"}),
        ((9, 0, 2), 2, ["-qg"], CPU_SPLIT),
        ((9, 12, 1), 4, ["-qg1"], CPU_SPLIT),
        ((8, 10, 7), 1, ["-qg"], set()),
        ((8, 10, 7), 4, ["-A32m"], set()),
    ],
)
def test_which_counters_are_distrusted(version, capabilities, flags, metrics):
    assert set(miscounted(version, capabilities, flags)) == metrics


@pytest.mark.parametrize(
    ("summary", "balance"),
    [
        ({"capabilities": 2, "minor_parallel": 9, "work_balance_pct": 12.5}, 12.5),
        ({"capabilities": 2, "minor_parallel": 0, "major_parallel": 1}, 0),
        ({"capabilities": 2, "minor_parallel": 0, "major_parallel": 0}, None),
        ({"minor_parallel": 9}, None),  # cut before the place of that line
        ({"capabilities": 4, "work_balance_ratio": 2.5}, 50),
    ],
)
def test_a_balance_of_zero_is_told_from_sequential_collection(summary, balance):
    assert rts_values(summary).get("work balance") == balance


def test_productivity_is_computed_and_absent_figures_stay_absent():
    summary = {"mut_cpu_s": 1.0, "total_cpu_s": 4.0, "total_elapsed_s": 0.0, "mut_elapsed_s": 0.0}
    assert rts_values(summary) == {"MUT cpu": 1, "MUT elapsed": 0, "productivity cpu": 25}
