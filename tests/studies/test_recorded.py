import runpy
from pathlib import Path

import pytest

from labkit.commands.ide.facts import IdeFacts
from labkit.files import bundled
from labkit.measure.claims import claims_table
from labkit.measure.run import Run
from labkit.studies.interning import figures as interning
from labkit.studies.recompilation import avoidance, serialized_core
from labkit.studies.recompilation.sets.claims import PUBLISHED_STRATEGIES
from labkit.workbench.catalog import find_notebook

ROOT = Path(__file__).parents[2]
RECORDED = bundled("data") / "recorded"
FOLDERS = sorted(path.parent for path in RECORDED.glob("*/manifest.json"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_recorded_run_is_whole_and_still_gives_its_verdicts(folder):
    study = find_notebook(folder.name).study
    run = study.open(folder)
    assert (run.origin, run.manifest.parameters["scale"]) == ("recorded", "paper")
    assert run.failures.empty
    assert run.missing_trials == 0
    assert (
        claims_table(study.result(run).claims)["verdict"].tolist() == run.claims["verdict"].tolist()
    )


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_only_a_studys_own_claim_near_its_own_figure_is_reproduced(folder):
    claims = Run(folder).claims
    reproduced = claims[claims["verdict"] == "reproduced"]
    assert set(claims["source"]) <= {"study", "labkit"}
    assert "labkit" not in set(reproduced["source"])
    ratios = reproduced[reproduced["kind"] == "ratio"]
    assert (ratios["measured"] / ratios["published"]).between(1 / 1.5, 1.5).all()


def test_the_readmes_table_is_what_the_recorded_runs_give():
    script = runpy.run_path(str(ROOT / "scripts/write_recorded_summaries.py"))
    assert script["readme_table"]() in (ROOT / "README.md").read_text("utf-8"), "run make recorded"


def result_of(name):
    return find_notebook(name).study.result(Run(RECORDED / name))


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("recompilation", "white-space edits in the real HLS is 12.7 times as fast"),
        ("recompilation", "of 2,000 modules, such a session is 99.6 times as fast"),
        ("recompilation", "A single response of the real HLS takes 2.11"),
        ("recompilation", "6 edits of code, at 200 modules, take 0.82"),
        ("recompilation", "no rebuild saved in 3 of them"),
        ("serialized_core", "A cold start"),
        ("stock_ghc", "In the best case"),
        ("stock_ghc", "346 modules in place of 589"),
        ("elm", "SpiderMonkey 140, with the largest published gain (2.10), shows none"),
        ("rustc", "7 of the 15 gains that the study lists could not be tested"),
    ],
)
def test_an_answer_has_its_conditions_and_the_unfavourable_case(name, phrase):
    assert phrase in " ".join(result_of(name).answer)


@pytest.mark.parametrize("name", ["recompilation", "serialized_core"])
def test_every_claim_about_hls_is_judged_on_the_real_server(name):
    claims = [claim for claim in result_of(name).claims if claim.source == "study"]
    assert claims
    assert all(claim.statement.startswith("recorded HLS, ") for claim in claims)
    assert all(claim.stand_in.source == "labkit" for claim in claims)


def test_the_engines_rebuilds_stand_beside_the_real_servers():
    counts = avoidance.differences_table().frame[["real server", "our engine"]]
    assert counts.to_numpy().tolist() == [["110", "61"], ["30", "3"], ["1.5", "3"]]
    run = Run(RECORDED / "recompilation")
    ratios = avoidance.published_tables(run)[1].frame.set_index("metric").loc["GHC rebuilds"]
    assert ratios.tolist() == ["avoid-recompile", "0.103", "0.445", "0.124", "same direction"]


def test_each_recorded_server_has_its_commit_and_compiler():
    servers = Run(RECORDED / "ide").facts(IdeFacts).servers
    assert [server.label for server in servers] == list(PUBLISHED_STRATEGIES)
    assert all(server.commit and server.compiler == "GHC 9.0.2" for server in servers)


def test_our_threshold_does_not_contradict_the_hls_study():
    ours = [claim for claim in result_of("serialized_core").claims if "20% of" in claim.statement]
    assert [(claim.source, claim.verdict) for claim in ours] == [("labkit", "fails")] * 2


def test_the_engine_is_not_said_to_agree_where_its_count_differs():
    assert "in 15 of 16 comparisons" in result_of("stock_ghc").details[-1]


def colour_order(chart):
    spec = chart.to_dict()
    layers = spec.get("spec", spec)["layer"]
    encodings = [layer["encoding"] for layer in layers]
    return next(each["color"]["scale"]["domain"] for each in encodings if "color" in each)


def test_a_variant_keeps_its_colour_throughout_a_report():
    shared, core = Run(RECORDED / "interning"), Run(RECORDED / "serialized_core")
    reports = [
        [
            interning.heap_graphs(shared)[0],
            interning.variants_chart(shared, "total elapsed"),
            interning.range_chart(shared),
            *interning.share_charts(shared),
        ],
        [serialized_core.heap_graphs(core)[0], serialized_core.start_up_chart(core)],
    ]
    for charts in reports:
        every, *others = map(colour_order, charts)
        assert others == [every[: len(other)] for other in others]
