import os
import subprocess
from pathlib import Path

import pytest

from labkit import InputError
from labkit.haskell.build import run_ghc
from labkit.haskell.heap_graph import linking as walker
from labkit.haskell.linked_code import linked_objects
from labkit.studies.interning import copy_wrapper
from labkit.studies.interning.points import fullest, read_points
from labkit.studies.interning.programs import builds_for, link_program
from labkit.studies.interning.workload import COMPILER_SOURCES, WORKLOAD_SOURCES
from labkit.studies.interning.wrapper import POLICIES, SOURCES, Build, Sharing
from labkit.toolchains.ghc import find_ghc

PRESSURE = Path(__file__).with_name("Pressure.hs")
HELLO = 'main :: IO ()\nmain = putStrLn "hello"\n'


@pytest.fixture(scope="module", params=["8.10.7", "9.12.1"])
def ghc(request):
    return find_ghc(request.param)


@pytest.fixture(scope="module")
def pressure(ghc):
    return link_program(ghc, PRESSURE, ["-O", "-Wall", "-Werror"], builds_for(["threaded"]))


def execute(executable, flags="", **environment):
    argv = [executable, "+RTS", *flags.split()]
    return subprocess.run(argv, capture_output=True, text=True, env=os.environ | environment)


@pytest.mark.parametrize(
    ("runtime", "flags"),
    [
        ("serial", ""),
        ("serial", "-A8k"),
        ("serial", "-A8k -c"),
        ("serial", "-A8k -G1"),
        ("serial", "-A16k -G3"),
        ("serial", "-A64k --nonmoving-gc"),
        ("threaded", "-A64k -N2"),
        ("threaded", "-A16k -N2 -qg"),
        ("threaded", "-A64k -N2 -c"),
        ("threaded", "-A64k -N2 --nonmoving-gc"),
    ],
)
def test_every_policy_and_range_prints_the_stock_answer(pressure, runtime, flags):
    stock = execute(pressure.executable(Build("serial", None)))
    assert stock.returncode == 0
    assert len(stock.stdout.split(",")) > 40
    for policy in ("control", *POLICIES):
        for low, high in ((-16, 255), (0, 0), (-4096, 65535)):
            environment = Sharing(policy, low, high).environment
            shared = execute(pressure.executable(Build(runtime, "intern")), flags, **environment)
            assert (shared.stdout, shared.stderr) == (stock.stdout, ""), environment


