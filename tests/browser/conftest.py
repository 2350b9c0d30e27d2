import itertools
import json
import os
import shutil
import subprocess
from dataclasses import dataclass, field

import pytest
import websocket
from playwright.sync_api import Page, sync_playwright

from labkit.toolchains.install import install
from labkit.toolchains.pins import load_pin


@dataclass
class WatchedPage:
    """A page that records its console errors, and records and blocks requests that leave home."""

    page: Page
    errors: list = field(default_factory=list)
    escaped: list = field(default_factory=list)

    def open(self, url, home=None):
        def guard(route):
            if route.request.url.startswith(home or url):
                route.continue_()
            else:
                self.escaped.append(route.request.url)
                route.abort()

        self.page.route("**/*", guard)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda said: said.type == "error" and self.errors.append(said.text))
        self.page.goto(url)
        return self.page


@pytest.fixture(scope="session")
def chromium():
    names = [os.environ.get("LABKIT_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, "Install Chromium, or set LABKIT_CHROMIUM to its path."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def watched(chromium):
    page = chromium.new_page(viewport={"width": 1280, "height": 1400})
    page.set_default_timeout(120_000)
    yield WatchedPage(page)
    page.close()


@pytest.fixture
def phone(chromium):
    page = chromium.new_page(viewport={"width": 390, "height": 800}, has_touch=True)
    page.set_default_timeout(120_000)
    yield WatchedPage(page)
    page.close()


class Firefox:
    """Driven by WebDriver BiDi, since Playwright drives only a Firefox of its own."""

    def __init__(self, address):
        self._socket = websocket.create_connection(f"{address}/session", 120, suppress_origin=True)
        self._numbers = itertools.count(1)
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def _call(self, method, **params):
        self._socket.send(
            json.dumps({"id": next(self._numbers), "method": method, "params": params})
        )
        reply = json.loads(self._socket.recv())
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, url, width):
        viewport = {"width": width, "height": 800}
        self._call("browsingContext.setViewport", context=self._context, viewport=viewport)
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        script = f"Promise.resolve({expression}).then(JSON.stringify)"
        target = {"context": self._context}
        reply = self._call("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def wait_for(self, condition):
        self.evaluate(f"new Promise((done) => setInterval(() => ({condition}) && done(true), 50))")


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    """The one that the Elm study pins."""
    program = install(load_pin("firefox-140.9.0")) / "bin/FirefoxApp/firefox"
    home = tmp_path_factory.mktemp("firefox")
    argv = [program, "--headless", "--offline", "--remote-debugging-port=0", "--profile", home]
    environment = os.environ | {"HOME": str(home)}
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            said = next(line for line in process.stderr if "BiDi listening" in line)
            yield Firefox(said.split()[-1])
        finally:
            process.terminate()
