"""Every notebook's report, as published: on a desk, on a phone, in the dark, and its exports."""

import csv
import tarfile
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

import labkit
from labkit.measure.claims import count_verdicts
from labkit.workbench.all_runs import recorded_folders

pytestmark = pytest.mark.browser

RECORDED = [folder.name for folder in recorded_folders()]
STUDIES = [name for name in RECORDED if name != "ide"]
COMMANDS = ["compare", "inspect", "rebuilds", "tune"]
REPORTS = [*RECORDED, *COMMANDS, "profile", "bench"]

# Each text that is cut short, lies outside its chart, or is smaller than `least` pixels.
BAD_TEXTS = """(least) => [...document.querySelectorAll("svg.marks")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect();
  return [...svg.querySelectorAll("text")].filter((text) => {
    if (!text.textContent || getComputedStyle(text).opacity === "0") return false;
    const box = text.getBoundingClientRect(), {a, b} = text.getScreenCTM();
    const isOutside = box.left < frame.left - 1 || box.right > frame.right + 1
      || box.top < frame.top - 1 || box.bottom > frame.bottom + 1;
    const isCut = text.textContent.endsWith("\\u2026") && text.closest(".role-axis, .role-legend");
    const size = parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
    return isOutside || isCut || size < least;
  }).map((text) => text.textContent);
})"""

# Each label of a row that lies over a point.
COVERING = """() => [...document.querySelectorAll("svg.marks")].flatMap((svg) => {
  const points = [...svg.querySelectorAll(".role-mark.mark-symbol path")]
    .map((point) => point.getBoundingClientRect())
    .map(({x, y, width, height}) => [x + width / 2, y + height / 2]);
  return [...svg.querySelectorAll(".role-axis-label text")].filter((text) => {
    const {left, right, top, bottom} = text.getBoundingClientRect();
    return points.some(([x, y]) => left < x && x < right && top < y && y < bottom);
  }).map((text) => text.textContent);
})"""

# Each text, point or line whose contrast with what is behind it is below WCAG's.
FAINT = """() => {
  const light = (color) => {
    const [r, g, b] = color.match(/[\\d.]+/g).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (element) => {
    const color = getComputedStyle(element).backgroundColor;
    return color === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : color;
  };
  const boxUnder = (text) => {
    const {left, top, height} = text.getBoundingClientRect(), middle = top + height / 2;
    return [...text.closest("svg").querySelectorAll(".role-mark.mark-rect path")].find((box) => {
      const edges = box.getBoundingClientRect();
      return edges.left < left && left < edges.right && edges.top < middle && middle < edges.bottom;
    });
  };
  const faint = (selector, property, least) => [...document.querySelectorAll(selector)]
    .filter((element) => {
      const color = getComputedStyle(element)[property];
      if (!color.startsWith("rgb(")) return false;
      const box = element.matches(".role-mark text") && boxUnder(element);
      if (box) return light(getComputedStyle(box).fill) / light(color) < least;
      const [back, front] = [behind(element), color].map(light);
      return back > 0.25 || front / back < least;
    }).map((element) => element.outerHTML.slice(0, 200));
  return [
    ...faint("main :is(h1, p, a, td, dd, code, summary, .verdict)", "color", 4.5),
    ...faint("svg.marks text", "fill", 4.5),
    ...faint(".role-mark.mark-symbol path", "fill", 3),
    ...faint(".role-mark.mark-line path, .role-mark.mark-rule line", "stroke", 3),
  ];
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The recorded studies, the release's runs of its commands, and new runs of the others."""
    folder = tmp_path_factory.mktemp("published")
    with tarfile.open(Path(__file__).parents[1] / "releases/b24f0c1/runs.tar.xz") as archive:
        archive.extractall(folder)
    labkit.run("profile", {"ghc": "9.2.8"}, out=folder / "profile")
    labkit.run("bench", {"rounds": 3}, out=folder / "bench")
    runs = [*recorded_folders(), *(folder / name for name in REPORTS if name not in RECORDED)]
    assert not labkit.publish(runs, out=folder / "site").attrs["errors"]
    return folder / "site"


def drawn(watched, site, name):
    page = watched.open((site / name / "report.html").as_uri(), home=site.as_uri())
    page.wait_for_selector('main[aria-busy="false"]')
    assert page.locator("svg.marks").count() == page.locator(".chart").count() > 0
    assert (watched.errors, watched.escaped) == ([], [])
    return page


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_is_whole_on_a_desk_in_the_dark(watched, site, name):
    watched.page.emulate_media(color_scheme="dark")
    page = drawn(watched, site, name)
    opening = page.eval_on_selector_all(
        "h1, h2, table, .chart, .answer, .lead", "all => all.map(e => e.classList[0] ?? e.tagName)"
    )
    assert opening[:3] in (["H1", "answer", "chart"], ["H1", "lead", "chart"])
    assert page.evaluate(BAD_TEXTS, 8.5) == []
    assert page.evaluate(FAINT) == []


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_is_laid_out_for_a_phone(phone, site, name):
    page = drawn(phone, site, name)
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate(BAD_TEXTS, 9.5) == []
    assert page.evaluate(COVERING) == []


@pytest.mark.parametrize("name", REPORTS)
def test_no_exported_svg_is_clipped(watched, site, name):
    files = sorted((site / name).glob("charts/*.svg"))
    assert len(files) == (site / name / "report.html").read_text().count('<div class="chart"')
    for file in files:
        watched.page.goto(file.as_uri())
        assert watched.page.locator("svg.marks text").count()
        assert watched.page.evaluate(BAD_TEXTS, 10) == [], file.name


def test_a_tap_on_a_point_gives_its_figures(phone, site):
    page = drawn(phone, site, "parallel_gc")
    page.locator(".role-mark.mark-symbol path").first.tap(force=True)
    expect(page.locator("#vg-tooltip-element")).to_be_visible()
    expect(page.locator("#vg-tooltip-element")).to_contain_text("ratio")


def test_a_flame_graph_zooms_in_and_out(watched, site):
    page = drawn(watched, site, "profile")
    graph = page.locator(".chart", has_text="Callers are above")

    def label(name):
        return graph.locator(".role-mark.mark-text text").get_by_text(name, exact=True)

    def frames():
        return graph.locator(".role-mark.mark-rect path")

    whole = frames().evaluate_all("all => all.map(each => each.getBBox().width)")
    widest = max(whole)
    inner = min(width for width in whole if width > 20)
    assert inner < 0.95 * widest
    frames().nth(whole.index(inner)).click(force=True)
    expect(frames()).not_to_have_count(len(whole))
    label("all").click(force=True)
    expect(frames()).to_have_count(len(whole))
    assert (watched.errors, watched.escaped) == ([], [])


def test_the_front_page_fits_a_phone_in_the_dark(phone, site):
    phone.page.emulate_media(color_scheme="dark")
    page = phone.open((site / "index.html").as_uri())
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate(FAINT) == []


@pytest.mark.parametrize("name", STUDIES)
def test_front_page_answer_tables_and_claims_csv_agree(site, name):
    with (site / name / "claims.csv").open() as file:
        judged = [(row["source"], row["verdict"]) for row in csv.DictReader(file)]
    front = BeautifulSoup((site / "index.html").read_text(), "html.parser")
    section = front.find(href=f"{name}/report.html").find_parent("section")
    report = BeautifulSoup((site / name / "report.html").read_text(), "html.parser")
    for part in (section, report.select_one(".answer")):
        assert count_verdicts(judged) in part.get_text()
    listed = [each.get_text() for each in section.select(".verdict")]
    assert sorted(listed) == sorted(verdict for _, verdict in judged)
