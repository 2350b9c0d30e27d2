"""The site, and a user's own experiment in it."""

import shlex
import shutil
import tarfile
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup

import labkit
from labkit import InputError, Run
from labkit.charts import VEGA_LITE_MIME
from labkit.files import bundled
from labkit.measure.claims import MEANINGS, count_verdicts
from labkit.workbench.all_runs import recorded_folders
from labkit.workbench.site.exports import export
from labkit.workbench.site.front_page import sections

RELEASES = Path(__file__).parents[1] / "releases"
NAME = "=<b>|x*"


def page(path):
    return BeautifulSoup(path.read_text(), "html.parser")


def require_whole_links(site):
    for path in site.rglob("*.html"):
        for link in page(path).select("main a[href]"):
            assert (
                link["href"].startswith(("#", "https://")) or (path.parent / link["href"]).is_file()
            ), link


@pytest.fixture(scope="module")
def own_runs(tmp_path_factory):
    """Two runs of the template, with an awkward name for a variant."""
    folder = tmp_path_factory.mktemp("own")
    text = (bundled("notebooks") / "template.ipynb").read_text()
    (folder / "mine.ipynb").write_text(
        text.replace("level {n}", NAME + "{n}").replace('\\"level 1', f'\\"{NAME}1')
    )
    given = {"rounds": 3, "file": str(bundled("data") / "examples/default.log")}
    return [labkit.run(folder / "mine.ipynb", given, out=folder / name) for name in "ab"]


def test_an_own_experiment_has_verdicts_and_resumes(own_runs, capsys):
    run = own_runs[0]
    assert run.claims[["claim", "published"]].iloc[0].tolist() == [
        "Level 1 takes a fifth of level 9's time",
        0.2,
    ]
    notebook, file = run.folder.parent / "mine.ipynb", bundled("data") / "examples/default.log"
    labkit.run(notebook, {"rounds": 3, "file": str(file)}, out=run.folder)
    assert "Nothing left to measure" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"the command of .* has changed"):
        labkit.run(notebook, {"rounds": 3, "file": str(notebook)}, out=run.folder)


def test_runs_of_one_study_stand_side_by_side_and_names_stay_text(own_runs, tmp_path, contents):
    before = contents(own_runs[0].folder.parent)
    reports = labkit.publish([own_runs[0].folder.parent], out=tmp_path)["report"]
    assert contents(own_runs[0].folder.parent) == before
    front = page(tmp_path / "index.html")
    heads = [cell.get_text() for cell in front.select("th")]
    assert heads[2:] == [f"run {n}: {what}" for n in (1, 2) for what in ("change", "verdict")]
    require_whole_links(tmp_path)
    folder = reports[0].parent
    (chart,) = folder.glob("charts/each-variant-against-the-first-*.svg")
    assert "=&lt;b&gt;|x*1" in chart.read_text()
    assert chart.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
    assert Run(folder).results.equals(own_runs[0].results)
    command = shlex.split(front.select("code")[0].get_text())
    assert command[:3] == ["labkit", "run", f"{folder.name}/notebook.ipynb"]
    assert {"rounds", "file"} <= set(command)


def test_runs_on_other_numbers_of_cores_share_their_rows(tmp_path):
    two = Path(__file__).parents[1] / "runs/format-1"
    three = shutil.copytree(two, tmp_path / "three")
    for path in (three / "manifest.json", three / "trials.jsonl"):
        text = path.read_text().replace('"usable_cores": 2', '"usable_cores": 3')
        path.write_text(text.replace("-N2", "-N3"))
    (section,) = sections([Run(two), Run(three)], {"parallel_gc": ""})
    first = BeautifulSoup(section["parts"][0], "html.parser").select_one("tbody tr")
    assert "all its cores" in first.get_text()
    assert len(first.select("span.verdict")) == 2


def test_tables_export_as_text_and_no_home_is_revealed(tmp_path, contents):
    secret = f"{Path.home()}/data /home/ann/data /scratch/{Path.home().name}/data"
    run = labkit.compare(["true", shlex.join(["echo", NAME, secret])], rounds=3).attrs["folder"]
    labkit.publish(run, out=tmp_path / "site")
    markdown = "".join(path.read_text() for path in tmp_path.glob("site/compare/tables/*.md"))
    assert r"=\<b\>\|x\*" in markdown
    for path, content in contents(tmp_path / "site").items():
        assert not [part for part in secret.split() if part.encode() in content], path


