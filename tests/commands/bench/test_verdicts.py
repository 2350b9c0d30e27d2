"""Variants that would seem better than they are."""

import pytest

import labkit
from labkit.commands.bench.outputs import differ
from labkit.commands.bench.result import conclude
from labkit.running.residency import peak_of

MIB = 2**20


@pytest.fixture(scope="module")
def result(sample_project, tmp_path_factory):
    folder = tmp_path_factory.mktemp("verdicts")
    with (folder / "zeros").open("wb") as file:
        file.truncate(60 * MIB)
    ways = ["Streamed", "Same", "Whole", "Unseen", "Wrong", "Flaky"]
    with pytest.raises(labkit.MeasurementError, match="Cannot hold"):
        labkit.bench(
            sample_project("peaks"),
            ["Main", str(folder / "zeros")],
            ghc_options=[f"-DWAY={way}" for way in ways],
            rounds=4,
            fail_over=["allocated=500"],
            report=False,
            out=folder / "run",
        )
    return conclude(labkit.Run(folder / "run"))


def metrics(result, way):
    (variant,) = (each for each in result.as_json()["variants"] if each["name"] == f"-DWAY={way}")
    return variant["metrics"]


def test_the_same_program_is_unchanged_though_it_prints_its_own_path(result):
    found = metrics(result, "Same")
    assert found["allocated"]["verdict"] == found["residency"]["verdict"] == "unchanged"


@pytest.mark.parametrize("way", ["Whole", "Unseen"])
def test_a_brief_peak_is_measured_even_if_no_collection_falls_in_it(result, way):
    found = metrics(result, way)["residency"]
    assert found["verdict"] == "worse"
    assert found["value"] == pytest.approx(60 * MIB, rel=0.02)


def test_a_peak_that_cannot_be_probed_has_no_verdict(repository, counting_to):
    repository.commit("only", counting_to(20000))
    command = ["Main", "+RTS", "-A64m", "-RTS", "--", "so that its own flags come last"]
    table = labkit.bench(repository.folder, command, rev=["HEAD", "."], rounds=3, report=False)
    found = table[table["metric"] == "residency"].iloc[1]
    assert (found["verdict"], found["ratio"]) == ("cannot tell", 1)
    assert found["value"] < MIB


def test_other_output_is_never_better(result):
    found = metrics(result, "Wrong")
    assert found["allocated"]["high"] < 0.1
    assert {each["verdict"] for each in found.values()} == {"different output"}


def test_a_variant_that_failed_once_is_never_better(result):
    found = metrics(result, "Flaky")
    assert found["allocated"]["high"] < 0.1
    assert {each["verdict"] for each in found.values()} <= {"cannot tell", "worse"}


def test_neither_passes_a_gate(result):
    wrong, flaky = result.gate.unmeasured
    assert wrong.endswith("its output is not that of -DWAY=Streamed.")
    assert flaky.endswith("-DWAY=Flaky failed in 1 trial.")


@pytest.mark.parametrize(
    ("ours", "baseline", "differs"),
    [("a", "a", False), ("b", "a", True), ("ab", "a", True), ("c", "ab", False), ("", "a", False)],
)
def test_output_is_held_only_against_a_steady_baseline(ours, baseline, differs):
    assert differ(set(ours), set(baseline)) == differs


def test_without_its_probes_a_peak_may_be_as_high_as_the_rss():
    peak = peak_of(10 * MIB, held_bytes=[], rss_bytes=90 * MIB, cores=2)
    assert (peak.most_bytes, peak.is_known) == (90 * MIB, False)
