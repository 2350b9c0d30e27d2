"""The panels, pressed from Python. Each test makes new ones, as after a restart of the kernel."""

import json
import shutil
import subprocess
import sys

import ipywidgets as widgets
import pytest

import labkit
from labkit import Run
from labkit.files import bundled
from labkit.workbench import pending
from labkit.workbench.jobs import job_of
from labkit.workbench.jupyter import NOTEBOOKS_VARIABLE
from labkit.workbench.panels.browser import RunBrowser
from labkit.workbench.pending import pending_runs

COMPARE = "Which of these commands is faster?"
GATED = (
    "#!/bin/sh\necho >> calls\n"
    "while [ $(wc -l < calls) -gt 2 ] && [ ! -e go ]; do sleep 0.1; done\n"
)


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "prog").write_text(GATED)
    (tmp_path / "prog").chmod(0o755)
    yield
    (tmp_path / "go").touch()


def parts(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from parts(child)


def named(panel, name):
    return next(each for each in parts(panel) if getattr(each, "description", "") == name)


def said(panel):
    labels = [each.value for each in parts(panel) if isinstance(each, widgets.HTML)]
    outputs = [each.outputs for each in parts(panel) if isinstance(each, widgets.Output)]
    return json.dumps([labels, outputs])


def started():
    panel = labkit.panel("compare")
    named(panel, "commands").value = "[./prog, 'true']"
    named(panel, "Start").click()
    return panel


def stopped(tmp_path, wait_until):
    panel = started()
    wait_until(lambda: list(tmp_path.glob("runs/*/trials.jsonl")))
    named(panel, "Stop").click()
    wait_until(lambda: "Stopped." in said(panel))
    (folder,) = (tmp_path / "runs").iterdir()
    return folder


def test_start_resumes_and_after_a_rebuild_begins_anew(tmp_path, wait_until):
    old = stopped(tmp_path, wait_until)
    kept = (old / "trials.jsonl").read_text()

    (tmp_path / "prog").write_text("#!/bin/sh\n")
    panel = started()
    wait_until(lambda: "Finished. The report is" in said(panel))
    assert job_of(old).was_refused
    (new,) = set((tmp_path / "runs").iterdir()) - {old}
    assert Run(new).missing_trials == 0
    assert (old / "trials.jsonl").read_text() == kept


def test_a_run_from_a_shell_is_stopped_and_resumed(tmp_path, wait_until):
    argv = [sys.executable, "-m", "labkit", "compare", "./prog", "true", "--no-report"]
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL) as shell:
        wait_until(lambda: list(tmp_path.glob("runs/*/trials.jsonl")))
        named(labkit.panel("compare"), "Stop").click()
    assert shell.returncode == 130
    (tmp_path / "go").touch()
    panel = labkit.panel("compare")
    named(panel, "Resume").click()
    wait_until(lambda: "Finished. The report is" in said(panel))
    assert len(list((tmp_path / "runs").iterdir())) == 1
    assert not pending_runs()


def test_the_users_copy_is_run_as_it_was_last_saved(tmp_path, monkeypatch, wait_until):
    lab = shutil.copytree(bundled("notebooks"), tmp_path / "lab")
    (lab / "broken.ipynb").write_text("{")
    monkeypatch.setenv(NOTEBOOKS_VARIABLE, str(lab))
    panel = labkit.panel()
    assert "broken.ipynb is left out" in said(panel)
    assert "Is gzip's fastest level worth it?" in dict(named(panel, "question").options)
    named(panel, "question").label = COMPARE
    named(panel, "seed").value = "7"
    text = (lab / "compare.ipynb").read_text()
    edited = text.replace("rounds = 10", "rounds = 3").replace("## Results", "## My own heading")
    (lab / "compare.ipynb").write_text(edited)
    named(panel, "Start").click()
    assert named(panel, "rounds").value == "3"
    wait_until(lambda: "Finished. The report is" in said(panel))
    (folder,) = (tmp_path / "runs").iterdir()
    assert {"rounds": 3, "seed": 7}.items() <= Run(folder).manifest.parameters.items()
    assert "My own heading" in (folder / "report.html").read_text()


