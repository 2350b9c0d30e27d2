"""Run folders that earlier releases wrote, under today's code and notebooks."""

import json
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest

import labkit

HERE = Path(__file__).parent
FORMAT_1 = HERE / "runs/format-1"
ARCHIVES = sorted(HERE.glob("releases/*/runs.tar.xz"))


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda archive: archive.parent.name)
def runs(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder)
    return sorted(folder.iterdir())


def test_a_released_run_opens_whole(runs):
    assert len(runs) >= 8
    for run in map(labkit.Run, [*runs, FORMAT_1]):
        assert run.missing_trials == 0
        stored = pd.read_csv(run.folder / "results.csv")
        assert list(run.results) == list(stored)
        assert run.results["value"].tolist() == pytest.approx(stored["value"].tolist())


def test_released_runs_are_published_with_todays_notebooks(runs, tmp_path, contents):
    ours = [folder for folder in runs if folder.name != "template"]
    before = contents(runs[0].parent)
    published = labkit.publish(ours, out=tmp_path)
    assert not published.attrs["errors"]
    assert contents(runs[0].parent) == before
    assert len(published) == len(ours)
    for report in published["report"]:
        # The stored notebooks have no outputs, so one that has them was drawn just now.
        assert '"output_type"' in report.with_name("notebook.ipynb").read_text(), report


def test_an_old_runs_verdicts_are_by_todays_rules(runs):
    for run in map(labkit.Run, runs):
        claims = run.claims
        assert claims[["source", "kind"]].notna().all(axis=None)
        sized = claims.query("verdict == 'reproduced' and kind == 'ratio'")
        assert (sized["measured"] / sized["published"]).between(1 / 1.5, 1.5).all()


def test_a_released_experiment_of_ones_own_is_redrawn(runs):
    drawn = labkit.run("template", {"redraw": runs[0].with_name("template")})
    assert "celltag_answer" in (drawn.folder / "report.html").read_text()


def test_a_newer_format_is_refused_with_that_reason(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "run")
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"format": 2}))
    with pytest.raises(labkit.InputError, match="has format 2, and this labkit reads up to 1"):
        labkit.publish(folder, out=tmp_path / "site")