def test_a_profiling_build_prints_the_stock_answer_under_every_kind_of_profile(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    builds = [Build("serial", None), Build("serial", "intern")]
    program = link_program(find_ghc("9.2.8"), PRESSURE, ["-O", "-prof"], builds)
    stock, wrapped = map(program.executable, builds)
    expected = execute(stock).stdout
    assert len(expected.split(",")) > 40
    for policy in POLICIES:
        for flag in ("-hc", "-hr", "-hb"):
            shared = execute(wrapped, f"-A64k -i0.01 {flag}", LABKIT_INTERN=policy)
            assert (shared.stdout, shared.stderr) == (expected, ""), (policy, flag)


def test_a_wrapper_that_was_compiled_for_another_layout_refuses_to_start(tmp_path):
    (tmp_path / "Main.hs").write_text(HELLO)
    copy_wrapper(tmp_path)
    for arguments in (["-c", "intern.c"], ["Main.hs", "intern.o", "-prof"]):
        run_ghc(find_ghc("9.2.8"), arguments, tmp_path, "Main.hs")
    result = execute(tmp_path / "Main")
    assert (result.returncode, result.stdout) == (2, "")
    assert "another layout under -prof" in result.stderr


def test_the_pressure_program_would_catch_a_wrong_wrapper(pressure):
    stock = execute(pressure.executable(Build("serial", None)))
    wrong = execute(pressure.executable(Build("serial", "intern")), LABKIT_INTERN="ignore-tag")
    assert wrong.stdout != stock.stdout


def test_constructors_beyond_the_last_table_are_left_alone(ghc, pressure, tmp_path):
    def table_bytes(executable):
        result = execute(executable, "-A8k", LABKIT_POINTS=str(tmp_path / "points"))
        assert result.stdout == execute(pressure.executable(Build("serial", None))).stdout
        return read_points((tmp_path / "points").read_text())[-1].table_bytes

    build = Build("serial", "intern")
    for name in build.c_files:
        flags = ["-optc-O2", "-optc-DINTERN_SLOTS=4", "-o", tmp_path / f"{name}.o"]
        run_ghc(ghc, ["-c", name, *flags], SOURCES, name)
    objects = [f"{name}.o" for name in build.c_files]
    arguments = [PRESSURE, "-outputdir", ".", *objects, *build.link_flags, "-o", "few"]
    run_ghc(ghc, arguments, tmp_path, "few")
    assert (
        0 < table_bytes(tmp_path / "few") <= 4 * 8192 < table_bytes(pressure.executable(build)) / 4
    )


def test_the_range_is_shared_to_both_its_ends_and_no_further(ghc, tmp_path):
    (tmp_path / "Main.hs").write_text(
        "import Data.Int\nimport System.Mem\n"
        "main = do\n"
        "  let values = [fromIntegral (n `mod` 20 - 10) :: Int16 | n <- [1 .. 20000 :: Int]]\n"
        "  print (sum values) >> performMajorGC >> print (sum (reverse values))\n"
    )
    program = link_program(ghc, tmp_path / "Main.hs", [], builds_for([]))

    def live(variant, low, high):
        points = tmp_path / "points"
        environment = Sharing(variant, low, high).environment | {"LABKIT_POINTS": str(points)}
        execute(program.executable(Build("serial", "intern")), **environment)
        return fullest(read_points(points.read_text())).live_bytes

    for policy in POLICIES:
        for low, high, values in ((-3, 4, 8), (0, 0, 1), (-10, 9, 20), (-1000, 1000, 20)):
            saved = live("control", low, high) - live(policy, low, high)
            assert round(saved / 16_000) == values


def test_sources_are_clean_under_wall(ghc, tmp_path):
    for folder in (WORKLOAD_SOURCES, COMPILER_SOURCES):
        flags = ["-Wall", "-Werror", "-fno-code", "-package", "ghc", "-outputdir", tmp_path]
        run_ghc(ghc, ["Main.hs", *flags], folder, folder.name)
    flags = ["-optc-Wall", "-optc-Werror", f"-I{walker.SOURCES}"]
    for folder in (SOURCES, walker.SOURCES):
        names = [source.name for source in folder.glob("*.c")]
        assert len(linked_objects(ghc, folder, names, flags)) >= 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-dynamic"], "linked dynamically"),
        (["-debug"], "not one that it knows"),
    ],
)
def test_a_build_that_would_share_nothing_refuses_to_start(ghc, tmp_path, flags, cause):
    (tmp_path / "Main.hs").write_text(HELLO)
    copy_wrapper(tmp_path)
    run_ghc(ghc, ["Main.hs", "intern.c", "-optc-O2", *flags], tmp_path, "Main.hs")
    result = execute(tmp_path / "Main")
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


@pytest.mark.parametrize("version", ["9.2.8", "9.6.7", "9.8.4", "9.10.2"])
def test_the_other_compilers_collectors_share_too(version, tmp_path):
    build, points = Build("threaded", "intern"), tmp_path / "points"
    program = link_program(find_ghc(version), PRESSURE, ["-O0"], [build]).executable(build)
    for flags in ("-A64k -N2", "-A64k -N2 -qg"):
        expected = execute(program, flags, LABKIT_INTERN="control").stdout
        assert len(expected.split(",")) > 40
        assert execute(program, flags, LABKIT_POINTS=str(points)).stdout == expected
        assert read_points(points.read_text())[-1].table_bytes > 0


def test_a_dynamic_build_is_refused_however_it_was_asked_for(ghc, tmp_path):
    (tmp_path / "Main.hs").write_text(HELLO)
    with pytest.raises(InputError, match="linked dynamically"):
        link_program(ghc, tmp_path / "Main.hs", ["-dynamic"], builds_for([]))


@pytest.mark.parametrize("given", ["", "5", "9:1", "0:2000000", "0:15x", "0:99999999999999999999"])
def test_a_bad_range_is_refused(pressure, given):
    result = execute(pressure.executable(Build("serial", "intern")), LABKIT_INTERN_RANGE=given)
    assert (result.returncode, result.stdout) == (2, "")
    assert "LABKIT_INTERN_RANGE" in result.stderr


def test_copying_the_wrapper_never_overwrites_a_users_file(tmp_path):
    copy_wrapper(tmp_path / "cbits")
    copy_wrapper(tmp_path / "cbits")
    (tmp_path / "cbits/intern.c").write_text("mine")
    with pytest.raises(InputError, match="already there"):
        copy_wrapper(tmp_path / "cbits")
    assert (tmp_path / "cbits/intern.c").read_text() == "mine"
