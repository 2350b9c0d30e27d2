import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from labkit.charts.heap import heap_chart
from labkit.charts.text import Prose, Table
from labkit.charts.thinning import thin
from labkit.charts.trials import trials_chart


def rows_of(chart):
    (rows,) = chart.to_dict()["datasets"].values()
    return pd.DataFrame(rows)


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=300), st.integers(4, 50))
def test_thinning_keeps_order_ends_and_extremes(values, most_rows):
    kept = thin(pd.DataFrame({"y": values}), "y", most_rows)
    assert len(kept) <= most_rows
    assert kept.index.is_monotonic_increasing
    assert (kept.index[0], kept.index[-1]) == (0, len(values) - 1)
    assert (kept["y"].min(), kept["y"].max()) == (min(values), max(values))


def test_a_long_heap_log_keeps_its_spikes_and_its_exact_peak():
    rows = 200_000
    log = pd.DataFrame(
        {"variant": "a", "total_elapsed_s": np.arange(rows), "live_bytes": 500, "major": False}
    )
    log.loc[[1234, 150_001], "live_bytes"] = [900, 800]
    log.loc[1235, ["live_bytes", "major"]] = [600, True]
    drawn = rows_of(heap_chart(log, title=""))
    assert len(drawn) < 5000
    assert {900, 800} <= set(drawn["live"])
    assert drawn.loc[drawn["major"], "live"].tolist() == [600]


def test_thinning_trials_does_not_move_their_median():
    values = np.random.default_rng(1).lognormal(0, 0.5, 20_001) + 1
    results = pd.DataFrame({"variant": "a", "round": range(len(values)), "value": values})
    drawn = rows_of(trials_chart(results.assign(metric="time", unit="s"), title=""))
    assert len(drawn) < 5000
    assert set(drawn["median"]) == {np.median(values)}


def test_text_stays_text():
    markup = '<img src="x">'
    table = Table(
        pd.DataFrame({markup: [markup], "verdict": [markup], "stderr": [markup]}), markup, [markup]
    )
    for shown in (table, Prose([markup])):
        assert "<img" not in shown._repr_html_()
        assert "&lt;img src=&quot;x&quot;&gt;" in shown._repr_html_()
