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

IS_WHOLE = """(tooltip) => {
  const {left, right} = tooltip.getBoundingClientRect();
  const fits = (cell) => cell.scrollWidth <= cell.clientWidth + 1;
  return left >= 0 && right <= innerWidth && [...tooltip.querySelectorAll("td")].every(fits);
}"""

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


@pytest.mark.parametrize("name", ["parallel_gc", "recompilation", "serialized_core"])
def test_a_tap_on_a_point_gives_its_whole_figure_until_the_page_scrolls(phone, site, name):
    page = drawn(phone, site, name)
    tooltip = page.locator("#vg-tooltip-element")
    for point in page.locator("#chart-0 .role-mark.mark-symbol path").all():
        point.scroll_into_view_if_needed()
        page.wait_for_timeout(50)
        point.tap(force=True)
        expect(tooltip).to_be_visible()
        expect(tooltip).to_contain_text("change")
        assert tooltip.evaluate(IS_WHOLE), tooltip.inner_text()
    page.evaluate("scrollBy(0, 40)")
    expect(tooltip).to_be_hidden()


def test_a_second_click_on_a_legend_restores_every_line(watched, site):
    page = drawn(watched, site, "recompilation")
    graph = page.locator(".chart", has_text="Live heap, real server").first
    faint = graph.locator('.role-mark.mark-line path[opacity="0.12"]')
    entry = graph.locator(".role-legend-label text").first
    entry.click(force=True)
    expect(faint).to_have_count(3)
    page.wait_for_timeout(600)  # or it would be a double click
    entry.click(force=True)
    expect(faint).to_have_count(0)


def test_the_first_screen_has_every_studys_answer_and_the_chart(watched, site):
    watched.page.set_viewport_size({"width": 1280, "height": 800})
    page = watched.open((site / "index.html").as_uri(), home=site.as_uri())
    page.wait_for_selector('main[aria-busy="false"]')
    expect(page.locator(".glance li", has_text="(-qg)")).to_have_count(1)
    answers = [page.locator(f'.glance li:has(a[href="{name}/report.html"])') for name in STUDIES]
    for part in (*answers, page.locator(".glance svg.marks")):
        expect(part).to_be_in_viewport(ratio=1)
    assert page.evaluate(BAD_TEXTS, 9.5) == []
    assert (watched.errors, watched.escaped) == ([], [])


def test_a_comparison_is_faster_or_slower_as_its_report_says(site):
    front = BeautifulSoup((site / "index.html").read_text(), "html.parser")
    section = front.select_one('section:has(a[href="compare/report.html"])')
    (row,) = (each for each in section.select("tr") if "total elapsed" in each.get_text())
    assert row.select_one(".verdict").get_text() in ("faster", "slower", "cannot tell")


@pytest.mark.parametrize("name", REPORTS)
def test_an_exported_file_stands_alone(site, name):
    for file in (site / name).glob("tables/*.csv"):
        with file.open() as opened:
            head, *rows = csv.reader(opened)
        assert all(head), file.name
        assert len(set(head)) == len(head), file.name
        first = head.index("line") if "code" in head else 0  # a listing has margins first
        assert all(row[first] for row in rows), file.name
    for file in (site / name).glob("charts/*.svg"):
        text = file.read_text()
        assert "From labkit" in text, file.name
        if name in ("recompilation", "serialized_core"):
            assert "real server" in text or "our engine" in text, file.name


@pytest.mark.parametrize("width", [1280, 500])
def test_the_site_is_drawn_whole_in_firefox(firefox, site, width):
    for page in ("index.html", "recompilation/report.html", "profile/report.html"):
        firefox.open((site / page).as_uri(), width)
        firefox.wait_for("""document.querySelector('main[aria-busy="false"]') !== null""")
        charts = firefox.evaluate("document.querySelectorAll('.chart').length")
        assert firefox.evaluate("document.querySelectorAll('svg.marks').length") == charts > 0
        assert firefox.evaluate("document.documentElement.scrollWidth") <= width
        assert firefox.evaluate(f"({BAD_TEXTS})(8.5)") == []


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
    section = front.select_one(f'section:has(a[href="{name}/report.html"])')
    report = BeautifulSoup((site / name / "report.html").read_text(), "html.parser")
    for part in (section, report.select_one(".answer").parent):
        assert count_verdicts(judged) in part.get_text()
    listed = [each.get_text() for each in section.select(".verdict")]
    assert sorted(listed) == sorted(verdict for _, verdict in judged)
