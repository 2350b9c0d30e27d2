import math
from dataclasses import astuple, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import labkit
from labkit import InputError
from labkit.changes import TIME
from labkit.files import bundled
from labkit.measure.records import read_trials
from labkit.measure.stats import Comparison
from labkit.measure.wording import speed
from labkit.studies import interning
from labkit.studies.interning import trials
from labkit.studies.interning.break_even import break_even
from labkit.studies.interning.census import checked_savings
from labkit.studies.interning.cost import program_costs
from labkit.studies.interning.facts import compilers_of
from labkit.studies.interning.points import (
    Point,
    census_edges,
    predicted_saving_bytes,
    short_name,
)
from labkit.studies.interning.programs import Program
from labkit.studies.interning.result import _time_sentence, conclude
from labkit.studies.interning.savings import savings
from labkit.studies.interning.workload import (
    TYPES,
    profiled_program,
    values_workload,
    workloads_program,
)
from labkit.studies.interning.wrapper import Build, Sharing
from labkit.toolchains.ghc import find_ghc

OWN = """
import qualified Data.Map.Strict as Map
import System.Environment (getArgs)
import System.Exit (ExitCode (..), exitWith)
import Cell

main :: IO ()
main = do
  [file] <- getArgs
  size <- read <$> readFile file
  let cells = Map.fromList [(key, cell key) | key <- [1 .. size]]
  mapM_ (\\shift -> print (length (show (map ((+ shift) . value) (Map.elems cells))))) [1 .. 9]
  exitWith (ExitFailure 3)
"""
CELL = """
module Cell where
data Cell = Empty !Int | Füll !Int
cell :: Int -> Cell
cell key = if even key then Empty (key `rem` 100) else Füll (key `rem` 512)
value :: Cell -> Int
value (Empty n) = n
value (Füll n) = negate n
"""


def run_study(**given):
    return interning.STUDY.run(interning.STUDY.settings.parse(given))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_study(out=tmp_path_factory.mktemp("interning"), swept_shares=[0, 0.5])


def test_every_variant_gives_the_stock_answer_and_ghc_the_same_files(run):
    assert run.failures.empty
    assert run.missing_trials == 0
    by_ghc = [trial for trial in read_trials(run.folder) if ": GHC, " in trial.benchmark]
    assert len(by_ghc) >= 16
    assert len({trial.answer for trial in by_ghc}) == 2  # one for each compiler


@pytest.mark.parametrize("runtime", ["serial", "threaded"])
def test_each_policy_shares_exactly_the_types_that_it_should(run, runtime):
    for compiler in compilers_of(run):
        for name in TYPES:
            benchmark = f"timings: {name}, {runtime}, {compiler}"
            is_shared = {
                "control": False,
                "int-table": name not in ("Int", "Char", "T (MyInt second)"),
                "per-constructor": name not in ("Int", "Char"),
            }
            stock = run.median(benchmark, "stock", "live bytes")
            for variant, expected in is_shared.items():
                saved = stock - run.median(benchmark, variant, "live bytes")
                assert round(saved / (16 * 20_000), 1) == expected, (benchmark, variant)


def test_the_saving_follows_the_share_in_range(run):
    for compiler in compilers_of(run):
        for share in (0.0, 0.5):
            name = f"share: Word, {share}, {compiler}"
            stock, shared = (
                run.median(name, each, "live bytes") for each in ("stock", "int-table")
            )
            assert (stock - shared) / (16 * 20_000) == pytest.approx(share, abs=0.02)


def test_the_census_predicts_every_saving_within_five_percent(run):
    checked = checked_savings(run)
    assert {"Word8", "lexer", "graph", "records"} <= set(checked["workload"])
    assert checked[checked["workload"] != "GHC"]["error"].max() < 0.05


def test_tables_grow_with_the_range_and_the_proposals_own_is_free(run):
    table = savings(run).query("workload == 'records' and compiler == 'GHC 9.12.1'")
    sizes = table.set_index(["policy", "high"])["table_bytes"]
    assert sizes["int-table", 255] == 0 < sizes["int-table", 4095] < sizes["int-table", 65535]
    assert 0 < sizes["per-constructor", 255] < sizes["per-constructor", 65535]


def test_a_word_takes_on_the_side_effects_that_an_int_has_already(run):
    table = interning.side_effects_table(run).frame.set_index(["value", "question"])

    def answers(value, question):
        return table.loc[value, question].tolist()[:3]

    assert answers("Int", "keeps its stable name") == ["no", "no", "no"]
    assert answers("Word", "keeps its stable name") == ["yes", "no", "no"]
    assert answers("Word", "is finalized while in use") == ["no", "yes", "yes"]
    assert answers("Ninth", "is still behind its weak pointer") == ["yes", "yes", "no"]
    assert answers("Word", "constructor, by ghc-heap") == ["W#", "I#", "W#"]
    assert table.loc["Ninth", "dataToTag#"].tolist() == ["8", "8", "8", "0"]


