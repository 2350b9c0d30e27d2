"""Flags reach the program that is meant, through real wrappers, or the command is refused."""

import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import labkit
from labkit import InputError, MeasurementError, Run
from labkit.commands.tune.identify import identify
from labkit.commands.tune.paste import cabal_line, what_to_paste
from labkit.commands.tune.received_flags import ReceivedFlags, read_received_flags
from labkit.commands.tune.settings import TuneSettings
from labkit.commands.tune.target import target_of


@pytest.fixture(scope="module")
def program(probe):
    return probe("-rtsopts")


@pytest.fixture
def script(tmp_path):
    def write(body):
        (tmp_path / "wrap").write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / "wrap").chmod(0o755)
        return str(tmp_path / "wrap")

    return write


@pytest.fixture(scope="module")
def hello_folder(sample_project):
    folder = sample_project("hello")
    (folder / "stack.yaml").write_text("resolver: ghc-9.12.1\nsystem-ghc: true\n")
    return folder


@pytest.fixture
def hello(hello_folder, build_tools, monkeypatch):
    monkeypatch.chdir(hello_folder)
    return lambda tool: subprocess.run([tool, "build"], check=True, capture_output=True)


def reached(command, **options):
    target, program = identify(target_of(command, TuneSettings(**options)))
    return shlex.join(target.words).replace("'{}'", "{}"), program


def tune(command, **options):
    return Run(labkit.tune(command, runs=6, report=False, **options).attrs["folder"])


@pytest.mark.parametrize(
    "wrapper", ["env A=1", "env --", "nice -n 1 --", "timeout 60", "nice env -- taskset ffffffff"]
)
def test_a_plain_wrapper_hands_the_flags_on(program, wrapper):
    words, found = reached(f"{wrapper} {program} churn 1 -- x")
    assert words == f"{wrapper} {program} churn 1 {{}} -- x"
    assert (found.name, found.build_tool, found.reads_ghcrts) == (Path(program).name, "", True)


@pytest.mark.parametrize(
    ("command", "place"),
    [
        ("cabal v2-run -v0 hello -- x", "{}"),
        ("env A=1 cabal run hello", "-- {}"),
        ("nice cabal exec -- hello", "{}"),
        ("stack run", "-- {}"),
        ("timeout 60 stack exec -- hello x", "{}"),
    ],
)
def test_flags_get_past_a_build_tool(hello, command, place):
    tool = "cabal" if "cabal" in command else "stack"
    hello(tool)
    words, found = reached(command)
    assert words == f"{command} {place}"
    assert (found.name, found.build_tool, found.reads_ghcrts) == ("hello", tool, False)


def test_a_build_tool_is_tuned_only_when_it_is_asked_for(hello, script):
    for command, options in (
        ("cabal bench", {}),
        ("cabal run hello {}", {}),
        ("cabal run hello", {"ghcrts": True}),
        (script("cabal run hello"), {}),
    ):
        with pytest.raises(InputError, match=r"cabal's own runtime.*`cabal list-bin NAME`"):
            reached(command, **options)
    with pytest.raises(InputError, match="cabal's own runtime"):
        tune(script('cabal --version "$@" 2>/dev/null'))
    assert reached("cabal {} build --dry-run")[1].name == "cabal"


def test_the_program_is_blamed_and_not_its_wrapper(probe):
    with pytest.raises(InputError, match=r"^Probe-\w+ refuses RTS options"):
        reached(f"nice {probe()} churn 1")
    with pytest.raises(InputError, match=r"exit status 127\. nice: .*absent"):
        reached("nice ./absent")


def test_no_line_to_paste_is_one_that_the_command_overrides(program, script):
    for command in (
        f"env GHCRTS=-A2m {program} churn 1",
        script(f'GHCRTS=-A2m exec {program} churn 1 "$@"'),
    ):
        run = tune(command)
        assert list(what_to_paste(run, ("-F4",)).lines) == ["command line", "Cabal"]
        overridden = what_to_paste(run, ("-A8m",))
        assert list(overridden.lines) == ["command line"]
        assert "own -A2m would override" in overridden.notes[0]


def test_flags_that_would_be_overridden_are_refused(program, script):
    with pytest.raises(InputError, match="Leave out --ghcrts"):
        tune(f"env GHCRTS=-A2m {program} churn 1", ghcrts=True)
    with pytest.raises(InputError, match="-A2m after labkit's flags"):
        tune(f"{program} churn 1 +RTS -A2m", ghcrts=True)
    with pytest.raises(InputError, match="-A2m after labkit's flags"):
        tune(script(f'exec {program} churn 1 "$@" +RTS -A2m'))
    with pytest.raises(InputError, match="did not list its flags"):
        tune(script(f'exec {program} churn 1 "$@" +RTS -A2m -s'))


def test_a_refused_flag_is_shown_above_the_usage_text(program):
    with pytest.raises(MeasurementError, match="unknown RTS option: --absent") as caught:
        tune(f"{program} churn 1 +RTS --absent")
    assert len(str(caught.value).splitlines()) < 15
    with pytest.raises(InputError, match="unknown RTS option: --absent"):
        tune(f"{program} churn 1", reset=f"{program} +RTS --absent")


FLAGS = st.lists(st.text("-AF2m' ", min_size=1), max_size=3)


@given(st.lists(st.sampled_from(["a b", "it's", "two\nlines", " +RTS "])), FLAGS, FLAGS)
def test_the_runtimes_list_is_read_whatever_the_arguments(arguments, earlier, later):
    def quoted(words):
        return "".join("'" + word.replace("'", "'\\''") + "' " for word in words)

    text = f"{quoted(['./my prog', *arguments])}+RTS {quoted([*earlier, '-sx', *later])}\n 1 bytes"
    assert read_received_flags(text, ["-sx"]) == ReceivedFlags("my prog", earlier, later)
    assert read_received_flags(text, ["-sy"]) is None


def test_the_line_for_cabal_builds_the_flags_in(hello_folder, build_tools, tmp_path):
    project = shutil.copytree(
        hello_folder, tmp_path / "hello", ignore=shutil.ignore_patterns("dist-*", ".stack-work")
    )
    with (project / "hello.cabal").open("a") as description:
        description.write(f"  {cabal_line('-K64m -A16m -F1.5 -I0')}\n")
    subprocess.run(["cabal", "build"], cwd=project, check=True, capture_output=True)
    built = subprocess.check_output(["cabal", "list-bin", "hello"], cwd=project, text=True)
    assert reached(built.strip())[1].built_in == ["-K64m", "-A16m", "-F1.5", "-I0"]
