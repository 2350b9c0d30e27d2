"""The experiments and what is made of them. nbval runs the two notebooks themselves."""

import subprocess
import sys

import pytest

from labkit.errors import InputError
from labkit.haskell.generator import ProjectShape
from labkit.lsp.metrics import PUBLISHED_METRICS
from labkit.studies.recompilation import avoidance as study
from labkit.studies.recompilation.engine.strategies import STRATEGIES
from labkit.studies.recompilation.sets.claims import PUBLISHED_SET_1, published_figure
from labkit.studies.recompilation.sets.settings import RecompilationSettings

TH = "{-# LANGUAGE TemplateHaskell #-}\n"
OWN = {
    "Low": "module Low where\nlow :: Int\nlow = 1\n",
    "Mid": "module Mid where\nimport Low\nmid :: Int\nmid = low + 1\n",
    "Top": TH + "module Top where\nimport Mid\nimport Language.Haskell.TH.Syntax\n"
    "top :: Int\ntop = mid + $(lift mid)\n",
}


@pytest.fixture
def run_set_1(write_project, tmp_path):
    def run(modules, **parameters):
        folder = write_project(**modules).folder
        given = {"scale": "smoke", "project": folder, "out": tmp_path / "run", **parameters}
        return study.STUDY.run(RecompilationSettings.parse(given))

    return run


def test_set_1_on_the_users_own_project(run_set_1, tmp_path):
    run = run_set_1(OWN, repetitions=3)
    (benchmark,) = set(run.results["benchmark"])
    assert run.failures.empty
    for strategy in STRATEGIES:
        value = {metric: run.median(benchmark, strategy, metric) for metric in PUBLISHED_METRICS}
        assert all(figure > 0 for figure in value.values())
        assert value["GHC rebuilds"] == 9
        parts = value["time waiting for responses"] + value["time after responding"]
        assert value["total time"] == pytest.approx(parts)
    assert run.series("rebuilds").groupby("variant")["times"].sum().tolist() == [9] * 5
    assert run.series("heap").groupby("variant")["major"].any().tolist() == [True] * 5
    # Every strategy compiles just the three edited files, where the study's saved much.
    claims = run.claims.set_index("claim")
    statement = "set 1: GHC rebuilds, avoid-recompile over baseline"
    engine, server = claims.loc[statement], claims.loc[f"recorded HLS, {statement}"]
    assert (engine["source"], engine["measured"], engine["verdict"]) == ("labkit", 1, "fails")
    assert server["source"] == "study"
    assert server["measured"] < 1
    assert "given project of 3 modules" in study.STUDY.result(run).measured_here[0]
    assert "generated project" in repr(study.sweep_chart(run))
    assert {path.stem: path.read_text() for path in (tmp_path / "src").iterdir()} == OWN
    written = [path for path in (tmp_path / "run/raw").rglob("*") if path.is_file()]
    assert written
    assert not any("/programs/" in path.read_text() for path in written)


def test_a_trial_whose_worker_crashes_fails_with_the_modules_name(run_set_1, tmp_path):
    # The splice survives the build of the warm cache, which does not run in a trial's folder.
    crash = (
        "import System.Directory\nimport System.Posix.Signals\nimport Data.List\n"
        "import Control.Monad\nrunIO (getCurrentDirectory >>= \\here -> "
        'when ("labkit-scratch" `isInfixOf` here) (raiseSignal sigKILL)) >> pure []\ntop ::'
    )
    run = run_set_1({**OWN, "Top": OWN["Top"].replace("top ::", crash)})
    assert run.results.empty
    assert run.failures["reason"].str.contains("crashed on Top").tolist() == [True] * 5
    assert "no trial succeeded" in study.STUDY.result(run).measured_here[0]
    assert all(chart.to_dict() for chart in study.heap_graphs(run))
    assert len(study.published_tables(run)) == 3


def test_a_project_that_does_not_compile_is_refused(run_set_1, tmp_path):
    with pytest.raises(InputError, match=r"Mid.hs, line 4: .*Variable not in scope"):
        run_set_1({**OWN, "Mid": OWN["Mid"].replace("low +", "lower +")})
    assert not (tmp_path / "run").exists()


def test_published_figures_are_in_the_units_of_measured_ones():
    assert published_figure(PUBLISHED_SET_1, "baseline", "max residency") == 7093 * 2**20
    assert published_figure("hover after edit", "serialize-core", "GHC rebuilds") == 339


def test_the_explorer_shows_what_each_strategy_rebuilds():
    explorer = study.RebuildExplorer(ProjectShape(modules=8, lines=50, depth=4, seed=1))
    explorer.button.click()
    chart, _ = explorer.output.outputs
    (spec,) = (content for content in chart["data"].values() if isinstance(content, dict))
    nodes = [row for rows in spec["datasets"].values() for row in rows if "cause" in row]
    assert {row["panel"] for row in nodes} >= {"on-demand-bytecode: 3", "per-definition: 1"}
    assert {row["detail"] for row in nodes if row["strategy"] == "avoid-recompile"} == {
        "",
        "Core of M0000",
    }


def test_an_edit_that_a_module_cannot_have_is_refused():
    with pytest.raises(InputError, match="M0000 has no splice helper"):
        study.explain_edit("M0000", "splice helper")


def test_a_trial_imports_nothing_that_would_swell_its_rss():
    code = "import sys, labkit.studies.recompilation.engine.trial; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
