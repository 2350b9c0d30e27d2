"""Run one notebook through papermill.

NOTEBOOK is a name from `labkit list`, or a path.
"""

from pathlib import Path

import click

import labkit
from labkit.cli.conclusion import conclude
from labkit.cli.flags import with_flags
from labkit.cli.parameter_files import read_parameters
from labkit.cli.sections import print_answer, print_claims
from labkit.errors import InputError
from labkit.measure.run_folder import CLAIMS
from labkit.measure.settings import StudySettings


def _by_name(_: object, __: object, pairs: tuple[tuple[str, str], ...]) -> dict[str, str]:
    values: dict[str, str] = {}
    for name, value in pairs:
        if "=" in name:
            raise InputError("-p takes a name and a value as two words: -p rounds 5.")
        if name in values:
            raise InputError(f"-p {name} is given twice. Give it once; write a list as '[a, b]'.")
        values[name] = value
    return values


@with_flags(StudySettings, "scale", "scheduler", "out")
@click.command()
@click.argument("notebook")
@click.option(
    "-p",
    "--parameter",
    "values",
    nargs=2,
    multiple=True,
    callback=_by_name,
    metavar="NAME VALUE",
    help="set a parameter; write a list as '[a, b]'",
)
@click.option("-f", "--file", "files", multiple=True, metavar="FILE.yaml", help="read parameters")
def command(
    notebook: str, values: dict[str, str], files: tuple[str, ...], **options: str | None
) -> None:
    parameters: dict[str, object] = {}
    for file in files:
        parameters |= read_parameters(Path(file).expanduser())
    # Not above, so that --help need not wait for them.
    from labkit.workbench.catalog import find_notebook
    from labkit.workbench.overview import in_a_few_lines

    run = labkit.run(notebook, parameters | values, **options)
    if study := find_notebook(notebook).study:
        print_answer(study.name, in_a_few_lines(study, run))
    elif (run.folder / CLAIMS).exists():
        print_claims(run.manifest.notebook, run.claims)
    conclude(run)
