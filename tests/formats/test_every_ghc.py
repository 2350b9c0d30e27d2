"""Each reader on what every pinned GHC writes. One run's files must agree with one another."""

import subprocess

import pytest

from labkit.formats.any_format import read_any
from labkit.toolchains.ghc import find_ghc, ghc_environment
from labkit.toolchains.pins import pinned_versions

GHCS = pinned_versions("ghc")
# Each takes a build, so the unthreaded runtime is tried only with the oldest and the newest.
on_each_runtime = pytest.mark.parametrize(
    ("ghc", "is_threaded"), [*((ghc, True) for ghc in GHCS), (GHCS[0], False), (GHCS[-1], False)]
)


def is_from(ghc, *version):
    return tuple(map(int, ghc.split("."))) >= version


@pytest.fixture
def readings(probe, ghc, is_threaded, tmp_path):
    """Run the probe with some RTS flags, and read every file that it writes."""
    flags = ["-threaded", "-rtsopts"] if is_threaded else ["-rtsopts"]
    if is_from(ghc, 9, 2):
        flags.append("-finfo-table-map")
    if not is_from(ghc, 9, 4):
        flags.append("-eventlog")
    program = probe(*flags, ghc=ghc)

    def run(rts_flags):
        folder = tmp_path / rts_flags
        folder.mkdir()
        argv = ["probe", "keep", "60000", "+RTS", *rts_flags.split()]
        subprocess.run(argv, executable=program, cwd=folder, capture_output=True, check=True)
        found = [reading for path in folder.iterdir() for reading in read_any(path.read_bytes())]
        assert [reading.damage for reading in found] == [""] * len(list(folder.iterdir()))
        return {reading.format: reading for reading in found}

    return run


@on_each_runtime
def test_statistics_agree_with_the_eventlog(readings):
    forms = {
        "-sout": "rts-summary",
        "-Sout": "rts-gclog",
        "-tout": "rts-oneline",
        "-tout --machine-readable": "rts-machine-readable",
    }
    for collector in ("", "-G1", "-xn"):
        for flags, name in forms.items():
            found = readings(f"{flags} -l {collector}")
            stated, events = found[name].figures, found["eventlog"].figures
            for figure in ("allocated_bytes", "collections", "max_residency_bytes"):
                assert stated[figure] == events[figure], (flags, collector, figure)
            if name != "rts-oneline":
                assert stated["major_collections"] == events["major_collections"]
                assert 0 < stated["max_pause_s"] <= stated["total_elapsed_s"]
            if name == "rts-gclog":
                majors = found[name].tables["collections"]["major"].sum()
                assert majors == stated["major_collections"]


@on_each_runtime
def test_heap_profiles_agree_with_the_eventlog(readings, ghc):
    for kind in ("-hT", "-hi") if is_from(ghc, 9, 2) else ("-hT",):
        found = readings(f"{kind} -i0 -l")
        assert found["hp"].figures["peak_bytes"] == found["eventlog"].figures["peak_bytes"] > 2**20
        if kind == "-hi":
            assert found["eventlog"].tables["bands"]["band"].str.contains("Probe.hs:").any()


@pytest.mark.parametrize("ghc", GHCS)
@pytest.mark.slow
def test_a_rebuild_has_its_reason(ghc, tmp_path):
    (tmp_path / "B.hs").write_text("module B where\nimport A\nb :: Int\nb = a\n")
    argv = [find_ghc(ghc).executable, "--make", "B.hs"]
    for more in ("", "c :: Int\nc = 2\n"):
        (tmp_path / "A.hs").write_text(f"module A where\na :: Int\na = 1\n{more}")
        flags = ["-DCHANGED"] if more else []
        done = subprocess.run(
            [*argv, *flags], cwd=tmp_path, env=ghc_environment(), capture_output=True, check=True
        )
    last = read_any(done.stdout)[0].tables["rebuilt"].iloc[-1]
    assert (last["module"], last["file"], last["reason"].lower()) == ("B", "B.hs", "flags changed")
