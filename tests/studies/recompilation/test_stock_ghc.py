"""The worker against stock compilers, on every kind of edit."""

from dataclasses import replace

import pytest

from labkit.haskell.edits import Edit
from labkit.haskell.generator import ProjectShape
from labkit.measure.experiment import Harness
from labkit.measure.process import Launcher
from labkit.studies.recompilation.engine.strategies import AVOID_RECOMPILE, BASELINE
from labkit.studies.recompilation.engine.subject import generated_subject
from labkit.studies.recompilation.stock_ghc.building import OBJECT_CODE, rebuild
from labkit.studies.recompilation.stock_ghc.cross_check import Check
from labkit.studies.recompilation.stock_ghc.experiment import (
    UNUSED_BODY,
    kinds_of_edit,
    worker_rebuild,
)
from labkit.toolchains.ghc import find_ghc

SHAPE = ProjectShape(modules=12, lines=50, depth=4, reach=0.2, seed=1)
CASES = kinds_of_edit(SHAPE)


@pytest.mark.parametrize("kind", CASES)
def test_the_worker_rebuilds_the_modules_with_splices_that_stock_ghc_does(program, tmp_path, kind):
    subject, case = generated_subject(program, SHAPE), CASES[kind]
    with Launcher() as launcher:
        harness = Harness(launcher, tmp_path, 1, None)
        stock = [rebuild(find_ghc(v), OBJECT_CODE, case, harness) for v in ("8.10.7", "9.12.1")]
        ours = [
            worker_rebuild(subject, each, case, harness) for each in (BASELINE, AVOID_RECOMPILE)
        ]
    old, new, baseline, avoiding = (
        set(seen.series["rebuilt"]["module"]) & subject.splicing - {case.module}
        for seen in (*stock, *ours)
    )
    assert baseline == old == subject.graph.above([case.module]) & subject.splicing != set()
    assert avoiding <= new
    if kind == UNUSED_BODY:
        assert new == set()
    if kind == Edit.COMMENT:
        assert avoiding == set()
    if kind == Edit.HELPER:
        assert avoiding == old


def test_a_comment_reruns_splices_in_stock_ghc_only_because_objects_are_not_deterministic(tmp_path):
    case = replace(CASES[Edit.HELPER], edit=Edit.COMMENT)
    with Launcher() as launcher:
        usual, deterministic = (
            rebuild(find_ghc("9.12.1"), flags, case, Harness(launcher, tmp_path, 1, None))
            for flags in (OBJECT_CODE, (*OBJECT_CODE, "-fobject-determinism"))
        )
    assert usual.values["GHC rebuilds"] > deterministic.values["GHC rebuilds"] == 1


def test_a_check_can_fail():
    def agrees(strategy, ours, stock):
        found = [dict.fromkeys(modules, "") for modules in (ours, stock)]
        return Check("edit", strategy, *found, frozenset("AB")).agrees

    assert agrees("baseline", "AC", "AD")
    assert not agrees("baseline", "A", "AB")
    assert not agrees("avoid-recompile", "A", "AB")
    assert not agrees("avoid-recompile", "A", "B")
