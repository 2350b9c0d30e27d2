import dataclasses
import json
import subprocess
from importlib import import_module

import pytest

import labkit
from labkit import Run
from labkit.haskell.build import build_program
from labkit.measure.machine import this_machine
from labkit.measure.records import read_trials
from labkit.studies import parallel_gc
from labkit.studies.parallel_gc.experiment import SIZES, SOURCES, ParallelGcSettings, flag_sets
from labkit.studies.parallel_gc.public_programs import right_when_left_out
from labkit.toolchains.ghc import find_ghc


@pytest.fixture
def run(parallel_gc_folder):
    return Run(parallel_gc_folder)


@pytest.mark.parametrize("version", ["8.10.7", "9.12.1"])
def test_workloads_are_clean_under_wall_and_checksums_follow_the_input(version):
    program = build_program(find_ghc(version), SOURCES, "Main.hs", ["-Wall", "-Werror"])
    checksums = [
        subprocess.check_output([program, workload, size, seed])
        for workload in ("compiler", "allocator", "parallel")
        for size, seed in (("50", "1"), ("51", "1"), ("50", "2"))
    ]
    assert len(set(checksums)) == 9


@pytest.mark.parametrize(
    ("cores", "expected"),
    [
        (1, "-N1, -N1 -qg, -N1 -A32m, -N4, -N4 -qg"),
        (2, "-N2, -N2 -qg, -N2 -qg1, -N2 -qn1, -N2 -A32m, -N1, -N1 -qg, -N4, -N4 -qg"),
    ],
)
def test_variants(cores, expected):
    assert ", ".join(flag_sets(cores)) == expected


def test_a_large_machine_is_swept_in_doublings():
    counts = [int(flags[2:]) for flags in flag_sets(48) if " " not in flags]
    assert counts == [48, 1, 2, 3, 4, 5, 6, 7, 8, 16, 32]


def test_every_variant_and_compiler_prints_its_workloads_one_checksum(run):
    assert run.failures.empty
    assert run.missing_trials == 0
    assert len({trial.answer for trial in read_trials(run.folder)}) == 3
    assert set(run.results["compiler"]) == {"GHC 8.10.7", "GHC 9.12.1"}


def test_the_flags_reach_the_runtime(run):
    cores = this_machine().usable_cores
    assert cores > 1, "parallel collection needs two cores"
    for compiler in run.manifest.toolchains:
        benchmark = f"parallel, {compiler}"
        assert run.values(benchmark, f"-N{cores}", "work balance")  # even a balance of 0
        assert not run.values(benchmark, f"-N{cores} -qg", "work balance")
        assert run.median(benchmark, f"-N{cores} -A32m", "total memory in use") > cores * 32 * 2**20


def test_the_table_has_every_published_row_and_marks_what_is_miscounted(run):
    old, new = (table.frame.set_index("metric") for table in parallel_gc.before_and_after(run))
    assert len(old) == 20
    assert old.loc["total elapsed"].tolist()[:3] == ["685 s", "170 s", "4.03 times as fast"]

    def marked(table):
        return set(table.index[table.iloc[:, 4].str.contains("\N{DAGGER}")])

    assert marked(new) == {"GC cpu", "MUT cpu", "productivity cpu", "allocation rate"}
    assert marked(old) == marked(new) | {"copied"}


def test_disagreements_follow_from_the_published_figures(run):
    text = " ".join(parallel_gc.disagreements(run).frame["what is off"])
    for figure in ("980 GiB and 610 GiB", "23.1 GiB/s", "0.248", "0.101", "11.4 and 2.8", "254 s"):
        assert figure in text


@pytest.mark.parametrize(
    ("cores", "expected"),
    [
        (2, ["same direction", "same direction", "cannot tell", "contradicted"]),
        (4, ["reproduced", "same direction", "no effect", "contradicted"]),
    ],
)
def test_a_size_is_judged_only_at_the_studys_cores(run, tmp_path, cores, expected):
    """Three rounds of chosen values, put in the place of a real run's trials."""
    run.copy_to(tmp_path)
    manifest = run.manifest.model_dump()
    manifest["machine"]["usable_cores"], manifest["parameters"]["scale"] = cores, "paper"
    for plan in manifest["benchmarks"]:
        plan["variants"] = {name: {} for name in plan["variants"]}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    after = f"-N{cores} -qg"
    ratios = {"compiler, GHC 8.10.7": (0.3, 0.8), "compiler, GHC 9.12.1": (1.0, 1.5)}
    lines = []
    for trial in read_trials(run.folder):
        elapsed, cpu = ratios.get(trial.benchmark, (0.9, 1)) if trial.variant == after else (1, 1)
        for round_, noise in enumerate([0.99, 1, 1.01] if trial.variant == after else [1] * 3, 1):
            values = {"total elapsed": elapsed * noise, "total cpu": cpu * noise}
            lines.append(json.dumps(trial.model_dump() | {"round": round_, "values": values}))
    (tmp_path / "trials.jsonl").write_text("\n".join(lines))
    result = parallel_gc.STUDY.result(Run(tmp_path))
    assert [claim.verdict for claim in result.claims[:4]] == expected
    sentence = result.details[0]
    assert "GHC 8.10.7, our sequential test program is 3.33 times as fast" in sentence
    assert "GHC 9.12.1, our sequential test program is not clearly faster or slower" in sentence
    assert result.first_sentence.startswith("Partly: ")
    assert result.first_sentence.endswith("clearly faster only with GHC 8.10.7.")


