import json

import pytest

import labkit
from labkit.commands.read.result import result_of
from labkit.commands.read.sources import read_files

CRITERION = "Name,Mean,MeanLB,MeanUB,Stddev,StddevLB,StddevUB\n"
TASTY = "Name,Mean (ps),2*Stdev (ps),Allocated,Copied,Peak Memory\n"


def saved(folder, old, new):
    (folder / "old.csv").write_text(old)
    (folder / "new.csv").write_text(new)
    return [folder / "old.csv", folder / "new.csv"]


@pytest.mark.slow
def test_criterion_files_are_compared_by_name(cli, tmp_path):
    old = "sort,1,0.9,1.1,0,0,0\nNA,1,0.9,1.1,0,0,0\nsum,1,0.9,1.1,0,0,0\ngone,1,1,1,0,0,0\n"
    new = "sum,1.1,1,1.2,0,0,0\nNA,0.5,0.4,0.6,0,0,0\nsort,2,1.9,2.1,0,0,0\n"
    files = saved(tmp_path, CRITERION + old, CRITERION + new)
    first, second = json.loads(cli("read", *files, "--json").stdout)
    assert "changes" not in first
    assert {each["name"]: (each["ratio"], each["verdict"]) for each in second["changes"]} == {
        "sum": (1.1, "cannot tell"),
        "NA": (0.5, "better"),
        "sort": (2, "worse"),
    }
    answer = "new.csv is worse in 1 and better in 1. That is of 3 benchmarks. In one file only: 1."
    assert answer in cli("read", *files, "--out", tmp_path / "run").stdout
    assert answer in (tmp_path / "run/report.html").read_text()


def test_tasty_bench_files_give_allocation_too(tmp_path):
    old, new = (
        "All.a,1000,100,200,0,0\nAll.b,0,0,0,0,0\n",
        "All.a,1500,100,300,0,0\nAll.b,0,0,0,0,0\n",
    )
    worse, empty = labkit.read(saved(tmp_path, TASTY + old, TASTY + new))["changes"][1]
    assert (worse["low"], worse["high"]) == pytest.approx((1400 / 1100, 1600 / 900))
    assert (worse["verdict"], worse["allocated_ratio"]) == ("worse", 1.5)
    assert empty["verdict"] == "cannot tell"


def test_means_without_bounds_give_no_verdict(tmp_path):
    files = saved(tmp_path, "Name,Mean (ps)\na,1000\n", "Name,Mean (ps)\na,2000\n")
    (change,) = labkit.read(files)["changes"][1]
    assert (change["ratio"], change["low"], change["verdict"]) == (2, None, "cannot tell")


def verdicts(folder, old, new):
    _, second = labkit.read(saved(folder, old, new)).to_dict("records")
    return {each["name"]: each["verdict"] for each in second["changes"]}


def test_benchmarks_that_share_a_name_are_paired_in_order(tmp_path):
    old, new = "a,1000,10,0,0,0\na,50,1,0,0,0\n", "a,3000,10,0,0,0\na,50,1,0,0,0\n"
    found = verdicts(tmp_path, TASTY + old, TASTY + new)
    assert found == {"a (#1)": "worse", "a (#2)": "cannot tell"}


def test_a_name_that_cannot_be_paired_is_named_and_not_guessed(tmp_path):
    files = saved(tmp_path, TASTY + "a,1000,1,0,0,0\na,50,1,0,0,0\n", TASTY + "a,50,1,0,0,0\n")
    result = result_of(read_files(files))
    assert (result.as_json()[1]["changes"], result.as_json()[1]["unpaired"]) == ([], ["a"])
    assert "different numbers of benchmarks: a. Name each once." in result.text()


def test_of_a_file_that_criterion_appended_to_the_last_run_of_each_name_counts(tmp_path):
    first = CRITERION + "a,9,9,9,0,0,0\na,9,9,9,0,0,0\nb,1,1,1,0,0,0\n"
    last = CRITERION + "a,1,1,1,0,0,0\na,3,3,3,0,0,0\n"
    new = CRITERION + "a,2,2,2,0,0,0\na,2,2,2,0,0,0\nb,2,2,2,0,0,0\n"
    found = verdicts(tmp_path, first + last, new)
    assert found == {"a (#1)": "worse", "a (#2)": "better", "b": "worse"}


def test_a_comparison_says_if_a_file_is_incomplete(tmp_path):
    files = saved(tmp_path, TASTY + "a,1,1,0,0,0\n", TASTY + "a,1,1,0,0,0\nb,1")
    assert "of 1 benchmark. new.csv is incomplete." in result_of(read_files(files)).text()
