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
