import re
import runpy
from pathlib import Path

import pytest

from labkit.commands.ide.facts import IdeFacts
from labkit.files import bundled
from labkit.measure.claims import SIZE_NOT_JUDGED, claims_table
from labkit.measure.published import runs_on_public_programs
from labkit.measure.run import Run, is_unfinished
from labkit.studies.interning import figures as interning
from labkit.studies.recompilation import avoidance, serialized_core
from labkit.studies.recompilation.sets.claims import PUBLISHED_STRATEGIES
from labkit.workbench import show
from labkit.workbench.catalog import find_notebook
from labkit.workbench.overview import in_a_few_lines

ROOT = Path(__file__).parents[2]
RECORDED = bundled("data") / "recorded"
FOLDERS = sorted(path.parent for path in RECORDED.glob("*/manifest.json"))
SERVER_FOLDERS = sorted(
    path for path in (bundled("data") / "real_server").iterdir() if path.is_dir()
)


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


def test_the_readmes_list_is_what_the_recorded_runs_give():
    script = runpy.run_path(str(ROOT / "scripts/write_recorded_summaries.py"))
    assert script["readme_list"]() in (ROOT / "README.md").read_text("utf-8"), "run make recorded"


def result_of(name):
    return find_notebook(name).study.result(Run(RECORDED / name))


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("recompilation", "a session of edits 18.6 times as fast"),
        ("recompilation", "changes no code that is used"),
        (
            "recompilation",
            "a new export gains least: HLS gets through that edit 7.98 times as fast",
        ),
        ("recompilation", "of 200 modules: 3 needed fewer rebuilds, and 1 got clearly faster"),
        ("serialized_core", "3.76 times as fast after a restart, where the study found it 4.31"),
        ("serialized_core", "A first start, with no Core yet, is not clearly faster"),
        ("stock_ghc", "346 modules in place of 589"),
        ("elm", "On SpiderMonkey 140, where the study found it 2.10 times as fast, it is not"),
        ("rustc", "gains that we followed still show in rustc 1.96.0"),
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
    assert counts.to_numpy().tolist() == [["110", "61"], ["30", "3"], ["1", "3"]]
    run = Run(RECORDED / "recompilation")
    figures, changes, _ = (table.frame for table in avoidance.published_tables(run))
    assert figures["from"].tolist() == ["published", "real server"] * 4
    assert figures["max residency"].str.endswith(" MiB").all()
    row = changes[changes["metric"] == "GHC rebuilds"].iloc[0].tolist()
    assert row[1:] == [
        "avoid-recompile",
        "90% fewer",
        "70% fewer",
        "57% fewer (53% to 60%)",
        "88% fewer",
        "same direction",
    ]


@pytest.mark.parametrize("folder", SERVER_FOLDERS, ids=lambda folder: folder.name)
def test_a_session_of_the_real_server_is_whole(folder):
    run = Run(folder)
    assert run.failures.empty
    assert run.missing_trials == 0
    assert all(server.commit for server in run.facts(IdeFacts).servers)


def test_a_size_is_judged_only_where_the_repetitions_are_the_studys_or_do_not_matter():
    first, second = (
        [claim for claim in result_of(name).claims if claim.kind == "ratio"]
        for name in ("recompilation", "serialized_core")
    )
    assert {claim.note for claim in first} == {""}
    judged = [claim.statement for claim in second if claim.note != SIZE_NOT_JUDGED]
    assert len(judged) == 12
    assert all("initial load time" in statement for statement in judged)


def test_each_gain_is_drawn_against_the_size_of_the_project():
    points = avoidance.size_chart(Run(RECORDED / "recompilation")).data
    ratios = points.set_index(["figure", "size"])["ratio"]["time per edit: avoid-recompile"]
    assert ratios.index.tolist() == ["200 modules", "1,000 modules", "published"]
    assert 1 / ratios["1,000 modules"] == pytest.approx(4.09, abs=0.01)
    assert ratios["published"] == pytest.approx((927 - 429) / (11_301 - 448), rel=0.01)


def test_the_other_sessions_give_their_rebuilds():
    rebuilds = avoidance.other_sessions_table().frame["rebuilds per edit"]
    assert rebuilds.tolist() == ["110 to 1", "110 to 1", "110 to 12", "14 to 2", "118 to 1"]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_an_answer_opens_with_a_verdict_and_at_most_two_numbers(folder):
    first = result_of(folder.name).first_sentence
    assert folder.name == "ide" or re.match(r"(Yes|No|Not [\w ]+|Partly|Only [\w ]+): ", first)
    assert len(re.findall(r"\d[\d.,]*", re.sub(r"(GHC|rustc) [\d.]+", "", first))) <= 2


def test_a_terminal_gets_what_was_just_measured_before_what_was_recorded():
    study, folder = find_notebook("recompilation").study, RECORDED / "recompilation"
    own, recorded, _ = in_a_few_lines(study, Run(folder, just_measured=True))
    assert own.startswith("In labkit's own engine")
    assert recorded.startswith("Recorded earlier: Yes")


@pytest.mark.parametrize("study", ["parallel_gc", "interning"])
def test_the_runs_on_public_programs_are_whole(study):
    runs = runs_on_public_programs(study)
    assert len(runs) >= 10
    for run in runs:
        assert run.failures.empty
        assert not is_unfinished(run)
        assert "/" not in run.manifest.parameters["source"]


def test_each_recorded_server_has_its_commit_and_compiler():
    servers = Run(RECORDED / "ide").facts(IdeFacts).servers
    assert [server.label for server in servers] == list(PUBLISHED_STRATEGIES)
    assert all(server.commit and server.compiler == "GHC 9.0.2" for server in servers)


def test_our_threshold_does_not_contradict_the_hls_study():
    ours = [claim for claim in result_of("serialized_core").claims if "20% of" in claim.statement]
    assert [(claim.source, claim.verdict) for claim in ours] == [("labkit", "fails")] * 2


def test_the_engine_is_not_said_to_agree_where_its_count_differs():
    assert "in 15 of 16 comparisons" in result_of("stock_ghc").details[-1]


def styles(chart):
    spec = chart.to_dict()
    encodings = [layer["encoding"] for layer in spec.get("spec", spec)["layer"]]
    points = next(each for each in encodings if "shape" in each)
    colours, shapes = points["color"]["scale"], points["shape"]["scale"]
    return set(zip(colours["domain"], colours["range"], shapes["range"], strict=True))


def test_a_variant_and_published_keep_their_colour_and_shape_across_reports():
    shared, first, core = (
        Run(RECORDED / name) for name in ("interning", "recompilation", "serialized_core")
    )
    charts = [
        interning.heap_graphs(shared)[0],
        interning.variants_chart(shared, "total elapsed"),
        interning.range_chart(shared),
        *avoidance.heap_graphs(first),
        *avoidance.server_heap_graphs(first),
        *serialized_core.server_heap_graphs(core),
        serialized_core.start_up_chart(core),
        show.verdicts_chart(avoidance.STUDY, first),
        show.verdicts_chart(find_notebook("elm").study, Run(RECORDED / "elm")),
    ]
    names = [name for name, _, _ in set().union(*map(styles, charts))]
    assert {"published", "serialize-core", "int-table"} <= set(names)
    assert len(names) == len(set(names))
    for chart in charts:
        assert len({colour for _, colour, _ in styles(chart)}) == len(styles(chart))
