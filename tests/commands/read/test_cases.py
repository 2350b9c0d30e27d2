"""Small logs that were once misread or badly advised. The right values are model-labelled."""

from pathlib import Path

import pytest

from labkit.commands.read import STUDY, charts
from labkit.commands.read.result import logs_of, result_of
from labkit.commands.read.settings import InspectSettings
from labkit.commands.read.sources import read_contents, read_files, record
from labkit.errors import InputError

LOGS = Path(__file__).parent / "logs"


def read(name, *, flags="", changes=()):
    data = (LOGS / name).read_bytes()
    for old, new in changes:
        assert old.encode() in data
        data = data.replace(old.encode(), new.encode())
    command = f"./program +RTS {flags}\n" if flags else ""
    (log,) = read_contents([(name, command.encode() + data)])
    return log


def findings(name, **options):
    return {finding.id: finding for finding in read(name, **options).findings}


def advice(name, **options):
    return " ".join(finding.advice for finding in read(name, **options).findings)


def test_an_eventlog_with_info_tables_is_whole():
    log = read("info-tables.eventlog")
    stated = record(log)
    figures = [stated[key] for key in ("complete", "events", "samples", "peak_bytes", "findings")]
    assert figures == [True, 400, 4, 10_752_944, []]


def test_a_band_is_named_by_its_source_position_or_else_its_module():
    """All that this run holds is from libraries, so two bands get addresses of its own."""
    own = [("0x48f968", "0x40d0f8"), ("0x48f8a8", "0x40d158")]
    bands = read("info-tables.eventlog", changes=own).reading.tables["bands"]
    assert bands.nlargest(2, "live_bytes")["band"].tolist() == [
        ":_Main_0_con_info (Work.hs:19:19-43)",
        "I#_Main_3_con_info (Main)",
    ]


def test_a_negative_sample_time_is_no_damage():
    reading = read("negative-time.hp").reading
    assert (reading.figures, reading.damage) == ({"samples": 5, "peak_bytes": 9_050_000}, "")
    assert reading.tables["bands"]["mut_cpu_s"].is_monotonic_increasing


def test_runs_side_by_side_are_refused():
    with pytest.raises(InputError, match="two columns"):
        read("side-by-side.txt")


def test_a_command_that_always_fails_has_its_times_and_a_note():
    log = read("hyperfine-ignored-status.json")
    assert record(log)["timings"][0]["median_s"] == 1.0
    assert "exits with 1" in result_of([log]).text()
    assert "1.00 s  900 ms   1.10 s" in result_of([log]).text()


def test_a_unit_is_no_reason():
    rebuilt = read("several-units.log").reading.tables["rebuilt"]
    assert set(rebuilt["component"]) == {"shop-0.2-inplace"}
    assert rebuilt["reason"].tolist() == ["", "", "Source file changed", "Shop.Price changed"]
    assert not findings("several-units.log")


def test_stacks_modules_go_to_their_own_packages():
    rebuilt = read("stack-interleaved.log").reading.tables["rebuilt"]
    packages = rebuilt["component"].str.removeprefix("library for ").tolist()
    assert packages == ["ledger-1.0", "mailer-2.0", "ledger-1.0"]


@pytest.mark.parametrize(
    ("name", "reasons"),
    [
        ("stack-package-reasons.log", ["flags changed from", "local file changes: src/Mailer"]),
        (
            "cabal-package-reasons.log",
            ["file src/Ledger/Entry.hs changed", "dependency rebuilt", "configuration changed"],
        ),
    ],
)
def test_a_build_tools_reasons_are_read(name, reasons):
    packages = record(read(name))["packages"]
    assert (packages[0]["package"], packages[-1]["package"]) == ("ledger-1.0", "mailer-2.0")
    for row, reason in zip(packages, reasons, strict=True):
        assert row["reason"].startswith(reason)


@pytest.mark.parametrize(
    ("name", "first", "evidence", "step"),
    [
        ("stack-interleaved.log", "flags-changed", "3 of 3", "--work-dir"),
        ("built-four-times.log", "compiled-repeatedly", "4 times, in 2 components", "profiling"),
        ("splice-across-components.log", "splice-rebuilds", "such as Uses", "labkit rebuilds"),
        ("huge-residency.txt", "large-heap", "8.38 GiB is live", "-hT"),
        ("idle-server.txt", "idle-gc", "600 of 620", "-Iw60"),
        ("nursery-N8.txt", "small-nursery", "3.74 MiB", "-A16m"),
        ("wasted-sparks.txt", "wasted-sparks", "40 of 500,000", "overflowed"),
        ("addresses.hp", "growing-heap", "0x4a10b8", "-l and read the eventlog"),
    ],
)
def test_the_cause_that_matters_most_is_first(name, first, evidence, step):
    finding = read(name).findings[0]
    assert finding.id == first
    assert evidence in finding.evidence
    assert step in finding.advice


def test_two_packages_may_each_have_a_file_of_one_name():
    other = [("executable 'post' for ledger", "library for mailer"), (".p_o", ".o")]
    assert not findings("built-four-times.log", changes=other)


def test_an_impossible_split_is_not_quoted():
    found = findings("major-time-missing.txt")
    assert "no heap of 286 MiB is collected in 1.00 ms" in found["miscounted"].evidence
    assert "major ones" not in found["low-productivity"].evidence
    assert "small-nursery" not in found


@pytest.mark.parametrize(
    ("name", "flags", "unfit"),
    [
        ("huge-residency.txt", "", ["-O32g", "-xn"]),
        ("nonmoving-already.txt", "", ["-xn"]),
        ("addresses.hp", "", ["-hi"]),
        ("idle-server.txt", "-Iw60", ["-Iw60"]),
        ("major-time-missing.txt", "-F3 -O2g", ["-F3", "-O"]),
        ("major-time-missing.txt", "-G1", ["-xn", "-O", "-A"]),
    ],
)
def test_no_flag_is_advised_that_the_run_has_or_cannot_use(name, flags, unfit):
    assert (given := advice(name, flags=flags))
    assert not [flag for flag in unfit if flag in given]


def test_flags_rule_a_cause_out():
    assert "idle-gc" not in findings("idle-server.txt", flags="-I0")
    assert "small-nursery" not in findings("nursery-N8.txt", flags="-A32m")


def test_the_non_moving_collector_needs_the_threaded_runtime():
    assert "-threaded" in findings("unthreaded.txt")["long-pauses"].advice


def test_a_sync_of_the_non_moving_collector_is_a_pause():
    log = read("nonmoving-already.txt", changes=[('"0.009652"', '"0.900000"')])
    assert log.reading.figures["max_pause_s"] == 0.9
    assert any("sync" in finding.advice for finding in log.findings)


def test_a_profiled_run_has_no_finding_about_time():
    assert not findings("heap-profiled.log")
    assert findings("heap-profiled.log", changes=[("'-hT' ", "")])
    assert not findings("huge-residency.txt", flags="-p").keys() - {"large-heap"}


def test_a_run_folder_shows_what_the_files_did(tmp_path):
    names = ["built-four-times.log", "stack-package-reasons.log", "info-tables.eventlog"]
    names += ["hyperfine-ignored-status.json", "heap-profiled.log", "addresses.hp"]
    files = [str(LOGS / name) for name in names]
    stored = logs_of(STUDY.run(InspectSettings(files=files, out=str(tmp_path / "run"))))
    assert result_of(stored).text() == result_of(read_files(files)).text()
    assert len(charts.details(stored)) > len(files)
