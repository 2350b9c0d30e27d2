"""Run the published studies, and write their reports and an index.

NAME is a study, as `labkit list` names them; by default, all are run.
"""

import sys

import click

import labkit
from labkit.cli.flags import with_flags
from labkit.cli.sections import print_answer
from labkit.measure.settings import StudySettings
from labkit.workbench.index import INDEX


@with_flags(StudySettings, "scale", "scheduler")
@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--out", metavar="DIR", help="the folder to fill; by default the latest that matches")
@click.option("--fresh", is_flag=True, help="start anew, resuming nothing")
def command(
    names: tuple[str, ...], scale: str | None, scheduler: str | None, out: str | None, fresh: bool
) -> int:
    claims = labkit.reproduce(names, scale=scale, out=out, fresh=fresh, scheduler=scheduler)
    for study, paragraphs in claims.attrs["answers"].items():
        print_answer(study, paragraphs)
    print(f"Reports: {claims.attrs['folder'] / INDEX}")
    errors = claims.attrs["errors"]
    if errors:
        print(f"labkit: Failed: {', '.join(errors)}. The causes are above.", file=sys.stderr)
    return max((int(error.exit_status) for error in errors.values()), default=0)
