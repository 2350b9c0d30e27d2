"""The manual's `console` blocks, run as a reader would type them in a checkout."""

import doctest
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from labkit.toolchains.ghc import find_ghc

ROOT = Path(__file__).parent.parent
PAGES = sorted((ROOT / "docs").glob("*.md"))
WITHOUT_A_TASK = {"architecture", "benchmarks", "cases", "glossary"}

# These pages show timings, so only what no load can change is held against them.
LASTING = {
    "bench": ["allocated", "-O0", "worse"],
    "clusters": ["sleep 0.1"],
    "ide": ["start-up, cold cache", "edit to idle", "rebuilds per edit"],
    "profile": ["The program leaks.", "the field `takings` of `Totals` (Totals.hs:6)"],
    "profile-time": ["The costliest path through your code is", "in the collector", "Totals.hs:9"],
    "profile-fix": ["+data Totals = Totals {orders :: !Int, takings :: !Int}", "peak live heap"],
    "rebuilds": ["Catalog[TH] changed", "loading for splices", "6 modules, 2 of them with splices"],
    "servers": ["longest pause"],
    "statistics": ["gzip -9 -c /usr/bin/make"],
    "toolchains": ["usable cores", "ghc-9.12.1"],
    "tune": ["is not threaded"],
    "tutorial": [
        "the field `takings` of `Totals` (Totals.hs:6)",
        "GHC visits 1 module in place of 3",
        "better",
    ],
}


def session(page):
    """The page's commands, and what it says that they print."""
    blocks = re.findall(r"^```console\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    lines = "".join(blocks).splitlines()
    commands = [line[2:] for line in lines if line.startswith("$ ")]
    return commands, "\n".join(line for line in lines if not line.startswith("$ "))


def typed(commands, folder):
    shutil.copytree(ROOT / "data", folder / "data")
    # The example is run some hundreds of times, and a smaller one has the same faults.
    shop = folder / "data/examples/shop/Main.hs"
    shop.write_text(shop.read_text().replace("2000000", "700000"))
    ghc = find_ghc("9.12.1").executable
    server = os.environ.get("LABKIT_HLS")
    if server and "--server ghcide" in commands[0]:
        ghc = os.environ.get("LABKIT_HLS_GHC") or shutil.which("ghc")
    else:
        scripted = ROOT / "tests/commands/ide/scripted_server.py"
        server = shlex.join([sys.executable, "-S", str(scripted), "counts", str(folder)])
    (tools := folder / "tools").mkdir()
    (tools / "ghc").symlink_to(ghc)
    script = "\n".join(commands).replace("--server ghcide", f"--server {shlex.quote(server)}")
    environment = os.environ | {
        "PATH": os.pathsep.join([str(tools), str(Path(sys.executable).parent), os.environ["PATH"]]),
        "LABKIT_RUNS": "runs",
        **dict.fromkeys(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"], "reader"),
        "EMAIL": "reader@example.org",
    }
    with (folder / "printed").open("w") as printed:
        argv = ["bash", "-e", "-c", f"trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n{script}"]
        subprocess.run(argv, cwd=folder, env=environment, stdout=printed, check=True)
    return (folder / "printed").read_text("utf-8")


def in_one_line(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.stem not in WITHOUT_A_TASK], ids=lambda page: page.stem
)
def test_a_pages_commands_print_what_it_shows(page, tmp_path):
    commands, shown = session(page)
    assert commands
    assert shown
    shown, printed = in_one_line(shown), in_one_line(typed(commands, tmp_path))
    for phrase in LASTING.get(page.stem, []):
        assert phrase in shown
        assert phrase in printed
    if page.stem not in LASTING:
        shown = re.sub(r"(\.?) \.\.\. ?", lambda found: ". ..." if found[1] else "...", shown)
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.stem)
def test_a_pages_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    for file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-").lower() for each in headings]
            assert anchor in anchors, file


def test_the_python_reference_is_what_the_docstrings_give():
    script = runpy.run_path(str(ROOT / "scripts/write_python_reference.py"))
    assert script["page"]() == script["PAGE"].read_text("utf-8"), "run make reference"


def test_the_tutorials_project_builds_without_a_warning(tmp_path):
    argv = [find_ghc("9.12.1").executable, "-Wall", "-Werror", "-fno-code", "-outputdir", tmp_path]
    subprocess.run([*argv, "Main.hs"], cwd=ROOT / "data/examples/shop", check=True)
