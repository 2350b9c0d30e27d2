import pytest
from playwright.sync_api import expect

from labkit import Run

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)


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

    field("notebook").select_option("parallel_gc")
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
    (folder,) = (tmp_path / "runs").iterdir()
    assert Run(folder).missing_trials == 0
    assert (folder / "report.html").exists()

    field("workload").select_option("allocator, GHC 9.12.1")
    field("metric").select_option("max residency")
    expect(panel.locator("table").first).to_contain_text("median max residency")
    chart = panel.locator(".vega-embed canvas, .vega-embed svg.marks")
    expect(chart).to_be_visible()
    assert chart.bounding_box()["width"] > 400
    assert (watched.errors, watched.escaped) == ([], [])


def open_panel(watched, lab_server, notebook):
    url = f"{lab_server['url']}lab/tree/{notebook}.ipynb?token={lab_server['token']}"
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
    expect(panel.locator(".vega-embed canvas, .vega-embed svg.marks")).to_have_count(4)
    assert (watched.errors, watched.escaped) == ([], [])


def test_a_search_is_watched_as_it_goes(watched, lab_server, probe):
    panel = open_panel(watched, lab_server, "tune")
    command = f"{probe('-threaded', '-rtsopts')} keep 400000"
    panel.get_by_label("command", exact=True).fill(command)
    panel.get_by_label("runs", exact=True).fill("20")
    panel.get_by_role("button", name="Start").click()
    expect(panel).to_contain_text("major GC takes")
    expect(panel).not_to_contain_text("Finished")
    expect(panel).to_contain_text("Finished. The report is")
    expect(panel.locator(".vega-embed canvas, .vega-embed svg.marks")).to_be_visible()
    assert (watched.errors, watched.escaped) == ([], [])
