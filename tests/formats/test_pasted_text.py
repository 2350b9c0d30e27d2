"""Real output of every text format, as people paste it, cut it and damage it."""

import gzip
import json
import subprocess
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labkit.formats import any_format
from labkit.formats.any_format import read_any
from labkit.formats.reading import UnreadableError
from labkit.toolchains.install import install
from labkit.toolchains.pins import load_pin

HLS = (
    "version, name, success, samples, startup, userT, totalT, ghcRebuilds, maxResidency\n"
    "old, hover after edit, True, 50, 2.00, 4.5896114e-2, 30.57, 51, 290MB\n"
    "new, hover after edit, False, 50, 1.97, 0.00, 0.00, 0, -1MB\n"
    "newer, hover after edit, True, 50, 1.90, 0.10, 20.25, 17, 128MB\n"
)
HYPERFINE = {
    "results": [
        {"command": "a", "mean": 0.25, "times": [0.125, 0.375], "exit_codes": [0, 0]},
        {"command": "b", "stddev": None, "times": [0.75], "exit_codes": [None]},
    ]
}
FORMATS = {
    "summary": "rts-summary",
    "log": "rts-gclog",
    "line": "rts-oneline",
    "pairs": "rts-machine-readable",
    "profile": "hp",
    "hls": "hls-bench",
    "hyperfine": "hyperfine",
    "counts": "cachegrind",
    "totals": "cachegrind",
    "calls": "callgrind",
    "sites": "dhat",
}