def test_shared_closures_leave_the_heap_profile_and_none_is_called_int(run):
    bands = run.series("bands").query("workload == 'graph' and compiler == 'GHC 9.12.1'")
    sizes = bands.set_index(["variant", "band"])["live_bytes"]
    assert sizes["stock", "Types.W#"] > 50_000
    for variant in ("int-table up to 255", "per-constructor up to 255"):
        assert sizes[variant].get("Types.W#", 0) < sizes["stock", "Types.W#"] / 10
        assert sizes[variant, "Types.I#"] == sizes["stock", "Types.I#"]


def test_the_wrapper_reaches_through_thunks_and_untagged_pointers(run):
    reach = run.series("reach")
    closed = reach["case"].isin(
        [
            "a tagged pointer",
            "an untagged pointer",
            "an evaluated thunk",
            "a selector thunk",
            "Word8",
        ]
    )
    assert set(reach[closed]["shared_pct"]) == {100}


def test_verdicts_on_the_exact_statements(run):
    verdicts = run.claims.set_index("claim")["verdict"]
    for compiler in compilers_of(run):
        expected = {
            "Changing Int to Word raises live bytes": "reproduced",
            "Changing Int to Word raises GC time": "cannot tell",  # from one round
            "The stock runtime shares small values: Char": "reproduced",
            "int-table leaves live bytes within 1%: T (MyInt second)": "holds",
            "int-table saves at least 5% of live bytes: GHC": "fails",
            "Int's info table can stand in: every answer is the same": "reproduced",
            "The info table's constructor tag is unused": "contradicted",
        }
        assert {each: verdicts[f"{each} ({compiler})"] for each in expected} == expected


def test_a_profiling_build_loses_the_shared_words_from_its_profile(run):
    def profiled(variant):
        return run.median("profiling build: GHC 9.2.8", variant, "profiled bytes")

    assert profiled("stock") == pytest.approx(16 * 20_000, rel=0.01)
    assert profiled("int-table") == profiled("per-constructor") == 0
    (claim,) = run.claims[run.claims["claim"].str.contains("profiling build")].to_dict("records")
    assert (claim["verdict"], claim["source"]) == ("reproduced", "study")
    assert compilers_of(run) == ["GHC 8.10.7", "GHC 9.12.1"]


def test_a_compiler_without_profiling_libraries_is_refused_with_the_cure():
    with pytest.raises(InputError, match="Set profiling_compiler to a GHC that has"):
        profiled_program(find_ghc("8.10.7"))


def test_a_run_without_a_profiling_build_says_so():
    given = {"compilers": "8.10.7", "workloads": "programs", "runtimes": "serial"}
    run = run_study(**given, swept_highs=[255], profiling_compiler="None")
    assert list(run.manifest.toolchains) == ["GHC 8.10.7"]
    (claim,) = (each for each in conclude(run).claims if "profiling build" in each.statement)
    assert (claim.verdict, claim.note) == ("not testable", "this run made no profiling build")


def test_our_own_thresholds_and_hopes_are_checks(run):
    is_ours = run.claims["claim"].str.contains("%|total time")
    assert set(run.claims[is_ours]["source"]) == {"labkit"}
    assert set(run.claims[~is_ours]["source"]) == {"study"}


def test_the_answer_gives_the_worst_time_with_the_wrappers_part_of_it():
    recorded = interning.STUDY.open(bundled("data") / "recorded/interning")
    costs, result = program_costs(recorded), conclude(recorded)
    assert len(costs) == 8
    for cost in costs:
        assert cost.wrapper.ratio * cost.interning.ratio == pytest.approx(cost.together.ratio)
    assert "no clear difference in 8 timings" in result.measured_here[1]
    slower = Comparison(1.2, 1.1, 1.3, 5).of(TIME)
    noisy = Comparison(1.5, 0.9, 2.5, 5).of(TIME)
    timed = [replace(costs[0], together=noisy), replace(costs[1], together=slower)]
    said = _time_sentence(recorded, timed)
    assert "clearly slower in 1; at worst" in said
    assert f"{speed(slower)} on {costs[1].compiler}" in said
    assert f"wrapper alone is {costs[1].wrapper}" in said
    assert "4 statements on safety, 3 are contradicted" in result.answer[2]


