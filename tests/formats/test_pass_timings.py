import random
import subprocess

import pytest

import labkit
from labkit.formats.any_format import read_any
from labkit.formats.pass_timings import PHASES, pass_of
from labkit.toolchains.ghc import find_ghc, ghc_environment

TIMINGS = b"""Parser [A]: alloc=10 time=1.000
Simplify [expr]: alloc=20 time=2.000
ByteCodeGen [Ghci1]: alloc=20 time=2.000
systool:linker: alloc=10 time=1.000
Renamer/typechecker [A]: alloc=150 time=15.000
Float out(FOS {Lam = Just 0,
               OverSatApps = False}) [A]: alloc=70 time=7.000
CodeGen [A]: alloc=80 time=8.000
systool:as: alloc=5 time=0.500
"""


def test_a_splice_is_taken_out_of_the_type_checker():
    (reading,) = read_any(TIMINGS)
    (module,) = reading.tables.records("modules", 9)
    assert [module[phase] for phase in PHASES] == pytest.approx([0.01, 0.005, 0.007, 0.008, 0.001])
    assert (module["module"], module["allocated_bytes"], reading.figures["rows"]) == ("A", 310, 8)
    assert "Float out" in set(reading.tables["passes"]["pass"])


def test_a_cut_number_is_not_read():
    (reading,) = read_any(TIMINGS[:-3])
    assert (reading.figures["rows"], reading.damage) == (7, "is cut or damaged at line 9")


def test_any_figures_are_read_back():
    chance = random.Random(1)
    for _ in range(200):
        size, time_us = chance.randrange(10**13), chance.randrange(10**10)
        found = pass_of(f"Demand analysis (x) [A.B']: alloc={size} time={time_us / 1000:.3f}")
        assert (found.module, found.phase, found.allocated_bytes) == ("A.B'", "simplifier", size)
        assert found.cpu_s == pytest.approx(time_us / 1e6)


@pytest.mark.parametrize("ghc", ["8.10.7", "9.12.1"])
@pytest.mark.slow
def test_ghcs_own_file_is_read(tmp_path, ghc):
    source = "{-# LANGUAGE TemplateHaskell #-}\nmodule A where\na :: Int\na = $([| 1 |])\n"
    (tmp_path / "A.hs").write_text(source)
    argv = [find_ghc(ghc).executable, "-O", "-ddump-timings", "-ddump-to-file", "A.hs"]
    subprocess.run(argv, cwd=tmp_path, env=ghc_environment(), check=True)
    path = next(tmp_path.glob("A.*dump-timings"))
    (found,) = labkit.read(path).to_dict("records")
    (module,) = found["modules"]
    assert found["rows"] == path.read_text().count(" alloc=")
    assert module["module"] == "A"
    assert all(module[phase] > 0 for phase in PHASES)