@pytest.fixture(scope="module")
def texts(record, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cachegrind")
    valgrind = install(load_pin("valgrind-3.27.1")) / "bin/valgrind"
    argv = [valgrind, "--tool=cachegrind", "--cachegrind-out-file=counts", "/bin/true"]
    totals = subprocess.run(argv, cwd=folder, capture_output=True, text=True, check=True).stderr
    for tool, program in (("callgrind", ["/bin/true"]), ("dhat", ["/bin/ls", "-d"])):
        argv = [valgrind, f"--tool={tool}", f"--{tool}-out-file={tool}", *program]
        subprocess.run(argv, cwd=folder, capture_output=True, check=True)
    flags = {"summary": "-s", "log": "-S", "line": "-t", "pairs": "-t --machine-readable"}
    return {
        **{k: (record("keep 200000", f"-N2 {v}") / "stderr").read_text() for k, v in flags.items()},
        "profile": (record("keep 200000", "-hT -i0") / "probe.hp").read_text(),
        "hls": HLS,
        "hyperfine": json.dumps(HYPERFINE, indent=2) + "\n",
        "counts": (folder / "counts").read_text(),
        "totals": totals,
        "calls": (folder / "callgrind").read_text(),
        "sites": (folder / "dhat").read_text(),
    }


def each_line(pattern):
    return lambda text: "".join(pattern.format(line) for line in text.splitlines()).encode()


DRESSES = {
    "CRLF": each_line("{}\r\n"),
    "indented": each_line("    {}  \n"),
    "quoted": each_line("> > {}\n"),
    "double-spaced": each_line("{}\n\n"),
    "GitHub log": each_line("2026-01-02T03:04:05.6789012Z \x1b[32m{}\x1b[0m\n"),
    "gh run view": each_line("build\tRun it\t2026-01-02T03:04:05.6789012Z {}\n"),
    "GitLab log": each_line("2026-01-02T03:04:05.678901Z 01E \x1b[0K{}\n"),
    "Jenkins log": each_line("[03:04:05] {}\n"),
    "docker log": each_line("#12 3.456 {}\n"),
    "nix log": each_line("my-app> {}\n"),
    "Markdown": lambda text: f"# Slow?\n\nWith `+RTS -s`:\n\n```\n{text}```\nWhy, é?\n".encode(),
    "from a page": lambda text: text.replace(" ", "\xa0").expandtabs().encode("utf-8-sig"),
    "PowerShell": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "no last newline": lambda text: text.rstrip().encode(),
}


def content(reading):
    tables = {name: table.to_csv() for name, table in reading.tables.items()}
    return reading.format, reading.figures, tables, reading.damage


@pytest.mark.parametrize(("name", "dress"), list(product(FORMATS, DRESSES)))
def test_a_pasted_text_reads_as_the_clean_one(texts, name, dress):
    (clean,) = read_any(texts[name].encode())
    assert (clean.format, clean.damage) == (FORMATS[name], "")
    (pasted,) = read_any(DRESSES[dress](texts[name]))
    if (name, dress) == ("totals", "no last newline"):  # it ends in a number, which may go on
        assert (pasted.figures, "may be cut" in pasted.damage) == (clean.figures, True)
    else:
        assert content(pasted) == content(clean)


def test_several_runs_in_one_file_come_in_its_order(texts):
    order = [name for name in FORMATS for _ in range(2)]
    found = read_any("\n".join(texts[name] for name in order).encode())
    alone = [read_any(texts[name].encode())[0] for name in order]
    assert list(map(content, found)) == list(map(content, alone))


@pytest.mark.parametrize("name", FORMATS)
@given(data=st.data())
def test_a_cut_text_gives_true_figures_and_says_where_it_ends(texts, name, data):
    (whole,) = read_any(texts[name].encode())
    try:
        (cut,) = read_any(texts[name][: data.draw(st.integers(0, len(texts[name])))].encode())
    except UnreadableError:
        return
    counts = {"gc_rows", "samples", "peak_bytes", "rows", "commands", "runs"}
    for figure, value in cut.figures.items():
        assert (
            value <= whole.figures[figure] if figure in counts else value == whole.figures[figure]
        )
    if name != "hls":  # a table may end after any row
        assert "line" in cut.damage or cut.figures == whole.figures


def test_a_count_that_may_be_cut_is_not_taken_for_whole():
    (short,) = read_any(b"==1== I refs:        139")
    (doubtful,) = read_any(b"==1== I refs:        139,195")
    assert (short.figures, doubtful.figures) == ({}, {"instructions": 139195})
    assert short.damage == doubtful.damage == "line 1 has no end, so its count may be cut short"


@pytest.mark.parametrize("name", FORMATS)
@given(place=st.floats(0, 1), noise=st.binary(min_size=1, max_size=20), lost=st.integers(0, 50))
def test_a_damaged_text_never_crashes(texts, name, place, noise, lost):
    data = texts[name].encode()
    at = int(place * len(data))
    try:
        readings = read_any(data[:at] + noise + data[at + lost :])
    except UnreadableError:
        return
    assert all(reading.figures or reading.tables or reading.damage for reading in readings)


def test_damage_in_the_middle_is_placed(texts):
    for name, mark in (("log", "(Gen:"), ("profile", "\t"), ("hls", "newer")):
        lines = texts[name].split("\n")
        number = max(n for n, line in enumerate(lines, start=1) if mark in line)
        lines[number - 1] = lines[number - 1].replace("0", "O").replace("\t", "\tx")
        assert f"line {number}" in read_any("\n".join(lines).encode())[0].damage


def test_a_part_of_a_summary_has_only_its_own_figures():
    pasted = b",552 bytes copied during GC\n  GC      time  894.988s   (254.146s elapsed)\n"
    (reading,) = read_any(pasted)
    assert reading.figures == {"gc_cpu_s": 894.988, "gc_elapsed_s": 254.146}
    assert "lacks bytes allocated" in reading.damage


def test_the_three_forms_of_statistics_agree(texts):
    summary, line, pairs = (read_any(texts[k].encode())[0] for k in ("summary", "line", "pairs"))
    for other in (line, pairs):
        assert other.figures["allocated_bytes"] == pytest.approx(
            summary.figures["allocated_bytes"], rel=0.01
        )
    assert not {"copied_bytes", "total_cpu_s"} & line.figures.keys()
    assert pairs.figures["capabilities"] == summary.figures["capabilities"] == 2


def test_an_hls_table_has_units_and_no_figure_for_a_missing_one():
    aligned = HLS.replace(", ", "    ")
    markdown = "".join(f"| {line.replace(',', ' |')} |\n" for line in HLS.splitlines())
    retitled = HLS.replace("maxResidency", "Max Residency")
    for text in (HLS, retitled, aligned, markdown.replace("\n", "\n|---|:--:|\n", 1)):
        table = read_any(text.encode())[0].tables["benchmarks"]
        assert table["name"].tolist() == ["hover after edit"] * 3
        assert table["waiting_s"].tolist() == [0.045896114, 0, 0.1]
        assert table["max_residency_bytes"].fillna(-1).tolist() == [290 * 2**20, -1, 2**27]


def test_hyperfines_failed_runs_are_marked(texts):
    runs = read_any(texts["hyperfine"].encode())[0].tables["runs"]
    assert runs["failed"].tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"\x1f\x8b\x08", "is compressed"),
        (b"hello, world\n", "holds nothing that labkit reads"),
        (b'{"results": [{"id": 1}]}', "holds nothing"),
        (b'{"results": ' + b"[" * 10**5, "holds nothing"),
        (b"PK\x03\x04", "Unpack it"),
        (gzip.compress(b"hello" * 9, mtime=0)[:-8] + bytes(8), "damaged gzip"),
        (b'{"dhatFileVersion":2,"mode":"copy","bklt":false,"pps":[]}', "--mode=heap"),
        (
            b"1,000 bytes allocated in the heap\n500 bytes copied during GC\n"
            b"4,096 maximum heap size\nGC    time:    0.170s\n",
            "Idris",
        ),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_look_alike_is_refused_with_the_cause(data, cause):
    with pytest.raises(UnreadableError, match=cause):
        read_any(data)


