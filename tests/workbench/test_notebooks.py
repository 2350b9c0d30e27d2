import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

import labkit
from labkit import InputError, MeasurementError, Run
from labkit.cli import main
from labkit.files import bundled
from labkit.workbench import reproduction
from labkit.workbench.catalog import Notebook, bundled_notebooks, tagged
from labkit.workbench.parameter_cells import parameters_cell


def write_notebook(path, parameters, *sources, study=None):
    cells = [nbformat.v4.new_code_cell(source) for source in (parameters, *sources)]
    cells[0].metadata.tags = ["parameters"]
    metadata = {"labkit": {"study": study}} if study else {}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), path)
    return path


def papermill(*arguments):
    notebook = bundled("notebooks") / "parallel_gc.ipynb"
    argv = [sys.executable, "-m", "papermill", notebook, *arguments]
    return subprocess.run(argv, capture_output=True, text=True)


@pytest.mark.parametrize("notebook", bundled_notebooks(), ids=lambda notebook: notebook.name)
def test_a_notebook_declares_and_explains_exactly_its_studys_settings(notebook):
    assert notebook.path.stem == notebook.study.name
    assert set(notebook.declared) == set(notebook.study.settings.model_fields)
    assert notebook.settings({}).model_dump() == notebook.study.settings().model_dump()
    assert all(declaration.meaning for declaration in notebook.declared.values())
    (cell,) = (cell for cell in notebook.document.cells if tagged(cell, "parameters"))
    assert cell.source == parameters_cell(notebook.study.settings), "run `make notebooks`"
    assert not any(cell.get("outputs") for cell in notebook.document.cells)


@pytest.mark.parametrize("notebook", bundled_notebooks(), ids=lambda notebook: notebook.name)
def test_every_default_survives_being_typed_as_text(notebook):
    settings = notebook.study.settings
    defaults = settings().model_dump()
    typed = {k: v if isinstance(v, str) else json.dumps(v) for k, v in defaults.items()}
    assert settings.parse(typed).model_dump() == defaults


def test_a_run_folder_is_whole_and_names_no_home(parallel_gc_folder, contents):
    names = {path.name for path in parallel_gc_folder.glob("[!.]*")}
    data = {"manifest.json", "trials.jsonl", "results.csv", "claims.csv", "series", "raw"}
    assert names == data | {"notebook.ipynb", "report.html"}
    home = os.fsencode(f"{Path.home()}/")
    assert not [path for path, content in contents(parallel_gc_folder).items() if home in content]


def test_the_report_has_the_answer_first_and_method_and_machine_last(parallel_gc_folder):
    page = (parallel_gc_folder / "report.html").read_text().partition("</main>")[0]
    headings = re.findall(r"<h2[^>]*>(\w+)", page)
    assert headings == ["Verdict", "Results", "Method", "Limits", "Machine"]
    assert "Measured on" in page
    assert "trial/s" not in page


def test_redrawing_needs_no_toolchain_and_leaves_the_run_alone(
    parallel_gc_folder, tmp_path, monkeypatch, contents
):
    monkeypatch.setenv("LABKIT_CACHE", str(tmp_path / "empty"))
    before = contents(parallel_gc_folder)
    copy = labkit.run("parallel_gc", {"redraw": parallel_gc_folder})
    assert contents(parallel_gc_folder) == before
    assert not (tmp_path / "empty").exists()
    assert copy.results.equals(Run(parallel_gc_folder).results)
    assert "Recorded on" in (copy.folder / "report.html").read_text()
    with pytest.raises(InputError, match="parameter scale was 'smoke', not 'paper'"):
        labkit.run("parallel_gc", {"redraw": parallel_gc_folder}, scale="paper")
    with pytest.raises(InputError, match="is a run of parallel_gc"):
        labkit.run("compare", {"redraw": parallel_gc_folder})


def test_a_run_with_no_good_trial_still_gets_its_report(tmp_path, capsys):
    arguments = "run parallel_gc -p compilers 9.12.1 -p workloads compiler -p time_limit_s 0.001"
    assert (
        main([*arguments.split(), "-p", "rounds", "1", "--scale", "quick", "--out", str(tmp_path)])
        == 1
    )
    assert "timed out after 0.001 s" in capsys.readouterr().err
    assert Run(tmp_path).results.empty
    assert "of unknown speed (no trial succeeded)" in (tmp_path / "report.html").read_text()


def test_plain_papermill_measures(tmp_path):
    options = ["-p", "compilers", "9.12.1", "-y", "workloads: [allocator]", "-p", "rounds", "2"]
    result = papermill(tmp_path / "out.ipynb", *options, "-p", "out", tmp_path / "run")
    assert result.returncode == 0, result.stderr
    results = Run(tmp_path / "run").results
    assert set(results["benchmark"]) == {"allocator, GHC 9.12.1"}
    assert set(results["round"]) == {1, 2}