@pytest.fixture
def doubtful(tmp_path):
    """A copy of a recorded run, cut short, and with the machine busy."""
    folder = shutil.copytree(bundled("data") / "recorded/parallel_gc", tmp_path / "runs/doubtful")
    trials = map(json.loads, (folder / "trials.jsonl").read_text().splitlines()[:-1])
    lines = [json.dumps(trial | {"other_cpu_s": 2 * trial["took_s"]}) for trial in trials]
    (folder / "trials.jsonl").write_text("\n".join(lines) + "\n")
    return folder


def test_doubts_are_shown_wherever_figures_are(doubtful):
    table = labkit.runs()
    ours = table[table["run"] == "doubtful"]
    assert ours["busy"].all()
    assert ours["unfinished"].all()
    assert not table["unfinished"][table["run"] != "doubtful"].any()
    assert ours["compiler"].tolist() == Run(doubtful).results["compiler"].tolist()
    figure = ours[ours["unreliable"]].iloc[0]
    viewer, browser = labkit.panel(), labkit.panel("explore")
    for panel, level in ((viewer, "workload"), (browser, "benchmark")):
        named(panel, level).value = figure["benchmark"]
        named(panel, "metric").value = figure["metric"]
        for words in ("machine was busy", "This run is unfinished", "(unreliable)"):
            assert words in said(panel)


def test_explore_draws_or_names_every_run(doubtful):
    for number in range(12):
        shutil.copytree(doubtful, doubtful.with_name(f"copy-{number}"))
    browser = RunBrowser()
    assert len(browser.runs.options) == 14
    assert browser.runs.value[0] == "recorded: parallel_gc"
    assert "Not chosen" in said(browser.output)
    assert all(label in said(browser.output) for label in browser.runs.options)
    browser.runs.value = ["copy-0"]
    assert said(browser.output).count("A dot per round") == 1


def test_a_start_that_fails_does_not_leave_an_earlier_result_on_show(doubtful, wait_until):
    panel = labkit.panel()
    assert "A dot per round" in said(panel)
    named(panel, "question").label = COMPARE
    named(panel, "commands").value = "['true', 'true']"
    named(panel, "out").value = str(doubtful)
    named(panel, "Start").click()
    wait_until(lambda: "holds a different run" in said(panel) and not pending.is_running(doubtful))
    named(panel, "Refresh").click()
    assert "A dot per round" not in said(panel)


def test_a_new_panel_has_the_values_of_the_unfinished_run(tmp_path, wait_until):
    folder = stopped(tmp_path, wait_until)
    (tmp_path / "go").touch()
    panel = labkit.panel()
    assert named(panel, "question").label == COMPARE
    named(panel, "Start").click()
    (bar,) = (each for each in parts(panel) if isinstance(each, widgets.IntProgress))
    assert bar.value > 0
    wait_until(lambda: "Finished. The report is" in said(panel))
    assert list((tmp_path / "runs").iterdir()) == [folder]
    assert "./prog" in said(panel).partition('class=\\"answer')[2]


def test_a_dismissed_run_is_kept_but_not_listed(tmp_path, wait_until):
    folder = stopped(tmp_path, wait_until)
    named(labkit.panel("compare"), "Dismiss").click()
    assert pending_runs() == []
    assert Run(folder).missing_trials


def test_a_form_names_its_own_parameters_and_where_a_file_was_looked_for(tmp_path, wait_until):
    panel = labkit.panel("profile")
    named(panel, "target").value = "Absent.hs"
    named(panel, "Start").click()
    wait_until(lambda: f"Absent.hs is missing: it was looked for in {tmp_path}" in said(panel))
    named(panel, "target").value = "prog"
    named(panel, "exe").value = "app"
    named(panel, "Start").click()
    wait_until(lambda: "exe chooses among" in said(panel))
    assert "--exe" not in said(panel)
