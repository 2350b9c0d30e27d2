import re
import shutil
from contextlib import suppress

import nbformat
import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect

from labkit import Run
from labkit.files import bundled

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

COMPARE = "Which of these commands is faster?"
CHARTS = ".vega-embed canvas, .vega-embed svg.marks"


def run_first_cell(notebook):
    """JupyterLab drops a request to run a cell while it is still opening the notebook."""
    output = notebook.locator(".jp-OutputArea").first
    for _ in range(6):
        notebook.locator(".jp-CodeCell .cm-content").first.click()
        notebook.page.keyboard.press("Control+Enter")
        with suppress(PlaywrightTimeoutError):
            output.locator(".jupyter-widgets").first.wait_for(timeout=20_000)
            return output
    pytest.fail("The first cell showed no widget.")


def test_the_panel_starts_stops_resumes_and_shows_a_run(watched, lab_server, tmp_path):
    page = watched.open(f"{lab_server['url']}?token={lab_server['token']}", home=lab_server["url"])
    expect(page.get_by_text("| Idle")).to_be_visible()
    page.locator(".jp-CodeCell .cm-content").first.click()
    page.keyboard.press("Control+Enter")
    panel = page.locator(".jp-OutputArea").first

    def field(name):
        return panel.get_by_label(name, exact=True)

    def press(name):
        panel.get_by_role("button", name=name).click()

    field("question").select_option(index=0)
    field("compilers").fill("9.12.1")
    field("rounds").fill("many")
    press("Start")
    expect(panel).to_contain_text("Bad parameter rounds = 'many'")

    field("rounds").fill("20")
    press("Start")
    expect(panel).to_contain_text("parallel_gc round")
    expect(panel).to_contain_text("trial/s")
    expect(panel.locator(".progress-bar")).not_to_have_css("width", "0px")
    press("Stop")
    expect(panel).to_contain_text("Stopped. Finished trials are kept")
    expect(panel).to_contain_text("This run is unfinished")

    press("Start")
    expect(panel).to_contain_text("Finished. The report is")
    expect(panel.locator(".answer")).to_contain_text("parallel GC (-qg)")
    (folder,) = (tmp_path / "runs").iterdir()
    assert Run(folder).missing_trials == 0
    assert (folder / "report.html").exists()

    field("workload").select_option("allocator, GHC 9.12.1")
    field("metric").select_option("max residency")
    expect(panel.locator("table").first).to_contain_text("median max residency")
    chart = panel.locator(CHARTS)
    expect(chart).to_be_visible()
    assert chart.bounding_box()["width"] > 400
    assert (watched.errors, watched.escaped) == ([], [])


def open_panel(watched, lab_server, notebook):
    url = f"{lab_server['url']}lab/tree/my%20notebooks/{notebook}.ipynb?token={lab_server['token']}"
    page = watched.open(url, home=lab_server["url"])
    expect(page.get_by_text("| Idle")).to_be_visible()
    page.locator(".jp-CodeCell .cm-content").first.click()
    page.keyboard.press("Control+Enter")
    return page.locator(".jp-OutputArea").first


def test_a_log_is_pasted_or_uploaded(watched, lab_server, record):
    panel = open_panel(watched, lab_server, "inspect")
    panel.locator("textarea").fill("hello")
    panel.get_by_role("button", name="Read").click()
    expect(panel).to_contain_text("holds nothing that labkit reads")
    panel.locator("textarea").fill((record("leak", "-S") / "stderr").read_text())
    panel.get_by_role("button", name="Read").click()
    expect(panel).to_contain_text("The heap keeps growing")
    with watched.page.expect_file_chooser() as chooser:
        panel.get_by_role("button", name="Upload").click()
    chooser.value.set_files(record("leak", "-N2 -l -hT -i0") / "probe.eventlog")
    expect(panel).to_contain_text("probe.eventlog: eventlog")
    expect(panel.locator(CHARTS)).to_have_count(4)
    assert (watched.errors, watched.escaped) == ([], [])


