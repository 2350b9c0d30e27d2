"""`labkit read`: findings on real runs, and its report."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import labkit
from labkit.commands.read import charts
from labkit.commands.read.digest import digest
from labkit.commands.read.result import logs_of, result_of
from labkit.commands.read.sources import read_contents, read_each, read_files
from labkit.files import bundled
from labkit.formats import any_format
from labkit.measure.published import load_published

LOGS = Path(__file__).parent / "logs"


def ids(path):
    return [finding["id"] for finding in labkit.read(path)["findings"][0]]


def published_summary(variant):
    """The study's figures, in the runtime's layout."""
    table = load_published("parallel_gc")
    value = table[table["variant"] == variant].set_index("metric")["value"]
    lines = [
        f"{value['allocated']:,.0f} bytes allocated in the heap",
        f"{value['copied']:,.0f} bytes copied during GC",
        f"Parallel GC work balance: {value['work balance']}%" if "work balance" in value else "",
        "TASKS: 10 (1 bound, 9 peak workers (9 total), using -N4)",
    ]
    for label, name in (("MUT", "MUT"), ("GC", "GC"), ("Total", "total")):
        cpu_s, elapsed_s = value[f"{name} cpu"], value[f"{name} elapsed"]
        lines.append(f"{label} time {cpu_s:.3f}s ({elapsed_s:.3f}s elapsed)")
    return "\n".join(lines)


def test_the_studys_first_summary_gets_its_advice_and_the_second_does_not(cli):
    text = f"{published_summary('-N4')}\n{published_summary('-N4 -qg')}"
    before, after = json.loads(cli("read", "-", "--json", input=text).stdout)
    assert [finding["id"] for finding in before["findings"]] == ["parallel-gc", "low-productivity"]
    assert "13.8%" in before["findings"][0]["evidence"]
    assert "-qg" in before["findings"][0]["advice"]
    assert [finding["id"] for finding in after["findings"]] == ["miscounted"]
    assert (before["file"], before["complete"], before["gc_cpu_s"]) == ("-", True, 894.988)
    assert "max_residency_bytes" not in before


@pytest.mark.parametrize(("flag", "file"), [("-S", "stderr"), ("-l", "probe.eventlog")])
def test_a_healthy_run_has_no_finding_but_what_a_busy_machine_causes(record, flag, file):
    of_elapsed_time = {"small-nursery", "low-productivity", "long-pauses"}
    assert set(ids(record("churn 3000000", flag) / file)) <= of_elapsed_time


def test_a_run_that_hardly_collects_has_no_finding():
    lines = (LOGS / "wasted-sparks.txt").read_bytes().splitlines(keepends=True)
    (log,) = read_contents([("log", b"".join(line for line in lines if b"SPARKS" not in line))])
    assert (log.reading.damage, log.findings) == ("", [])


@pytest.mark.parametrize(
    ("mode", "flags", "file", "finding"),
    [
        ("keep 1000000", "-N2 -s", "stderr", "parallel-gc"),
        ("keep 1000000", "-A64k -t", "stderr", "low-productivity"),
        ("keep 1000000", "-A16k -O1g -s", "stderr", "small-nursery"),
        ("leak", "-S", "stderr", "growing-heap"),
        ("leak", "-l", "probe.eventlog", "growing-heap"),
        ("leak", "-hT -i0", "probe.hp", "growing-heap"),
        ("idle", "-S", "stderr", "idle-gc"),
        ("idle", "-l", "probe.eventlog", "idle-gc"),
    ],
)
def test_a_real_trouble_is_found(record, mode, flags, file, finding):
    assert finding in ids(record(mode, flags) / file)


@pytest.mark.parametrize(
    ("mebibytes", "is_leak"),
    [
        ([*range(1, 41), 20, 1], True),
        ([*range(1, 41), *range(40, 0, -1)], False),
        ([10, 20, 30, *[40] * 40], False),
    ],
)
def test_a_heap_that_grows_until_the_exit_is_told_from_one_that_does_not(mebibytes, is_leak):
    samples = ["", *(f"THUNK\t{size * 2**20}\n" for size in mebibytes), ""]
    text = "".join(f"BEGIN_SAMPLE {t}\n{bands}END_SAMPLE {t}\n" for t, bands in enumerate(samples))
    (log,) = read_contents([("profile", f'JOB "p"\n{text}'.encode())])
    assert [finding.id for finding in log.findings] == (["growing-heap"] if is_leak else [])


def test_the_advice_against_idle_collections_ends_the_finding(record):
    assert "idle-gc" not in ids(record("idle", "-S -Iw60") / "stderr")


@pytest.mark.parametrize(
    ("text", "finding", "evidence"),
    [
        (
            "Gen 0 9 colls, 0 par 0.1s 0.1s 0.01s 0.02s\nGen 1 2 colls, 0 par 1.0s 1.0s 0.5s 0.75s",
            "long-pauses",
            "750 ms",
        ),
        (
            "Gen 0 9 colls, 9 par 0.1s 0.1s 0.01s 0.02s\n"
            "Gen 1 2 colls, 1 par 0.1s 0.1s 0.01s 0.02s\n"
            "TASKS: 6 (1 bound, 5 peak workers (5 total), using -N2)",
            "parallel-gc",
            "Work balance is 0.0%",
        ),
        ("18,446,744,073,709,551,000 bytes maximum slop", "miscounted", "wrapped"),
        ("9,000,000 bytes maximum residency\n8 MB total memory in use", "miscounted", "repeats"),
    ],
)
def test_a_finding_quotes_its_evidence(text, finding, evidence):
    (found,) = read_contents([("log", text.encode())])[0].findings
    assert found.id == finding
    assert evidence in found.evidence


def test_a_failed_row_of_an_hls_table_never_wins():
    text = b"version,name,success,samples,startup,totalT\n"
    text += b"a,e,True,1,1,9\nb,e,False,1,1,0\nc,e,True,1,1,5\n"
    table = charts.details(read_contents([("table", text)]))[-1]
    assert table.frame.to_numpy().tolist() == [["total time", "9.00 s", "failed", "5.00 s", "c"]]


def test_the_tables_are_data_frames_with_units(record):
    (tables,) = labkit.read(record("leak", "-S") / "stderr")["tables"]
    assert {"live_bytes", "gc_elapsed_s"} <= set(tables.collections.columns)


def test_a_report_stands_without_its_logs_and_keeps_names_as_text(record, tmp_path, contents):
    profile = (record("leak", "-hT -i0") / "probe.hp").read_text()
    for name, band in (("a.hp", "=1+1"), ("b.hp", "NA")):
        renamed = profile.replace("ghc-prim:GHC.Types.:", band).replace("probe", "/home/ann/probe")
        (tmp_path / name).write_text(renamed)
    files = [tmp_path / "a.hp", tmp_path / "b.hp", record("leak", "-l") / "probe.eventlog"]
    labkit.read(files, out=tmp_path / "run")
    expected = list(map(digest, read_files(files)))
    files[0].unlink()
    again = labkit.run("inspect", {"redraw": tmp_path / "run"})
    for stored, log in zip(logs_of(again), expected, strict=True):
        assert stored.findings == log.findings
        assert stored.reading.tables.keys() == log.reading.tables.keys()
    assert [log.reading.tables["peak"]["band"][0] for log in logs_of(again)[:2]] == ["=1+1", "NA"]
    assert "\n'=1+1," in (again.folder / "series/run-1.peak.csv").read_text()
    assert "The largest changes by band" in (again.folder / "report.html").read_text()
    assert not [path for path, data in contents(tmp_path / "run").items() if b"/home/ann" in data]


def test_a_long_log_is_drawn_from_few_rows_that_keep_its_extremes(record):
    (log,) = read_files([record("keep 1000000", "-A16k -O1g -l") / "probe.eventlog"])
    assert len(log.reading.tables["collections"]) > 5000
    tables = digest(log).reading.tables
    assert max(map(len, tables.values())) <= 1200
    assert tables["pauses"]["pause_s"].max() == log.reading.figures["max_pause_s"]
    activity, spans = tables["activity"], log.reading.tables["activity"]
    drawn_s = ((activity["end_s"] - activity["start_s"]) * activity["share"]).sum()
    assert drawn_s == pytest.approx((spans["end_s"] - spans["start_s"]).sum(), rel=0.01)
    assert len(charts.details([digest(log)])) == 6


def test_bad_input_is_one_line(cli, tmp_path):
    (tmp_path / "notes").write_text("hello")
    (tmp_path / "huge").touch()
    os.truncate(tmp_path / "huge", 2**30 + 1)
    causes = {"absent": "is missing", ".": "is a folder", "notes": "nothing", "huge": "1.00 GiB"}
    for name, cause in causes.items():
        result = cli("read", name, "--json", cwd=tmp_path)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
        assert cause in result.stderr


def test_several_files_are_one_data_frame(record):
    table = labkit.read([record("leak", "-S") / "stderr", record("leak", "-l") / "probe.eventlog"])
    assert table["format"].tolist() == ["rts-gclog", "eventlog"]
    assert pd.isna(table["events"][0])


def test_a_good_file_is_printed_beside_bad_ones(cli, tmp_path):
    (tmp_path / "notes").write_text("hello")
    result = cli("read", "notes", LOGS / "idle-server.txt", "absent", "--json", cwd=tmp_path)
    assert result.returncode == 2
    assert [run["gc_cpu_s"] for run in json.loads(result.stdout)] == [54.2]
    first, second = result.stderr.splitlines()
    assert "notes holds nothing" in first
    assert "absent is missing" in second


def test_gzip_is_read_from_a_pipe():
    packed = gzip.compress((LOGS / "info-tables.eventlog").read_bytes())
    argv = [sys.executable, "-m", "labkit", "read", "-", "--json"]
    (run,) = json.loads(subprocess.run(argv, input=packed, capture_output=True, check=True).stdout)
    assert (run["events"], run["complete"]) == (400, True)


def test_logs_are_read_without_pandas(cli):
    files = [
        bundled("data") / "examples/default.log",
        *LOGS.glob("*.[ehjl]*"),
        *LOGS.glob("[i-n]*.txt"),
    ]
    result = cli("read", *files, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0
    assert "click" in loaded
    assert not {"pandas.core", "altair"} & loaded


def test_runs_past_the_limit_are_named_and_the_rest_summed_up(tmp_path, monkeypatch):
    monkeypatch.setattr(any_format, "MOST_RUNS", 30)
    (tmp_path / "many").write_text((LOGS / "idle-server.txt").read_text() * 31)
    logs, (refusal,) = read_each([tmp_path / "many"])
    assert "over 30 runs" in refusal
    assert result_of(logs).text().endswith("--json gives: 10.\n  idle-gc: 10")


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("", "[1 of 2] Compiling M{0} ( M{0}.hs, M{0}.o ) [TH]\n"),
        ("version,name,success,samples,startup,totalT\n", "v{0},n{0},True,1,1,9\n"),
    ],
)
def test_a_long_table_is_printed_in_part(head, row):
    text = head + "".join(map(row.format, range(12_000)))
    result = result_of(read_contents([("long", text.encode())]))
    assert result.as_json()[0]["rows"] == 12_000
    assert "of 12,000 rows are shown" in result.text()
    assert len(result.text()) < 50_000


def test_a_new_format_is_one_file(tmp_path):
    (tmp_path / "ticks.py").write_text(
        "from labkit.formats.format import TextFormat\n"
        "from labkit.formats.reading import Reading\n"
        "def read(text):\n"
        "    yield Reading('ticks', {'ticks': sum(line == 'tick' for _, line in text.lines())})\n"
        "names = {'ticks': 'ticks heard'}\n"
        "FORMATS = [TextFormat('ticks', 'clock', marks=['tick'], read=read, figure_names=names)]\n"
    )
    script = (
        "import runpy, labkit.formats; labkit.formats.__path__.append('.');"
        "runpy.run_module('labkit', run_name='__main__')"
    )
    argv = [sys.executable, "-c", script, "read", "-"]
    done = subprocess.run(argv, input="tick\ntick\n", cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "standard input: clock\n  ticks heard  2\n"
