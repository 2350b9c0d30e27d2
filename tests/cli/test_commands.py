import re
import subprocess
import sys

import pytest

from labkit.cli import main
from labkit.cli.parameter_files import read_parameters
from labkit.errors import InputError
from labkit.toolchains.ghc import find_ghc


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Missing command"),
        ("reproduse", "There are: .*reproduce"),
        ("reproduce parallel-gc", "The studies are: .*parallel_gc"),
        ("reproduce --scale huge", "'smoke', 'quick' or 'paper'"),
        ("reproduce --fresh --out x", "Leave out --fresh or --out"),
        ("run nothing", "or one of: .*parallel_gc"),
        ("run parallel_gc -p ronds 3", "Did you mean 'rounds'.*compilers, .*workloads"),
        ("run parallel_gc -p rounds=3 --scale smoke", "two words"),
        ("run parallel_gc -p rounds 3 -p rounds 4", "given twice"),
        ("run parallel_gc -p rounds -3", "greater than or equal to 1"),
        ("run parallel_gc -p workloads lexer", "'compiler', 'allocator' or 'parallel'"),
        ("run parallel_gc -p compilers [8.10.7,9.4]", "'9.4' is neither.*9.12.1"),
        ("run parallel_gc -p redraw nowhere", "not a run folder"),
        ("run parallel_gc -f nowhere.yaml", "nowhere.yaml: No such file"),
        ("run compare --scale smoke", "Unknown parameter 'scale'"),
        ("compare true", "at least 2 items"),
        ("compare", "Missing argument 'CMD"),
        ("compare true true --rounds 0", "rounds = '0'"),
        ("compare true true --out /dev/null", "is a file"),
    ],
)
def test_bad_input_gets_one_line_before_anything_is_installed(
    arguments, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("LABKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert re.fullmatch(f"labkit: .*{message}.*\n", err)
    assert [path.name for path in tmp_path.rglob("*")] in ([], ["runs"])


def test_help_loads_no_heavy_library():
    argv = [sys.executable, "-X", "importtime", "-m", "labkit", "--help"]
    result = subprocess.run(argv, capture_output=True, text=True, check=True)
    assert "reproduce" in result.stdout
    assert not re.search(r"\b(pandas|altair|pydantic|papermill)\b", result.stderr)


def test_list_gives_parameters_with_defaults_and_meanings(capsys):
    assert main(["list"]) == 0
    assert re.search(
        r'workloads +\["compiler", "allocator", "parallel"\] +any of', capsys.readouterr().out
    )


def test_doctor_gives_cores_load_and_how_to_remove_each_toolchain(capsys):
    prefix = find_ghc("8.10.7").executable.parent.parent
    assert main(["doctor"]) == 0
    out = capsys.readouterr().out
    assert re.search(r"usable cores +\d+ .*affinity \d+, cgroup quota", out)
    assert "load average" in out
    assert re.search(rf"ghc-8.10.7 +installed, [\d.]+ GiB +to remove: rm -rf {prefix}\n", out)


def test_doctor_installs_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("LABKIT_CACHE", str(tmp_path / "cache"))
    assert main(["doctor"]) == 0
    assert re.search(r"ghc-9.12.1 +not installed \(\d+ MiB to download", capsys.readouterr().out)
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_parameter_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    text = "# mine\n\n  rounds: 3  \n  commands:\n  - é -x=1\n  - -qg\n"
    (tmp_path / "p.yaml").write_text(text, encoding, newline=newline)
    assert read_parameters(tmp_path / "p.yaml") == {"rounds": 3, "commands": ["é -x=1", "-qg"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"rounds: 3\nrounds: 4", "sets rounds twice"),
        (b"rounds = 3", "holds no parameters"),
        (b"a:\n\t- b", "line 2"),
        (b"a: caf\xe9", "in UTF-8"),
        (b"a: &x [1]\nb: *x", "alias"),
        (b"a: " + b"[" * 9999, "nests more than 20"),
        (b"#" * 2**21, "over 1 MiB"),
    ],
    ids=range(7),
)
def test_a_bad_parameter_file_is_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "p.yaml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_parameters(tmp_path / "p.yaml")