def test_the_front_page_keeps_a_runs_benchmarks_apart():
    (section,) = sections([Run(bundled("data") / "recorded/ide")], {"ide": "Servers"})
    rows = BeautifulSoup("".join(section["parts"]), "html.parser").select("tr")
    ratios = {cells[0].text: cells[1].text for row in rows if (cells := row.select("td"))}
    claim = "serialize-core against baseline: GHC rebuilds"
    assert ratios[f"cold start: {claim}"] == "no change"
    assert ratios[f"hover after edit: {claim}"] == "99% fewer"


def test_a_recorded_run_is_published_with_no_compiler_and_stays(own_runs, tmp_path, monkeypatch):
    monkeypatch.setenv("LABKIT_CACHE", str(tmp_path / "empty"))
    labkit.publish(bundled("data") / "recorded/rustc", out=tmp_path / "site")
    assert not (tmp_path / "empty").exists()
    labkit.publish(own_runs[0].folder, out=tmp_path / "site")
    front = page(tmp_path / "site/index.html").get_text()
    assert "Recorded on" in front
    assert "labkit run rustc -p scale paper" in front
    assert "7 of the 15 gains that the study lists could not be tested" in front
    assert "Recorded on" in (tmp_path / "site/rustc/report.html").read_text()
    require_whole_links(tmp_path / "site")


def test_a_run_with_nothing_to_draw_is_published(tmp_path):
    run = labkit.compare(["false", "false"], report=False).attrs["folder"]
    labkit.publish(run, out=tmp_path / "site")
    svgs = [path.read_text() for path in tmp_path.glob("site/compare/charts/*.svg")]
    assert ["No trial gave these figures" in svg for svg in svgs] == [True, True]


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_released_run_is_judged_again_in_the_site_alone(tmp_path, contents, is_edited):
    with tarfile.open(RELEASES / "b24f0c1/runs.tar.xz") as archive:
        archive.extractall(tmp_path / "old")
    old = tmp_path / "old/parallel_gc"
    text = (bundled("notebooks") / "parallel_gc.ipynb").read_text()
    (old / "notebook.ipynb").write_text(
        text.replace("## Results", "## Mine") if is_edited else text
    )
    (old / "claims.csv").write_text("claim,verdict\nIt is faster,reproduced\n")
    before = contents(old)
    labkit.publish(old, out=tmp_path / "site")
    assert contents(old) == before
    claims = Run(tmp_path / "site/parallel_gc").claims
    counts = count_verdicts(zip(claims["source"], claims["verdict"], strict=True))
    assert len(claims) > 1
    front, report = (
        page(tmp_path / "site" / name).main.get_text()
        for name in ("index.html", "parallel_gc/report.html")
    )
    assert counts in front
    assert counts in report
    assert ("earlier labkit's verdicts" in report) == is_edited
    assert "turning off parallel GC (-qg)" in front or "what -qg does" in front
    assert all(meaning in front for meaning in MEANINGS.values())
    if not is_edited:
        assert labkit.run("parallel_gc", {"redraw": old}).claims.equals(claims)


def test_a_chart_that_cannot_be_converted_costs_only_its_own_files(tmp_path, capsys):
    output = nbformat.v4.new_output("display_data", {VEGA_LITE_MIME: {"mark": "no such mark"}})
    document = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=[output])])
    export(document, tmp_path)
    assert document.cells[0].outputs == [output]
    assert "A chart has no SVG or PNG" in capsys.readouterr().err


def test_what_cannot_be_published_is_refused(own_runs, tmp_path):
    with pytest.raises(InputError, match="is not a run folder"):
        labkit.publish(tmp_path, out=tmp_path / "site")
    cut = shutil.copytree(own_runs[0].folder, tmp_path / "gzip_levels")
    with pytest.raises(InputError, match="is the run itself"):
        labkit.publish(cut, out=tmp_path)
    (cut / "trials.jsonl").write_text("")
    with pytest.raises(InputError, match="is unfinished"):
        labkit.publish(cut, out=tmp_path / "site")
    assert not (tmp_path / "site").exists()


def test_all_runs_are_one_data_frame(own_runs):
    table = labkit.runs(own_runs[0].folder.parent)
    recorded = [f"recorded: {folder.name}" for folder in recorded_folders()]
    assert table["run"].unique().tolist() == ["b", "a", *recorded]
    assert table["value"][table["run"] == "a"].tolist() == own_runs[0].results["value"].tolist()
    browser = labkit.panel("explore")
    notebook, _, metric, output = browser.children
    notebook.value = "rustc"
    assert metric.value in set(table["metric"][table["notebook"] == "rustc"])
    assert "notebook == 'rustc'" in output.outputs[-1]["data"]["text/plain"]
