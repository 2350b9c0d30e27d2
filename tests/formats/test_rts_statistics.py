"""The readers, on what the real runtimes write and on generated figures."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.formats.gc_log import read_gc_log
from labkit.formats.rts_summary import read_summary

sizes = st.integers(0, 10**15)
seconds = st.integers(0, 10**8).map(lambda milliseconds: milliseconds / 1000)


@pytest.fixture(scope="module")
def real_logs(parallel_gc_folder):
    logs = [path.read_text() for path in parallel_gc_folder.glob("raw/GC-log-*/rts.txt")]
    assert len(logs) == 4
    return logs


def test_a_real_log_adds_up_to_its_own_summary(real_logs):
    for text in real_logs:
        log, summary = read_gc_log(text), read_summary(text)
        major = log[log["major"]]
        assert log["copied_bytes"].sum() == summary["copied_bytes"]
        assert major["live_bytes"].max() == summary["max_residency_bytes"]
        assert len(major) == summary["residency_samples"]
        phases = sum(summary[f"{phase}_elapsed_s"] for phase in ("init", "mut", "gc", "exit"))
        assert phases == pytest.approx(summary["total_elapsed_s"], abs=0.003)
        assert not ("-qg" in text and "work_balance_pct" in summary)


@given(st.data())
def test_a_cut_log_gives_only_true_figures(real_logs, data):
    text = real_logs[0]
    cut = text[: data.draw(st.integers(0, len(text)))]
    assert read_summary(cut).items() <= read_summary(text).items()
    rows = read_gc_log(cut)["live_bytes"].tolist()
    assert rows == read_gc_log(text)["live_bytes"].tolist()[: len(rows)]


@given(sizes, sizes, seconds, seconds)
def test_figures_survive_any_width(allocated, mebibytes, cpu, elapsed):
    text = (
        f"{allocated:16,} bytes allocated in the heap\n"
        f"{mebibytes:16} MiB total memory in use (0 MB lost due to fragmentation)\n"
        f"  GC      time{cpu:9.3f}s  ({elapsed:7.3f}s elapsed)\n"
        "  CONC GC time    9.000s  (  8.000s elapsed)\n"
        "  %GC     time       0.0%  (0.0% elapsed)\n"
    )
    assert read_summary(text) == {
        "allocated_bytes": allocated,
        "memory_in_use_bytes": mebibytes * 2**20,
        "gc_cpu_s": cpu,
        "gc_elapsed_s": elapsed,
        "concurrent_gc_cpu_s": 9,
        "concurrent_gc_elapsed_s": 8,
        "stated_gc_pct": 0,
    }
