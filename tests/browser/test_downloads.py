"""The links to a site's files, from a web host and from disk."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import labkit

pytestmark = pytest.mark.browser

LINKS = [
    ("index.html", "manifest.json"),
    ("compare/report.html", "SVG"),
    ("compare/report.html", "CSV"),
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    labkit.compare(["true", "true"], rounds=3, out=folder / "run", report=False)
    labkit.publish(folder / "run", out=folder / "site")
    return folder / "site"


@pytest.fixture(scope="module")
def host(site):
    handler = partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(("name", "link"), LINKS)
def test_links_download_from_a_host(watched, site, host, name, link):
    page = watched.open(f"{host}/{name}", home=host)
    anchor = page.get_by_role("link", name=link, exact=True).first
    with page.expect_download() as started:
        anchor.click()
    assert started.value.suggested_filename == anchor.get_attribute("download")
    linked = (site / name).parent / anchor.get_attribute("href")
    assert started.value.path().read_bytes() == linked.read_bytes()


def test_from_disk_a_link_gives_the_file_as_it_was_censored(watched, site):
    (site / "compare/manifest.json").write_text('{"machine": "censored"}')
    page = watched.open((site / "index.html").as_uri(), home=site.as_uri())
    page.get_by_role("link", name="manifest.json", exact=True).click()
    page.wait_for_url("**/manifest.json")
    assert '"censored"' in page.inner_text("body")