def test_your_own_program_is_counted_measured_and_left_alone(tmp_path, contents, monkeypatch):
    project = tmp_path / "my project"
    project.mkdir()
    for name, text in (("Main.hs", OWN), ("Cell.hs", CELL), ("size.txt", "60000")):
        (project / name).write_text(text, "utf-8")
    monkeypatch.chdir(project)
    before = contents(project)
    given = {"source": "Main.hs", "arguments": "size.txt", "compilers": "9.12.1", "exit_status": 3}
    run = labkit.run("interning", given, out=tmp_path / "run")
    assert run.failures.empty
    assert contents(project) == before

    census = interning.census_tables(run)[0].frame.set_index("constructor")
    assert census.loc["Cell.Empty", "closures"] == census.loc["Cell.Füll", "closures"] == "30,000"
    assert census.loc["Cell.Füll", "int-table saves"] == "0 B"
    table = checked_savings(run).set_index(["policy", "high"])
    assert table["error"].max() < 0.05
    assert table.loc["per-constructor", 255]["saved_bytes"] == pytest.approx(16 * 45_000, rel=0.02)
    assert "Cell.Füll" in (run.folder / "report.html").read_text("utf-8")

    assert run_study(**given, out=run.folder).missing_trials == 0
    (project / "Cell.hs").write_text(CELL.replace("100", "99"), "utf-8")
    with pytest.raises(InputError, match="the program has changed"):
        run_study(**given, out=run.folder)


def test_a_program_that_always_fails_still_gets_its_report(tmp_path):
    (tmp_path / "Main.hs").write_text('main = fail "no input"')
    given = {"source": tmp_path / "Main.hs", "compilers": "8.10.7", "runtimes": "serial"}
    run = labkit.run("interning", given)
    assert run.results.empty
    assert set(run.claims["verdict"]) == {"cannot tell"}
    assert "no input" in run.failures["stderr"][0]
    assert "exit status 1" in (run.folder / "report.html").read_text("utf-8")
    assert "--exit-status 1" in run.status_advice("stock")


@pytest.mark.parametrize(
    ("text", "more", "message"),
    [
        (None, {}, "Main.hs is missing"),
        ("main = x", {"ghc_flags": "-dynamic"}, "would do nothing in a dynamic build"),
        ("main = x", {}, "not in scope"),
        ("module Library where", {}, "main. is not defined"),
    ],
)
def test_a_bad_program_is_refused_with_the_cause(tmp_path, text, more, message):
    if text:
        (tmp_path / "Main.hs").write_text(text)
    with pytest.raises(InputError, match=message):
        run_study(source=tmp_path / "Main.hs", compilers="9.12.1", **more)


def test_a_collector_that_never_calls_the_wrapper_is_refused(tmp_path):
    real = workloads_program(find_ghc("9.12.1"), ["serial"])
    unwrapped = Program(real.ghc, tmp_path, real.digest)
    for build in (Build("serial", None), Build("serial", "intern")):
        unwrapped.executable(build).parent.mkdir()
        unwrapped.executable(build).symlink_to(real.executable(Build("serial", None)))
    settings = interning.STUDY.settings.parse({"runtimes": "serial"})
    with pytest.raises(InputError, match="does not call the wrapper"):
        trials.require_sharing(values_workload(unwrapped, "Word", settings))


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("base:GHC.Int.I8#", "Int.I8#"),
        ("ghc-internal:GHC.Internal.Int.I8#", "Int.I8#"),
        ("ghc-prim:GHC.Types.:", "Types.:"),
        ("containers-0.7-721b:Data.Map.Internal.Bin", "Data.Map.Bin"),
        ("THUNK_1_0", "THUNK_1_0"),
    ],
)
def test_names_are_the_same_on_every_compiler(name, short):
    assert short_name(name) == short


@given(st.integers(-50, 0), st.integers(0, 50), st.lists(st.integers(-99, 99)))
def test_a_prediction_counts_exactly_the_values_in_range(low, high, values):
    edges = census_edges(low, [15, high])
    bins = [max((edge for edge in edges if edge <= value), default=-math.inf) for value in values]
    point = Point(1, 10**6, 0, [("T", number, start, 1) for start in bins for number in (0, 1)])
    inside = 16 * sum(low <= value <= high for value in values)
    assert predicted_saving_bytes([point], Sharing("int-table", low, high)) == inside
    assert predicted_saving_bytes([point], Sharing("per-constructor", low, high)) == 2 * inside


def test_a_prediction_allows_for_the_peak_moving():
    points = [Point(1, 1000, 0, [("T", 0, 0, 50)]), Point(2, 900, 0, [])]
    assert predicted_saving_bytes(points, Sharing("int-table", 0, 15)) == 100


@pytest.mark.parametrize(
    ("ratios", "expected"),
    [
        ([1.2, 1.02, 0.92, 0.8], (0, 0.3, 0.5)),
        ([1.2, 0.9, 1.1, 1.2], (1, math.nan, math.nan)),
        ([0.9, 0.9, 0.8, 0.7], (math.nan, math.nan, 0)),
    ],
)
def test_break_even(ratios, expected):
    found = [Comparison(ratio, ratio - 0.05, ratio + 0.05, 5) for ratio in ratios]
    result = break_even(dict(zip([0, 0.25, 0.5, 1], found, strict=True)))
    assert astuple(result) == pytest.approx(expected, nan_ok=True)