def test_one_core_tests_nothing_and_oversubscription_is_marked(monkeypatch):
    one_core = dataclasses.replace(this_machine(), usable_cores=1)
    for module in ("measure.identity", "studies.parallel_gc.experiment"):
        monkeypatch.setattr(import_module(f"labkit.{module}"), "this_machine", lambda: one_core)
    run = parallel_gc.STUDY.run(parallel_gc.STUDY.settings.parse({"compilers": "9.12.1"}))
    assert set(run.claims["verdict"]) == {"not testable"}
    caveats = (
        run.comparisons.query("metric == 'total elapsed'").groupby("variant")["caveat"].first()
    )
    assert caveats["-N4"] == "-N4 oversubscribes 1 usable core"
    assert caveats["-N1 -qg"] == ""


def test_heap_chart_names_the_line_that_other_work_stretched(run, tmp_path):
    run.copy_to(tmp_path)
    log = tmp_path / "trials.jsonl"
    trials = [
        trial | {"took_s": 100, "other_cpu_s": 5}
        for trial in map(json.loads, log.read_text("utf-8").splitlines())
    ]
    busy = next(trial for trial in trials if trial.get("series"))
    busy["other_cpu_s"] = 80
    log.write_text("".join(f"{json.dumps(trial)}\n" for trial in trials), "utf-8")
    compiler = run.plans[busy["benchmark"]].factors["compiler"]
    _, *notes = parallel_gc.heap_graph(Run(tmp_path)).to_dict()["title"]["subtitle"]
    assert [note.split("stretched ")[1] for note in notes] == [f"{busy['variant']} on {compiler}."]


def test_at_paper_scale_the_verdicts_come_from_the_rounds_that_the_sweep_planned(
    tmp_path, monkeypatch
):
    monkeypatch.setitem(SIZES, "paper", SIZES["smoke"])
    given = {"scale": "paper", "compilers": ["9.12.1"], "workloads": ["compiler", "parallel"]}
    run = parallel_gc.STUDY.run(ParallelGcSettings(**given, out=str(tmp_path)))
    *sweep, planned = run.plans.values()
    assert [plan.rounds for plan in sweep] == [4, 4, 1]
    assert planned.name == "planned rounds: compiler, GHC 9.12.1"
    assert 6 <= planned.rounds <= 20
    assert run.missing_trials == 0
    count = min(run.manifest.machine.usable_cores, 4)
    fresh = run.compare(planned.name, f"-N{count} -qg", "total elapsed", f"-N{count}")
    assert fresh.rounds == planned.rounds
    assert run.claims["measured"][0] == pytest.approx(fresh.ratio)
    assert "This is the pilot" in str(parallel_gc.flags_chart(run).to_dict())


COUNTING = """
import qualified Data.Map.Strict as Map

main :: IO ()
main = do
  size <- readLn
  writeFile "left behind" ""
  print (Map.size (Map.fromList [(key, show key) | key <- [1 .. size :: Int]]))
"""


def test_your_own_program_gets_a_pilot_and_then_the_rounds_that_it_planned(
    tmp_path, contents, monkeypatch
):
    project = tmp_path / "counting"
    project.mkdir()
    (project / "Main.hs").write_text(COUNTING)
    (project / "size.txt").write_text("30000\n")
    monkeypatch.chdir(project)
    before = contents(project)
    given = {"source": ".", "stdin": "size.txt", "compilers": "9.12.1"}
    run = labkit.run("parallel_gc", given, scale="quick", out=tmp_path / "run")
    assert run.failures.empty
    assert contents(project) == before
    pilot, timed, _ = run.plans.values()
    assert (pilot.name, pilot.rounds) == (f"pilot: {timed.name}", 3)
    assert 6 <= timed.rounds <= 10
    with_it, without = (run.values(timed.name, flags, "work balance") for flags in timed.variants)
    assert (len(with_it), len(without)) == (timed.rounds, 0)
    assert set(run.claims["source"]) == {"labkit"}
    assert "counting" in parallel_gc.STUDY.result(run).first_sentence
    assert "<title>counting: " in (run.folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("figures", "right"),
    [([1, 2, 3, 11, 12, 13], 6), ([13, 12, 11, 3, 2, 1], 6), ([1, 2, 3, 4, 20, 21], 4)],
)
def test_a_threshold_is_judged_on_the_case_that_did_not_set_it(figures, right):
    cases = list(zip(figures, [True] * 3 + [False] * 3, strict=True))
    assert right_when_left_out(cases) == right