def test_a_search_is_watched_as_it_goes(watched, lab_server, probe):
    panel = open_panel(watched, lab_server, "tune")
    command = f"{probe('-threaded', '-rtsopts')} keep 400000"
    panel.get_by_label("command", exact=True).fill(command)
    panel.get_by_text("More parameters").click()
    panel.get_by_label("runs", exact=True).fill("20")
    panel.get_by_role("button", name="Start").click()
    expect(panel).to_contain_text("major GC takes")
    expect(panel).not_to_contain_text("Finished")
    expect(panel).to_contain_text("Finished. The report is")
    expect(panel.locator(CHARTS)).to_be_visible()
    assert (watched.errors, watched.escaped) == ([], [])


def restart_and_reload(watched, lab_server):
    """Nothing of the panel that was there is left."""
    page = watched.page
    address, token = f"{lab_server['url']}api/kernels", {"token": lab_server["token"]}
    (kernel,) = page.request.get(address, params=token).json()
    assert page.request.post(f"{address}/{kernel['id']}/restart", params=token).ok
    page.once("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.get_by_text("| Idle")).to_be_visible()
    page.locator(".jp-CodeCell .cm-content").first.click()
    page.keyboard.press("Control+Enter")


def test_runs_outlive_the_page_and_the_kernel(watched, lab_server, tmp_path, wait_until):
    # The program goes on for as long as the test wants it to, however slow the machine is.
    (tmp_path / "prog").write_text(
        "#!/bin/sh\necho >> calls\n"
        "while [ $(wc -l < calls) -gt 4 ] && [ ! -e go ]; do sleep 0.1; done\n"
    )
    (tmp_path / "prog").chmod(0o755)
    panel = open_panel(watched, lab_server, "panel")

    def button(name):
        return panel.get_by_role("button", name=name, exact=True)

    try:
        panel.get_by_label("question", exact=True).select_option(COMPARE)
        panel.get_by_label("commands", exact=True).fill("[./prog, 'true']")
        button("Start").click()
        wait_until(lambda: list(tmp_path.glob("runs/*/trials.jsonl")))
        restart_and_reload(watched, lab_server)
        expect(panel).to_contain_text("-compare is running")
        button("Start").click()
        expect(panel).to_contain_text("trial/s")
        button("Stop").click()
        expect(panel).to_contain_text("-compare is unfinished: it lacks")
        (folder,) = (tmp_path / "runs").iterdir()
        kept = (folder / "trials.jsonl").read_text()

        restart_and_reload(watched, lab_server)
        expect(panel).to_contain_text("This run is unfinished")
    finally:
        (tmp_path / "go").touch()
    button("Start").click()  # with the form as the reload left it
    expect(panel.locator(".progress-bar")).not_to_have_css("width", "0px", timeout=1000)
    expect(panel).to_contain_text("Finished. The report is")
    expect(button("Resume")).to_have_count(0)
    assert list((tmp_path / "runs").iterdir()) == [folder]
    assert (folder / "trials.jsonl").read_text().startswith(kept)
    assert Run(folder).missing_trials == 0

    with watched.page.expect_popup() as opened:
        panel.get_by_role("link", name="report.html").first.click()
    expect(opened.value.locator(".chart svg").first).to_be_visible()


def test_the_first_page_leads_to_a_form_beside_the_users_own_files(watched, lab_server, tmp_path):
    shutil.copytree(bundled("data") / "examples/shop", tmp_path / "shop")
    as_printed = f"{lab_server['url']}labkit/start?token={lab_server['token']}"
    page = watched.open(as_printed, home=lab_server["url"])
    expect(page.get_by_role("heading", name="What do you want to know?")).to_be_visible()
    files = page.locator(".jp-DirListing-content")
    files.get_by_text("shop", exact=True).dblclick()
    files.get_by_text("Totals.hs").dblclick()
    expect(page.locator(".jp-FileEditor")).to_contain_text("module Totals")
    page.get_by_role("tab", name="panel.ipynb").click()
    page.get_by_role("link", name="Where do its memory and time go?").click()
    expect(page.get_by_role("tab", name="profile.ipynb")).to_have_class(re.compile("mod-current"))
    notebook = page.locator(".jp-NotebookPanel", has_text="Where do this program's memory")
    panel = run_first_cell(notebook)
    panel.get_by_label("target", exact=True).fill("shop/Mian.hs")
    panel.get_by_role("button", name="Start").click()
    expect(panel).to_contain_text(f"shop/Mian.hs is missing: it was looked for in {tmp_path}")
    panel.get_by_label("target", exact=True).fill("shop/Main.hs")
    panel.get_by_role("button", name="Start").click()
    expect(panel.locator(".answer")).to_contain_text("The program leaks.", timeout=180_000)
    with page.expect_popup() as opened:
        panel.get_by_role("link", name="report.html").last.click()
    expect(opened.value.locator("h1")).to_contain_text("shop/Main.hs")


@pytest.mark.parametrize(
    ("notebook", "values", "message"),
    [
        ("bench", {"fail_over": "time=5", "ghc_options": "-O"}, "Give rev, ghc or ghc_options"),
        ("rebuilds", {"project": ".", "commits": "A..B", "edits": "A.hs"}, "Leave out edits, kind"),
    ],
)
def test_a_form_speaks_of_its_own_fields(watched, lab_server, notebook, values, message):
    panel = open_panel(watched, lab_server, notebook)
    panel.get_by_text("More parameters").click()
    for name, value in values.items():
        panel.get_by_label(name, exact=True).fill(value)
    panel.get_by_role("button", name="Start").click()
    said = panel.get_by_text("labkit: ")
    expect(said).to_contain_text(message)
    expect(said).not_to_contain_text(re.compile("--[a-z]"))


def test_a_run_that_cannot_work_is_dismissed(watched, lab_server, tmp_path):
    folder = shutil.copytree(bundled("data") / "recorded/ide", tmp_path / "runs/servers")
    (folder / "trials.jsonl").write_text("")
    panel = open_panel(watched, lab_server, "compare")
    expect(panel).to_contain_text("runs/servers is unfinished")
    panel.get_by_role("button", name="Dismiss").click()
    expect(panel.get_by_role("button", name="Resume")).to_have_count(0)
    panel.get_by_role("button", name="Start").click()
    expect(panel.locator(".answer")).to_contain_text("“sleep 0.02”")


def test_progress_in_a_cell_is_not_red(watched, lab_server):
    open_panel(watched, lab_server, "compare").get_by_role("button", name="Start").wait_for()
    page = watched.page
    for _ in range(6):  # as far as the cell that measures
        page.keyboard.press("Shift+Enter")
    expect(page.locator(".jp-OutputArea", has_text="Measuring into")).to_contain_text("100%")
    expect(page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')).to_have_count(0)


def test_an_edit_is_tried_without_running_the_study(watched, lab_server, tmp_path):
    path = tmp_path / "my notebooks/recompilation.ipynb"
    document = nbformat.read(path, 4)
    document.cells = [cell for cell in document.cells if "RebuildExplorer" in cell.source]
    nbformat.write(document, path)
    panel = open_panel(watched, lab_server, "recompilation")
    panel.get_by_role("button", name="Make the edit").click()
    expect(panel.locator(CHARTS)).to_be_visible(timeout=300_000)
    assert not list(tmp_path.glob("runs/*"))


def upload(watched, panel, file):
    with watched.page.expect_file_chooser() as chooser:
        panel.get_by_role("button", name="Upload").click()
    chooser.value.set_files(file)


def test_a_long_file_has_every_row_and_a_large_one_a_reason(watched, lab_server, tmp_path):
    rows = "".join(f"All.case {number},{1000 + number},10\n" for number in range(500))
    (tmp_path / "long.csv").write_text(f"Name,Mean (ps),2*Stdev (ps)\n{rows}")
    (tmp_path / "large.txt").write_text("nothing of note\n" * 1_000_000)
    panel = open_panel(watched, lab_server, "inspect")
    upload(watched, panel, tmp_path / "long.csv")
    expect(panel.locator("td", has_text="All.case")).to_have_count(500)
    upload(watched, panel, tmp_path / "large.txt")
    expect(panel).to_contain_text("large.txt holds nothing that labkit reads")
