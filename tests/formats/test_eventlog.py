"""The binary reader, on what the real runtimes write, and on that cut and corrupted."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labkit.commands.read.digest import digest
from labkit.commands.read.sources import as_json, read_contents, read_files
from labkit.errors import InputError
from labkit.formats.any_format import read_any
from labkit.formats.eventlog_framing import find_events
from labkit.formats.heap_profile import read_heap_profile
from labkit.formats.rts_summary import read_summary

GHCS = ["8.10.7", "9.12.1"]


@pytest.fixture(scope="module")
def small(record):
    return (record("keep 100000", "-N2 -l -hT -i0") / "probe.eventlog").read_bytes()


@pytest.mark.parametrize("ghc", GHCS)
@pytest.mark.parametrize("flags", ["-N1", "-N2", "-N2 -qg"])
def test_the_events_add_up_to_the_runtimes_own_summary(record, ghc, flags):
    folder = record("keep 200000", f"{flags} -l -s", ghc)
    (reading,) = read_any((folder / "probe.eventlog").read_bytes())
    summary, figures = read_summary((folder / "stderr").read_text()), reading.figures
    exact = ["allocated_bytes", "max_residency_bytes", "collections", "major_collections"]
    for name in [*exact, "copied_bytes", "capabilities", "minor_parallel"]:
        assert figures[name] == summary[name], name
    for name in ("gc_elapsed_s", "max_pause_s", "minor_elapsed_s"):
        assert figures[name] == pytest.approx(summary[name], abs=0.001), name
    assert reading.damage == ""
    assert reading.runtime.startswith(f"GHC-{ghc} rts_thr")
    assert reading.tables["messages"]["text"].tolist() == ["begin \u03bb"]
    assert reading.tables["collections"]["total_elapsed_s"].is_monotonic_increasing


def test_its_heap_profile_is_the_hp_files(record):
    folder = record("keep 100000", "-N2 -l -hT -i0")
    ours = read_any((folder / "probe.eventlog").read_bytes())[0].tables["bands"]
    theirs = read_heap_profile((folder / "probe.hp").read_text())
    columns = ["sample", "band", "live_bytes"]
    assert len(ours) > 10
    assert ours[columns].to_numpy().tolist() == theirs[columns].to_numpy().tolist()


def test_what_was_not_recorded_is_missing(record):
    (reading,) = read_any((record("keep 1000", "-l-g") / "probe.eventlog").read_bytes())
    assert not {"collections", "allocated_bytes", "gc_elapsed_s"} & reading.figures.keys()


def test_the_non_moving_collectors_syncs_are_pauses(record):
    (reading,) = read_any((record("leak", "-xn -ln") / "probe.eventlog").read_bytes())
    assert (reading.tables["syncs"]["pause_s"] > 0).all()


def test_the_environment_is_never_shown(small):
    """Newer runtimes write none, so the arguments' event is made into one."""
    events = find_events(small)
    (place,) = events.kind(30).offsets
    data = small[: place + 1] + b"\x1f" + small[place + 2 :]
    assert "100000" in as_json(read_contents([("log", small)]))
    (log,) = read_contents([("log", data)])
    assert (log.reading.damage, log.reading.command) == ("", "")


@given(st.data())
def test_a_cut_log_keeps_its_whole_events(small, data):
    offsets = find_events(small).offsets
    length = data.draw(st.integers(int(offsets[0]), len(small) - 3))
    (reading,) = read_any(small[:length])
    whole = int((offsets[1:] <= length).sum())
    assert reading.figures["events"] == whole
    assert reading.damage.startswith(f"is cut at byte {offsets[whole]:,}")


@pytest.mark.parametrize("filler", [b"\0", b"\xee"])
def test_nothing_after_damage_is_trusted(small, filler):
    place = int(find_events(small).offsets[100])
    (reading,) = read_any(small[:place] + filler * 64 + small[place + 64 :])
    assert (reading.figures["events"], reading.damage) == (100, f"is damaged at byte {place:,}")


@settings(max_examples=250)
@pytest.mark.filterwarnings("error::RuntimeWarning")  # as NumPy gives for an overflow
@given(
    st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 8), st.binary(max_size=8) | st.just(b"\xff" * 8)),
        min_size=1,
        max_size=4,
    )
)
def test_any_corruption_gives_a_clear_error_or_a_partial_result(small, changes):
    data = bytearray(small)
    for share, lost, noise in changes:
        place = int(share * len(data))
        data[place : place + lost] = noise
    try:
        (log,) = read_contents([("log", bytes(data))])
    except InputError as error:
        refusal = str(error)
    else:
        refusal = ""
        assert "NaN" not in as_json([digest(log)])
    assert "\n" not in refusal


@pytest.mark.parametrize("kind", ["-hc", "-hy", "-hr"])
def test_a_profiling_build_is_read_and_its_times_are_not_judged(probe, tmp_path, kind):
    """Of the pinned compilers, only this one has profiling libraries."""
    program = probe("-prof", "-fprof-auto", "-eventlog", "-rtsopts", ghc="9.2.8")
    argv = ["probe", "keep", "60000", "+RTS", kind, "-i0", "-l", "-sout"]
    subprocess.run(argv, executable=program, cwd=tmp_path, capture_output=True, check=True)
    logs = read_files([tmp_path / name for name in ("probe.hp", "probe.eventlog", "out")])
    profile, events, summary = (log.reading for log in logs)
    assert (profile.damage, events.damage, summary.damage) == ("", "", "")
    assert profile.figures["peak_bytes"] > 2**20
    if kind != "-hr":  # the runtime writes retainers only to the .hp file
        assert events.figures["peak_bytes"] == profile.figures["peak_bytes"]
    assert events.figures["collections"] == summary.figures["collections"]
    assert {finding.id for log in logs for finding in log.findings} <= {"miscounted"}