def test_a_cut_gzip_file_gives_its_beginning(texts):
    packed = gzip.compress((texts["summary"] * 2).encode())
    first, second = read_any(packed[:-4])
    assert (first.damage, first.figures) == ("", second.figures)
    assert "gzip file is cut" in second.damage


def test_the_limit_is_on_the_unpacked_size(monkeypatch):
    monkeypatch.setattr(any_format, "MOST_TEXT_BYTES", 2**20)
    with pytest.raises(UnreadableError, match=r"over 1\.00 MiB"):
        read_any(gzip.compress(b"\n" * (2**20 + 1)))


@pytest.mark.parametrize("name", ["log", "profile", "hls", "pairs"])
def test_lines_are_whole_and_numbered_however_long_the_text(texts, name):
    before = "x" * 600_000 + "\r\n" + "some \N{GRINNING FACE} output\r\n" * 20_000
    (clean,), (late,) = read_any(texts[name].encode()), read_any((before + texts[name]).encode())
    assert (content(late), late.line) == (content(clean), clean.line + 20_001)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", ["sites", "hyperfine"])
def test_json_that_a_tool_has_rewritten_reads_the_same(texts, name, indent):
    (clean,) = read_any(texts[name].encode())
    reordered = dict(reversed(json.loads(texts[name]).items()))
    (rewritten,) = read_any(json.dumps(reordered, indent=indent).encode())
    assert content(rewritten) == content(clean)


def test_dhats_header_alone_is_no_run_that_allocated_nothing():
    (reading,) = read_any(b'{"dhatFileVersion":2,"mode":"heap"}')
    assert (reading.figures, reading.damage) == ({}, "is cut or damaged at line 1")


def test_a_command_keeps_its_characters():
    command = "echo \N{GREEK SMALL LETTER LAMDA}\N{GRINNING FACE}"
    text = json.dumps({"results": [{"command": command, "times": [1]}]}, ensure_ascii=False)
    assert read_any(text.encode())[0].tables["runs"]["command"].tolist() == [command]


def test_an_hls_header_with_no_rows_says_so_unless_there_is_more_to_read():
    header = HLS.splitlines(keepends=True)[0]
    assert read_any(header.encode())[0].damage == "no row follows the header at line 1"
    assert [each.figures for each in read_any((header + HLS).encode())] == [{"rows": 3}]
