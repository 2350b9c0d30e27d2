import shlex
from itertools import pairwise

import pandas as pd
import pytest
import vl_convert
from playwright.sync_api import expect

import labkit
from labkit.charts.heap import heap_chart

pytestmark = pytest.mark.browser


def test_the_report_draws_every_chart_offline(watched, parallel_gc_folder):
    page = watched.open((parallel_gc_folder / "report.html").as_uri())
    expect(page.locator("svg.marks")).to_have_count(5)
    for chart in page.locator(".chart").all():
        assert chart.locator(".role-mark.mark-symbol path").count() > 1

    heap = page.locator(".chart", has_text="Live heap")
    heap.locator(".role-mark.mark-symbol path").last.hover(force=True)
    expect(page.locator("#vg-tooltip-element")).to_contain_text("live (")
    heap.locator(".role-legend-label text").first.click(force=True)
    expect(heap.locator('.role-mark.mark-line path[opacity="0.12"]')).to_have_count(2)
    assert (watched.errors, watched.escaped) == ([], [])


@pytest.mark.parametrize("name", ["index.html", "parallel_gc/report.html"])
def test_pages_fit_a_phone(watched, parallel_gc_folder, name):
    watched.page.set_viewport_size({"width": 390, "height": 800})
    page = watched.open((parallel_gc_folder.parent / name).as_uri())
    verdict = page.locator(".verdict").first.bounding_box()
    assert verdict["x"] + verdict["width"] <= 390
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert (watched.errors, watched.escaped) == ([], [])


def test_a_long_label_wraps_and_charts_follow_the_window(watched, tmp_path):
    command = "echo " + "a long argument " * 6 + "W" * 80
    labkit.compare(["true", command], rounds=3, out=tmp_path)
    page = watched.open((tmp_path / "report.html").as_uri())
    chart = page.locator("svg.marks").first
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function(
            """document.querySelector('main').ariaBusy === 'false'
            && document.querySelector('svg.marks').getAttribute('width') <= innerWidth"""
        )
        lines = chart.locator('[aria-label^="Y-axis"] tspan').all_text_contents()
        assert "".join(lines).replace(" ", "") == command.replace(" ", "")
    assert (watched.errors, watched.escaped) == ([], [])


def test_a_users_text_stays_text(watched, tmp_path):
    text = "</script><b id=markup>$x$ *y*</b>"
    failing = shlex.join(["sh", "-c", f"echo {shlex.quote(text)} >&2; false"])
    labkit.compare(
        ["true", shlex.join(["echo", text]), failing], rounds=3, out=tmp_path, report=False
    )
    (report,) = labkit.publish(tmp_path, out=tmp_path / "site", with_stderr=True)["report"]
    page = watched.open(report.as_uri())
    expect(page.locator("svg.marks")).to_have_count(2)
    for place in (".answer", "svg.marks", "td.stderr-cell"):
        expect(page.locator(place).first).to_contain_text(text)
    expect(page.locator("#markup")).to_have_count(0)
    assert (watched.errors, watched.escaped) == ([], [])


def test_the_labels_of_events_at_one_moment_stay_apart(watched, tmp_path):
    log = pd.DataFrame({"total_elapsed_s": [0, 1], "live_bytes": [1, 2], "major": True})
    moments = {"total_elapsed_s": [0.5, 0.5, 0.501, 1], "marker": True}
    marks = pd.DataFrame(moments | {"text": [f"phase number {n}" for n in range(4)]})
    chart = heap_chart(log.assign(variant="run"), title="Heap", marks=marks)
    (tmp_path / "chart.svg").write_text(vl_convert.vegalite_to_svg(chart.to_dict()))
    labels = watched.open((tmp_path / "chart.svg").as_uri()).locator("text", has_text="phase")
    boxes = sorted((each.bounding_box() for each in labels.all()), key=lambda box: box["y"])
    assert len(boxes) == 4
    assert all(one["y"] + one["height"] <= next_["y"] + 1 for one, next_ in pairwise(boxes))