@pytest.mark.parametrize("parameter", [("ronds", "2"), ("rounds", "two")])
def test_plain_papermill_refuses_a_bad_parameter_first(tmp_path, monkeypatch, parameter):
    monkeypatch.setenv("LABKIT_CACHE", str(tmp_path / "cache"))
    result = papermill(tmp_path / "out.ipynb", "-p", *parameter)
    assert result.returncode != 0
    assert re.search(r"InputError: .*The parameters are: .*rounds", result.stderr)
    assert not (tmp_path / "cache").exists()


def test_values_reach_a_users_notebook_whole(tmp_path):
    notebook = write_notebook(
        tmp_path / "{mine}.ipynb",
        'flags = ["-O"]\nword = "x"\nsize = 1\nanything = None\nout = None\nkept = 2 + 3',
        "import json\nwith open(f'{out}/seen', 'w') as file:\n"
        "    json.dump([flags, word, size, anything, kept], file)",
    )
    (tmp_path / "p.yaml").write_text("size: 2\nword: overridden")
    word = """--a=b "c" 'd' \\n {e} é"""
    arguments = [
        "run",
        str(notebook),
        "-f",
        str(tmp_path / "p.yaml"),
        "--out",
        str(tmp_path / "run"),
    ]
    arguments += ["-p", "flags", "[-qg, a=1]", "-p", "word", word, "-p", "anything", "[1, x]"]
    assert main(arguments) == 0
    assert json.loads((tmp_path / "run/seen").read_text()) == [["-qg", "a=1"], word, 2, [1, "x"], 5]
    assert main(arguments) == 2  # it cannot resume, and does not overwrite


def test_an_edited_copys_own_defaults_count(tmp_path):
    text = (bundled("notebooks") / "compare.ipynb").read_text()
    (tmp_path / "copy.ipynb").write_text(text.replace("rounds = 10", "rounds = 4"), "utf-8-sig")
    assert Notebook(tmp_path / "copy.ipynb").settings({}).rounds == 4


@pytest.mark.parametrize("content", ["", "[]", "print(1)", '{"cells": 3}', '{"nbformat": 4}'])
def test_a_file_that_is_no_notebook_is_refused(tmp_path, content):
    (tmp_path / "x.ipynb").write_text(content)
    with pytest.raises(InputError, match="is not a notebook"):
        labkit.run(tmp_path / "x.ipynb")


def test_a_kernel_that_dies_is_one_line(tmp_path):
    notebook = write_notebook(tmp_path / "dies.ipynb", "x = 1", "import os; os._exit(1)")
    with pytest.raises(MeasurementError, match="Kernel died"):
        labkit.run(notebook)


def test_reproduce_goes_on_with_the_latest_matching_folder(parallel_gc_folder, tmp_path, capsys):
    matching, other = (tmp_path / f"runs/2020-01-0{day}-000000-reproduce" for day in (1, 2))
    for folder in (matching, other):
        shutil.copytree(parallel_gc_folder.parent, folder)
    manifest = other / "parallel_gc/manifest.json"
    manifest.write_text(manifest.read_text().replace('"smoke"', '"quick"'))
    assert labkit.reproduce(["parallel_gc"], scale="smoke").attrs["folder"] == matching
    assert "Nothing left to measure" in capsys.readouterr().err
    fresh = labkit.reproduce(["parallel_gc"], scale="smoke", fresh=True)
    assert fresh.attrs["folder"] not in (matching, other)
    assert set(fresh["study"]) == {"parallel_gc"}


def test_one_study_failing_does_not_stop_the_next(parallel_gc_folder, tmp_path, monkeypatch):
    broken = write_notebook(
        tmp_path / "b.ipynb", "scale = 'smoke'", "1 / 0", study="labkit.commands.compare:STUDY"
    )
    studies = [Notebook(broken), Notebook(bundled("notebooks") / "parallel_gc.ipynb")]
    monkeypatch.setattr(reproduction, "published_studies", lambda: studies)
    monkeypatch.setattr("labkit.workbench.index.published_studies", lambda: studies)
    out = shutil.copytree(parallel_gc_folder.parent, tmp_path / "out")
    (out / "parallel_gc/report.html").unlink()
    assert main(["reproduce", "--scale", "smoke", "--out", str(out)]) == 1
    index = (out / "index.html").read_text()
    assert "ZeroDivisionError" in index
    assert 'href="parallel_gc/report.html"' in index
    assert "cannot tell" in index


def test_someone_elses_index_is_not_overwritten(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match="not labkit's"):
        labkit.reproduce(out=tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"
