"""The public surface is what the manual shows, so each name and flag in it must exist."""

import pkgutil
import re
from pathlib import Path

import click
import pytest

from labkit.cli.group import LABKIT
from labkit.files import bundled
from labkit.workbench.catalog import find_notebook

ROOT = Path(__file__).parent.parent
MANUAL = "\n".join(
    page.read_text("utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
).replace("\\\n", " ")
CONTEXT = click.Context(LABKIT)


def test_every_python_name_that_the_manual_shows_exists():
    names = set(re.findall(r"(?<![\w/.-])labkit(?:\.[A-Za-z_]\w*)+", MANUAL))
    for module, imported in re.findall(r"from (labkit[\w.]*) import (\w+(?:, \w+)*)", MANUAL):
        names |= {f"{module}.{name}" for name in imported.split(", ")}
    assert {"labkit.publish", "labkit.studies.interning.copy_wrapper"} <= names
    for name in sorted(names):
        if "NAME" not in name:
            assert pkgutil.resolve_name(name) is not None


@pytest.mark.parametrize("name", LABKIT.list_commands(CONTEXT))
def test_every_flag_that_the_manual_gives_a_command_is_taken(name):
    taken = {flag for each in LABKIT.get_command(CONTEXT, name).params for flag in each.opts}
    lines = re.findall(rf"labkit {name}\b([^\n`|()#]*)", MANUAL)
    assert lines
    for line in lines:
        own = re.sub(r"""-p \w+ \S+|'[^']*'|"[^"]*\"""", "", line).partition(" -- ")[0]
        assert set(re.findall(r"(?<= )--[a-z][a-z-]*", own)) <= taken | {"--help"}, line


def test_every_parameter_that_the_manual_gives_a_notebook_is_taken():
    ours = {path.stem for path in bundled("notebooks").glob("*.ipynb")}
    shown = [
        found for found in re.findall(r"labkit run (\w+) ([^\n`]*)", MANUAL) if found[0] in ours
    ]
    assert shown
    for name, line in shown:
        given = set(re.findall(r"-p ([a-z_]+)", line))
        assert given <= set(find_notebook(name).parameters.model_fields), line
